#include "flow/events/outbox.hpp"

#include <cmath>
#include <utility>

#include "support/json_writer.hpp"

namespace epc::flow {
namespace {

constexpr size_t fullOutput = 64 << 10;
constexpr double longestHold = 0.005;

}  // namespace

void Outbox::restart(uint64_t settledRow) {
    items_.clear();
    rejects_.clear();
    settledRow_ = settledRow;
    heldSince_.reset();
    checkpointTakenAt_.reset();
    unsaved_ = 0;
    saveSeconds_ = savedAt_ = 0;
}

void Outbox::add(uint32_t kind, std::string data, RowSpan rows, uint64_t id) {
    items_.push_back({kind, std::move(data), rows, id, settledRow_});
    unsaved_ += kind == EPC_EVENT_CHECKPOINT ? 1 : 0;
}

void Outbox::addReject(std::string_view data, RowSpan rows) {
    rejects_.push({rows, settledRow_}, data);
    if (items_.empty() || items_.back().kind != EPC_EVENT_REJECT) {
        add(EPC_EVENT_REJECT, {});
    }
    ++items_.back().rejects;
}

void Outbox::add(Output& output, RowSpan rows) {
    for (Output::Piece& piece : output.pieces) {
        if (piece.form == Output::Form::content) {
            add(EPC_EVENT_CONTENT, {}, rows, piece.page);
        } else {
            add(EPC_EVENT_OUTPUT, {});
        }
        items_.back().piece = std::move(piece);
    }
    if (!output.text.empty()) {
        if (items_.empty() || items_.back().kind != EPC_EVENT_OUTPUT || items_.back().piece) {
            spare_.clear();
            add(EPC_EVENT_OUTPUT, std::move(spare_));
        }
        items_.back().data += output.text;
        items_.back().settledRow = settledRow_;
    }
    output.clear();
}

void Outbox::log(std::string_view level, std::string_view message) {
    add(EPC_EVENT_LOG, json::Object().text("Level", level).text("Message", message).str());
}

bool Outbox::take(epc_event& event, double now, bool flush) {
    if (items_.empty()) {
        return false;
    }
    Item& item = items_.front();
    if (item.kind == EPC_EVENT_OUTPUT && !item.piece && items_.size() == 1 && item.data.size() < fullOutput && !flush) {
        heldSince_ = heldSince_.value_or(now);
        if (patience(now) > 0) {
            return false;
        }
    }
    heldSince_.reset();

    bool more = false;
    if (item.piece) {
        taken_.clear();
        Output::encode(taken_, item.piece->bytes.read(item.offset, Spool::pieceSize, scratch_), item.piece->form);
        item.offset += Spool::pieceSize;
        more = item.offset < item.piece->bytes.size();
    } else if (item.kind == EPC_EVENT_REJECT) {
        const Reject reject = rejects_.pop(taken_);
        item.rows = reject.rows;
        item.settledRow = reject.settledRow;
        --item.rejects;
    } else {
        spare_ = std::exchange(taken_, std::move(item.data));
    }
    const bool continues = item.kind == EPC_EVENT_OUTPUT ? !taken_.ends_with('\n') : more;
    event.kind = item.kind;
    event.flags =
        (continues ? uint64_t{EPC_FLAG_MORE} : 0) | (item.kind != EPC_EVENT_LOG ? uint64_t{EPC_FLAG_ESSENTIAL} : 0);
    event.id = item.id;
    event.first_row = item.rows.first;
    event.row_count = item.rows.count;
    event.settled_row = item.settledRow;
    event.data = taken_.data();
    event.data_size = taken_.size();
    if (item.kind == EPC_EVENT_CHECKPOINT) {
        checkpointTakenAt_ = now;
    }
    if (!more && item.rejects == 0) {
        items_.pop_front();
    }
    return true;
}

void Outbox::signal(epc_event& event, uint32_t kind) const {
    event = {.size = event.size, .kind = kind, .settled_row = settledRow_, .data = ""};
}

double Outbox::patience(double now) const {
    return heldSince_ ? *heldSince_ + longestHold - now : HUGE_VAL;
}

void Outbox::hostReturned(double now) {
    if (checkpointTakenAt_) {
        saveSeconds_ = now - *checkpointTakenAt_;
        savedAt_ = now;
        checkpointTakenAt_.reset();
        --unsaved_;
    }
}

}  // namespace epc::flow
