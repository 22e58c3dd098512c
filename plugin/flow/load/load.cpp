#include "flow/load/load.hpp"

#include <cmath>
#include <system_error>

namespace epc::flow {
namespace {

constexpr size_t fullIntake = 128 << 10;
constexpr size_t fewestPlannedAhead = 16;
constexpr uint64_t mostPlannedBytes = 4 << 20;
// Behind one slow call, others go on until they have filled either of these.
constexpr uint64_t mostHeldBytes = 16 << 20;
constexpr size_t mostHeldPerWorker = 64;
constexpr double longestPlanning = 0.005;

uint64_t weightOf(const Work& work) {
    return work.call.body.size() + work.call.url.target.size() + work.call.headers.size() + work.firstRow.size();
}

uint64_t heldBy(const Work& work) {
    return work.output.size() + (work.verdict ? work.verdict->response.size() : 0);
}

void prefetch(const void* start, size_t size) {
    constexpr size_t cacheLine = 64;
    constexpr size_t most = 1024;
    for (size_t at = 0; at < std::min(size, most); at += cacheLine) {
        __builtin_prefetch(static_cast<const char*>(start) + at);
    }
}

/// A resumable load plans thousands of calls ahead, so each has left the cache by its turn.
void prefetch(const Work& next, const Work& afterNext) {
    prefetch(&afterNext, sizeof afterNext);
    for (const std::string* text : {&next.call.url.target, &next.call.headers, &next.output.text}) {
        prefetch(text->data(), text->capacity());
    }
    if (std::string unused; next.call.body.inMemory()) {
        prefetch(next.call.body.whole(unused).data(), next.call.body.size());
    }
}

}  // namespace

class Load::Reporter final : public Progress {
public:
    Reporter(Load& load, Work& work) : load_(load), work_(work) {}

    // A checkpoint must not cover part of a row's output, so in a resumable load that waits until the row is settled.
    void outputGrew() override {
        if (!load_.resumable_ && load_.queue_.front().get() == &work_) {
            load_.context_.outbox.add(work_.output, work_.rows);
        }
    }

    void jobChanged(const Job& job) override {
        if (load_.resumable_) {
            load_.reservations_.noteChange(load_.ledger_.jobs.insert_or_assign(work_.rows.first, job).second);
        }
    }

private:
    Load& load_;
    Work& work_;
};

Load::Load(Context& context)
    : context_(context),
      plan_(context.plan().call()),
      concurrency_(static_cast<size_t>(plan_.step.concurrency)),
      newData_(plan_.step.requestType == step::RequestType::getNewData
                   ? std::optional<NewDataReader>(std::in_place, context)
                   : std::nullopt),
      resumable_(context.options.resumable && !context.options.dryRun && !newData_),
      ledger_(context),
      planner_(context, intake_, ledger_),
      tally_(context),
      settlement_(context, ledger_, tally_, resumable_),
      reservations_(context.outbox, concurrency_) {
    intake_.restart(static_cast<uint64_t>(context.options.firstRow));
}

void Load::feed(const epc_input& input) {
    intake_.feed(input);
    askedForInput_ = false;
}

bool Load::wantsInput() const {
    return takesInput() && !context_.stopping && intake_.bytes() < fullIntake && !askedForInput_;
}

void Load::refuse(const std::string& cause) {
    tally_.noteCall(Failure{Failure::Kind::technical, Outcome::notSent, cause, Failure::Effect::refusesRun}, 0);
}

double Load::tend() {
    const bool isPlanning = !context_.stopping && planAhead();
    const bool isDrained = context_.stopping || (planner_.isDone() && started_ == queue_.size());
    if (isDrained && started_ == 0 && workers_ == 0) {
        end();
        return 0;
    }
    double patience = HUGE_VAL;
    if (resumable_) {
        patience = reserve(isPlanning);
    } else {
        cleared_ = queue_.size();
    }
    if (isDrained) {
        idle_.wakeAll();
    } else {
        findWorker();
    }
    return isPlanning ? 0 : patience;
}

bool Load::hasPlannedEnough() const {
    const size_t wanted = std::max({fewestPlannedAhead, concurrency_, resumable_ ? reservations_.size() : 0});
    return planner_.isDone() || queue_.size() - started_ >= wanted || plannedBytes_ >= mostPlannedBytes;
}

/// Returns whether it stopped only for lack of time.
bool Load::planAhead() {
    if (hasPlannedEnough()) {
        return false;
    }
    const double deadline = context_.session.loop.lastSeen() + longestPlanning;
    try {
        while (!hasPlannedEnough()) {
            std::unique_ptr<Work> work = planner_.next(deadline);
            if (!work) {
                return !planner_.isDone() && intake_.peek() != nullptr;
            }
            plannedBytes_ += weightOf(*work);
            queue_.push_back(std::move(work));
        }
    } catch (const std::system_error& error) {
        tally_.noteCall(Failure{Failure::Kind::technical, Outcome::notSent, error.what(), Failure::Effect::endsRun}, 0);
    }
    return false;
}

/// Writes a checkpoint if one is needed. Returns the seconds until one will be.
double Load::reserve(bool isPlanning) {
    if (context_.outbox.awaitsSave()) {
        return 0;
    }
    const double now = context_.session.loop.now();
    const bool moreIsAtHand = !hasPlannedEnough() && (isPlanning || (takesInput() && !askedForInput_));
    const bool hasRoom = !idle_.empty() || workers_ < concurrency_;
    const bool needsMore =
        started_ == cleared_ && cleared_ < queue_.size() && hasRoom && !moreIsAtHand && !context_.stopping;
    if (!needsMore && reservations_.untilDue(now) > 0) {
        return reservations_.untilDue(now);
    }
    // Rows are reserved only when a worker could take them.
    cleared_ = hasRoom && !context_.stopping ? std::min(queue_.size(), started_ + reservations_.size()) : started_;
    reservations_.renew(now);
    checkpoint();
    return 0;
}

void Load::checkpoint() {
    RowSet reserved;
    for (size_t index = 0; index < cleared_; ++index) {
        if (queue_[index]->makesCall) {
            reserved.add(queue_[index]->rows);
        }
    }
    ledger_.publish(context_.outbox, std::move(reserved));
}

bool Load::mayStart() const {
    return started_ < cleared_ && !context_.stopping && !(resumable_ && context_.outbox.awaitsSave()) &&
           (started_ == 0 || (started_ < mostHeldPerWorker * concurrency_ && heldBytes_ < mostHeldBytes));
}

void Load::findWorker() {
    if (!mayStart()) {
        return;
    }
    if (!idle_.empty()) {
        idle_.wakeFirst();
    } else if (workers_ < concurrency_ && arriving_ == 0) {
        ++workers_;
        ++arriving_;
        context_.session.loop.spawn([this](io::Fiber& fiber) { return work(fiber); });
    }
}

io::Task<> Load::work(io::Fiber& fiber) {
    --arriving_;
    std::unique_ptr<Answer>& spareAnswer = context_.session.bench.spareAnswer;
    std::unique_ptr<Answer> answer =
        spareAnswer ? std::move(spareAnswer) : std::make_unique<Answer>(context_.newAnswer());
    rows::Row row;
    while (!context_.stopping && !(planner_.isDone() && started_ == queue_.size())) {
        if (!mayStart()) {
            co_await idle_.wait(fiber);
            continue;
        }
        Work& work = *queue_[started_++];
        if (resumable_ && started_ + 1 < queue_.size()) {
            prefetch(*queue_[started_], *queue_[started_ + 1]);
        }
        plannedBytes_ -= weightOf(work);
        reservations_.noteStart();
        findWorker();
        if (work.makesCall) {
            context_.session.bench.spareOutput.giveTo(work.output.text);
            work.verdict = co_await carryOut(fiber, work, *answer, row);
        }
        if (work.hasGoodRows()) {
            tally_.noteCall(work.verdict, work.label);
        }
        work.isDone = true;
        if (started_ > 1 && queue_.front().get() != &work) {
            work.call.body.clear();  // it may wait long behind a slow call
        }
        heldBytes_ += heldBy(work);
        settleFinished();
    }
    answer->response.body.clear();
    answer->reset();
    spareAnswer = std::move(answer);
    --workers_;
}

io::Task<Verdict> Load::carryOut(io::Fiber& fiber, Work& work, Answer& answer, rows::Row& row) {
    templates::Scope scope = context_.scope();
    if (!work.firstRow.empty()) {
        row.parse(work.firstRow, SIZE_MAX);
        scope.row = &row;
    }
    Reporter reporter(*this, work);
    const CallInfo info{work.label, work.rows.count - work.badRows.size()};
    const bool doubtful = work.doubtful && plan_.request.method != http::Method::get;
    Errand errand{context_, fiber, plan_, work.call, answer,   work.output,
                  reporter, scope, info,  work.key,  doubtful, work.job ? &*work.job : nullptr};
    try {
        io::Task<Verdict> flow = newData_ ? newData_->run(errand) : perform(errand);
        co_return co_await std::move(flow);
    } catch (const std::system_error& error) {
        work.output.clear();
        co_return Failure{Failure::Kind::technical, Outcome::unknown, error.what(), Failure::Effect::endsRun};
    }
}

void Load::settleFinished() {
    while (started_ > 0 && queue_.front()->isDone) {
        heldBytes_ -= heldBy(*queue_.front());
        settlement_.settle(*queue_.front());
        planner_.recycle(std::move(queue_.front()));
        queue_.pop_front();
        --started_;
        --cleared_;
        reservations_.noteChange(false);
    }
}

void Load::end() {
    const bool wasCutShort = context_.cancelled && (settlement_.sawStop() || !planner_.isDone() || !queue_.empty());
    const bool sawAllInput = !takesInput();
    if (std::unique_ptr<Work> unfinished = planner_.abandon()) {
        queue_.push_back(std::move(unfinished));
    }
    RowSet left;
    for (const std::unique_ptr<Work>& work : queue_) {
        left.add(work->rows);
    }
    for (; intake_.peek() != nullptr; intake_.pop()) {
        left.add({intake_.position(), ledger_.settled.contains(intake_.position()) ? 0U : 1U});
    }
    for (const auto& [first, end] : left.runs()) {
        settlement_.leave({first, end - first});
    }
    queue_.clear();
    cleared_ = 0;
    if (resumable_) {
        checkpoint();
        settlement_.reportMendableRow();
    }
    context_.outbox.add(EPC_EVENT_END, tally_.end(newData_ && !newData_->foundAny(), wasCutShort,
                                                  settlement_.isComplete() && sawAllInput && !wasCutShort));
    hasEnded_ = true;
}

}  // namespace epc::flow
