#include "job/resumption.hpp"

#include <algorithm>
#include <utility>

#include "job/cut_back.hpp"

namespace epc::sim {

namespace fs = std::filesystem;

Resumption::Resumption(JobSetup& setup, const Watcher& watcher)
    : setup_(setup),
      options_(setup.options),
      watcher_(watcher),
      lock_(options_.dryRun ? File() : lockState(options_.state)),
      state_(State::read(options_.state)) {
    if (!options_.follow.empty()) {
        setup.followed = follow(state_, options_, watcher);
    }
}

bool Resumption::isSameInput() const {
    const State::Progress& progress = *state_.progress;
    if (!options_.hasInput()) {
        return progress.hash.empty() && !progress.finished;
    }
    std::unique_ptr<RowSource> rows = setup_.openRows();
    if (progress.passed.rows > 0 && !progress.passed.part.holdsFor(rows->file)) {
        return false;
    }
    Feeder feeder(std::move(rows));
    feeder.skip(progress.passed.rows, progress.passed.part.length);
    Sha256 hash;
    const uint64_t hashed = progress.lastRow - std::min(progress.lastRow, progress.passed.rows);
    return feeder.pass(hashed, [&](std::string_view lines, uint64_t) { hash.add(lines); }) == hashed &&
           hash.finishAsHex() == progress.hash;
}

void Resumption::startAfresh() {
    if (options_.hasInput() && !options_.restart && state_.progress->lastRow > 0) {
        watcher_.log("info", concat("the input or the step isn't that of the finished run in ", options_.state,
                                    ", so this one starts from row 1"));
    }
    state_.operationId = randomUuid();
    state_.checkpoint.clear();
    state_.progress.reset();
    firstRow_ = 1;
}

uint64_t Resumption::startRun(host::Connector& connector) {
    return connector.start(setup_.startOptions()
                               .flag("Resumable", true)
                               .text("OperationId", state_.operationId)
                               .number("FirstRow", firstRow_)
                               .raw("Checkpoint", state_.checkpoint.empty() ? "null" : state_.checkpoint)
                               .textOrNull("RewindTo", state_.rewindTo)
                               .str());
}

uint64_t Resumption::start(host::Connector& connector) {
    const auto unfinished = [&](std::string_view other) {
        return Error(concat("the state ", options_.state, " holds an unfinished run ", other,
                            "; finish that one first, or give --restart to start over"));
    };
    if (state_.operationId.empty()) {
        state_.operationId = randomUuid();
    }
    const bool restarts = options_.restart && !setup_.followed.usedRestart;
    const std::optional<State::Progress> progress = state_.progress;
    const bool mayStartOver = progress && (progress->finished || progress->lastRow == 0);
    if (progress && setup_.readsNewData() && !options_.restart) {
        throw Error(
            concat("the state ", options_.state, " is that of a load, not of getnewdata; give each step its own"));
    }
    if (progress && !restarts && isSameInput()) {
        firstRow_ = options_.hasInput() ? progress->resumeAt : 1;
    } else if (progress && !restarts && !mayStartOver) {
        throw unfinished("over another input");
    } else if (progress) {
        startAfresh();
    }
    try {
        return startRun(connector);
    } catch (const host::CallFailed& failure) {
        if (json::Document(failure.what())["Code"].text() != "foreign-checkpoint") {
            throw;
        }
        if (!state_.progress) {
            throw Error(
                concat(setup_.explain(failure), "; give each step its own state, or see `host-sim checkpoint reset`"));
        }
        if (!mayStartOver) {
            throw unfinished("with another endpoint, template, parameters or batching");
        }
    }
    if (state_.followed.empty() || !progress->finished) {
        startAfresh();
    } else {
        // What has been taken from the other step stays taken, however this one is edited.
        state_.checkpoint.clear();
    }
    return startRun(connector);
}

void Resumption::skipSettledRows(Feeder& feeder, RetainedRows& rows) {
    const State::Passed passed = state_.progress ? state_.progress->passed : State::Passed();
    feeder.skip(passed.rows, passed.part.length);
    rows.skip({}, passed.rows);
    const uint64_t settled = firstRow_ - std::min(firstRow_, passed.rows + 1);
    feeder.pass(settled, [&](std::string_view lines, uint64_t count) { rows.skip(lines, count); });
}

void Resumption::cutBack() {
    sim::cutBack(state_, setup_, watcher_);
}

void Resumption::commit(Results& results) {
    results.flush();
    state_.output.mark = results.output.commit(outputPath_);
    state_.rejects = results.rejects.commit(rejectsPath_);
    state_.write(options_.state);
}

void Resumption::open(Results& results) {
    const auto tracked = [&](const std::string& path) {
        return !path.empty() && standardStreamOf(path) == 0 && fs::is_regular_file(path)
                   ? relativeTo(options_.state, path)
                   : "";
    };
    outputPath_ = tracked(options_.output);
    rejectsPath_ = tracked(options_.rejects);
    for (const auto& [file, path] :
         {std::pair(&results.output, outputPath_), std::pair(&results.rejects, rejectsPath_)}) {
        // A file that is taken as it is may end in half a line, which would spoil the first new one.
        if (!path.empty() && endOfLastLine(file->file()) < file->file().size()) {
            file->write("\n");
        }
    }
    if (state_.output.mark.path.empty() && !outputPath_.empty()) {
        state_.output = {randomUuid(), results.output.file().size() > 0};
    }
    // A follower may be given the rest of its file as --input. A run over any other input is no part of its way.
    if (options_.follow.empty() && firstRow_ == 1 && tracked(options_.input) != state_.followed) {
        state_.followed.clear();
        state_.followedId.clear();
    }
    state_.closed = false;
    commit(results);
}

void Resumption::save(const host::Event& checkpoint, Results& results, RetainedRows& rows) {
    state_.checkpoint = checkpoint.bytes();
    state_.rewindTo.clear();
    if (!setup_.readsNewData()) {
        const uint64_t lastRow = checkpoint.first_row + checkpoint.row_count - 1;
        // A resumed run's checkpoint speaks of the earlier run's last row even before that has been fed again.
        const bool isHashed = state_.progress && state_.progress->lastRow == lastRow;
        State::Progress progress = state_.progress.value_or(State::Progress());
        if (!isHashed) {
            progress.hash = options_.hasInput() ? rows.hashThrough(lastRow) : "";
        }
        progress.resumeAt = checkpoint.first_row;
        progress.lastRow = lastRow;
        progress.finished = false;
        state_.progress = std::move(progress);
    }
    commit(results);
}

void Resumption::close(Results& results, bool finished, const Feeder* feeder, uint64_t rows) {
    // What came after the last checkpoint stays outside the marks.
    const auto endsAt = [](ResultFile& file, const FileMark& mark) {
        return file.commit(mark.path).length == mark.length;
    };
    state_.closed = endsAt(results.output, state_.output.mark) && endsAt(results.rejects, state_.rejects);
    if (state_.progress) {
        State::Progress& progress = *state_.progress;
        progress.finished = finished;
        if (finished && feeder != nullptr && !state_.followed.empty() && progress.lastRow == rows) {
            noteTaken(state_, feeder->file(), rows);
        }
    }
    state_.write(options_.state);
}

}  // namespace epc::sim
