#include "flow/load/intake.hpp"

#include <utility>

#include "support/text.hpp"

namespace epc::flow {

void Intake::restart(uint64_t firstRow) {
    chunks_.clear();
    next_.reset();
    position_ = firstRow;
    bytes_ = 0;
    ended_ = false;
}

void Intake::feed(const epc_input& input) {
    const bool unreadable = (input.flags & EPC_INPUT_UNREADABLE) != 0;
    std::string_view data(input.data, input.data_size);
    if (unreadable && data.empty()) {
        data = "the host couldn't read the row";
    }
    if (!data.empty()) {
        chunks_.push_back({std::string(data), std::string(std::string_view(input.key, input.key_size)), unreadable,
                           unreadable && (input.flags & EPC_INPUT_FATAL) != 0, input.label});
        bytes_ += data.size();
    }
    ended_ = (input.flags & EPC_INPUT_END) != 0;
}

const Intake::Line* Intake::peek() {
    while (!next_ && !chunks_.empty()) {
        Chunk& chunk = chunks_.front();
        std::string_view rest = std::string_view(chunk.data).substr(chunk.offset);
        if (rest.empty()) {
            bytes_ -= chunk.data.size();
            chunks_.pop_front();
            continue;
        }
        const std::string_view text = chunk.unreadable ? std::exchange(rest, {}) : trim(takeLine(rest));
        chunk.offset = chunk.data.size() - rest.size();
        if (!text.empty()) {
            next_ = {text,     chunk.unreadable, chunk.isFatal, position_, chunk.label > 0 ? chunk.label++ : position_,
                     chunk.key};
        }
    }
    return next_ ? &*next_ : nullptr;
}

void Intake::pop() {
    next_.reset();
    ++position_;
}

}  // namespace epc::flow
