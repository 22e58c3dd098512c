#include "flow/new_data/reader.hpp"

#include "flow/checkpoint_envelope.hpp"
#include "flow/records.hpp"

namespace epc::flow {

NewDataReader::NewDataReader(Context& context)
    : context_(context), plan_(context.plan().call()), settings_(plan_.step.newData) {
    if (context.options.hasInput) {
        throw ErrorAt("HasInput", "getnewdata takes no input rows");
    }
    step::Call call(context.tempDirectory());
    try {
        plan_.request.renderHead(context.scope(), call);
    } catch (const Error& error) {
        throw ErrorAt("Step", error.what());
    }
    url_ = call.url;
    for (const std::string& name : {settings_.sinceParam, settings_.limitParam}) {
        call.url.removeParameter(name);
        if (name.empty() || call.url.target != url_.target) {
            throw ErrorAt("Step.NewData", concat("getnewdata needs the query parameter \"", name,
                                                 "\" for itself; see Start, PageSize, SinceParam and LimitParam"));
        }
    }
    const std::string identity = context.identityOf(url_);
    checkpoint_.source = identity.substr(0, identity.find('?'));
    checkpoint_.binding = bindingOf({identity, plan_.step.recordsPath, settings_.idPath, settings_.timestampPath});

    if (!settings_.start.empty() && !(window_.floor = checkpoint_.notation.read(settings_.start))) {
        throw ErrorAt("Step.NewData.Start", "must be an ISO 8601 time or an epoch");
    }
    if (const json::Value& stored = *context.options.checkpoint; !stored.isNull()) {
        NewDataCheckpoint read{checkpoint_.source, checkpoint_.binding};
        read.read(stored);
        // Until a record has been read, Start says where to begin.
        if (read.window.newest) {
            checkpoint_ = std::move(read);
        }
    }
    if (const std::string& text = context.options.rewindTo; !text.empty()) {
        const std::optional<Instant> time = Notation().read(text);
        if (!time || time > window_.newest) {
            throw ErrorAt("RewindTo", "must be a time no later than the newest record read");
        }
        window_.rewind(*time);
    }
}

io::Task<Verdict> NewDataReader::run(Errand& errand) {
    errand_ = &errand;
    errand.answer.placeholders = &errand.scope;
    cursor_ = window_.floor;
    if (context_.options.dryRun) {
        foundAny_ = true;
        aim(cursor_, static_cast<size_t>(settings_.pageSize));
        co_return co_await perform(errand);
    }
    Verdict verdict;
    try {
        co_await readAll();
    } catch (Ended& ended) {
        verdict = std::move(ended.verdict);
    }
    if (delivered_ > 0) {
        context_.log("info", concat("new records: ", delivered_));
    }
    if (times_) {
        raiseFloor();
        save();
    }
    if (verdict && verdict->kind != Failure::Kind::stopped && verdict->effect == Failure::Effect::counts) {
        verdict->effect = Failure::Effect::endsRun;
    }
    co_return verdict;
}

io::Task<> NewDataReader::readAll() {
    const auto pageSize = static_cast<size_t>(settings_.pageSize);
    // The size of a short page of ties that hid newer records, if the latest page was one.
    size_t stuckAt = 0;
    // The first page must be longer than the ties that it is known to start with.
    for (size_t size = std::max(pageSize, window_.tiesAtFloor() + 1);;) {
        co_await fetch(cursor_, size);
        const size_t count = page_.entries.size();
        if (count == 0) {
            co_return;
        }
        const Instant last = page_.entries.back().record.time;
        const bool advances = last > cursor_;
        const bool isShortTie = !advances && count < size;
        const std::vector<Window::Record> ties = isShortTie ? page_.records() : std::vector<Window::Record>();
        deliverPage();
        if (advances) {
            saveIfDue();
        }
        if (isShortTie && count == stuckAt) {
            failOnCap(count);
        }
        stuckAt = isShortTie ? count : 0;
        if (isShortTie) {
            const bool ended = co_await isTheEnd(ties);
            if (ended) {
                co_return;
            }
        } else {
            // A full page of ties may hide more of them.
            size = advances ? pageSize : 2 * count;
        }
    }
}

// A short page of ties is the end of the data, or else all that the server gives at once.
io::Task<bool> NewDataReader::isTheEnd(const std::vector<Window::Record>& ties) {
    if (longestPage_ > ties.size()) {
        co_return true;
    }
    // An API that a step gives a Start may insist on one.
    const std::optional<Instant> beginning = settings_.start.empty() ? std::nullopt : std::optional(Instant());
    co_await fetch(beginning, ties.size() + 1);
    if (page_.entries.size() > ties.size()) {
        co_return true;
    }
    if (page_.entries.size() == ties.size() && page_.records() != ties) {
        failOnCap(ties.size());
    }
    // These may be all the records there are. If there are later ones, they are new or were hidden.
    const Instant nextSecond{cursor_->seconds + 1};
    co_await fetch(nextSecond, 1);
    co_return page_.entries.empty() || page_.entries.back().record.time < nextSecond;
}

void NewDataReader::aim(const std::optional<Instant>& since, size_t size) {
    http::Url& url = errand_->call.url;
    url = url_;
    if (since) {
        url.addParameter(settings_.sinceParam, checkpoint_.notation.write(*since));
    }
    url.addParameter(settings_.limitParam, concat(size));
}

io::Task<> NewDataReader::fetch(std::optional<Instant> since, size_t size) {
    aim(since, size);
    Answer& answer = errand_->answer;
    CallRules rules = errand_->rules();
    rules.isParsed = true;
    rules.key = {};
    const double askedAt = context_.session.loop.now();
    Verdict verdict = co_await send(context_, errand_->fiber, errand_->call, rules, answer);
    if (verdict) {
        throw Ended{std::move(verdict)};
    }
    if (!answer.response.isSuccess()) {
        foundAny_ = true;
        errand_->deliver(++pages_);
        throw Ended{};
    }
    try {
        page_.read(plan_, answer, since, checkpoint_.notation);
    } catch (const Error& error) {
        throw Ended{rejection(context_, answer, Outcome::rejected,
                              concat(describe(http::Method::get, url_), " gave no usable page: ", error.what()))};
    }
    longestPage_ = std::max(longestPage_, page_.entries.size());
    if (!times_) {
        startedAt_ = askedAt;
        if (window_.newest && !window_.newestSeenAt) {
            window_.newestSeenAt = page_.serverTime;
        }
        times_ = {page_.serverTime, context_.session.loop.now() - askedAt, 0, window_.newest, window_.newestSeenAt};
    }
}

void NewDataReader::deliverPage() {
    std::vector<const json::Value*> fresh;
    std::string scratch;
    bool isFull = false;
    for (const Page::Entry& entry : page_.entries) {
        cursor_ = std::max(cursor_, std::optional(entry.record.time));
        if (!window_.isNew(entry.record)) {
            continue;
        }
        if (window_.remembered.size() >= Window::capacity) {
            raiseFloor();
            if ((isFull = window_.remembered.size() >= Window::capacity)) {
                break;
            }
        }
        window_.remember(entry.record, entry.id->text(scratch), page_.serverTime);
        fresh.push_back(entry.value);
        if (++delivered_ == plan_.step.limit) {
            break;
        }
    }
    if (!fresh.empty()) {
        writeRecords(fresh);
    }
    if (isFull) {
        fail(concat(Window::capacity, " records lie within NewData.Lookback, ", settings_.lookback,
                    " s, which is all that a checkpoint holds; a later run goes on from here, or lower Lookback"));
    }
    if (delivered_ == plan_.step.limit) {
        throw Ended{};
    }
}

void NewDataReader::saveIfDue() {
    raiseFloor();
    // Saving costs the window's size, so it waits for as much new work, and takes a tenth of the time at most.
    const Outbox& outbox = context_.outbox;
    if (unsaved_ > 0 && 2 * unsaved_ >= window_.remembered.size() &&
        context_.session.loop.now() - outbox.savedAt() >= 10 * outbox.saveSeconds()) {
        save();
    }
}

void NewDataReader::writeRecords(const std::vector<const json::Value*>& records) {
    foundAny_ = true;
    unsaved_ += records.size();
    if (plan_.step.emit == step::Emit::records && !context_.options.rawContent) {
        for (const json::Value* record : records) {
            writeRecord(record->raw, errand_->output);
        }
    } else {
        list_.clear();
        for (const json::Value* record : records) {
            append(list_, list_.empty() ? '[' : ',', record->raw);
        }
        errand_->answer.replaceBody(list_ += ']');
        errand_->deliver(++pages_);
    }
    errand_->progress.outputGrew();
}

void NewDataReader::raiseFloor() {
    times_->elapsedSeconds = context_.session.loop.now() - startedAt_;
    if (cursor_) {
        window_.raiseFloor(*times_, settings_.lookback, *cursor_);
    }
}

void NewDataReader::save() {
    errand_->progress.outputGrew();
    context_.outbox.add(EPC_EVENT_CHECKPOINT, checkpoint_.write());
    unsaved_ = 0;
}

void NewDataReader::fail(const std::string& cause) const {
    throw Ended{Failure{Failure::Kind::functional, Outcome::rejected, context_.session.secrets(cause)}};
}

void NewDataReader::failOnCap(size_t cap) const {
    fail(concat("the server caps a page at ", cap, " records whatever ", settings_.limitParam,
                " says, and at least that many have the timestamp ", checkpoint_.notation.write(*cursor_),
                "; going on could skip some of them"));
}

}  // namespace epc::flow
