#include "job/resumption.hpp"

#include <fcntl.h>

#include <algorithm>
#include <utility>

namespace epc::sim {
namespace {

namespace fs = std::filesystem;

/// The length of the file's whole lines.
uint64_t endOfLastLine(const File& file) {
    std::string piece;
    for (uint64_t end = file.size(); end > 0; end -= piece.size()) {
        piece.resize(std::min<uint64_t>(end, 64 << 10));
        file.readAt(end - piece.size(), piece.data(), piece.size());
        if (const size_t feed = piece.rfind('\n'); feed != std::string::npos) {
            return end - piece.size() + feed + 1;
        }
    }
    return 0;
}

void copyTail(const File& from, uint64_t offset, const std::string& path) {
    File to(path, O_WRONLY | O_CREAT | O_APPEND);
    for (std::string piece; offset < from.size(); offset += piece.size()) {
        piece.resize(std::min<uint64_t>(from.size() - offset, 64 << 10));
        from.readAt(offset, piece.data(), piece.size());
        to.write(piece);
    }
    to.sync();
}

}  // namespace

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
    if (!cutBack(state_.output.mark, options_.output) && !state_.output.mark.path.empty()) {
        state_.rotateOutput();
    }
    cutBack(state_.rejects, options_.rejects);
}

/// Returns whether the run goes on in that file, after the mark.
bool Resumption::cutBack(const FileMark& mark, const std::string& current) {
    if (mark.path.empty()) {
        return false;
    }
    const std::string path = locateFrom(options_.state, mark);
    const bool isStillUsed = !current.empty() && !fs::is_fifo(current) && !fs::is_socket(current) &&
                             relativeTo(options_.state, current) == mark.path;
    File file = fs::exists(path) ? File(path, O_RDWR) : File();
    if (!file.isOpen() || !mark.holdsFor(file)) {
        if (isStillUsed && mark.length > 0 && !options_.restart) {
            throw Error(concat(current, " is shorter than the state ", options_.state,
                               " says, or was replaced; give --restart to go on with it as it is",
                               state_.progress ? ", which also starts the load over" : ""));
        }
        return false;
    }
    const uint64_t size = file.size();
    if (size == mark.length || (state_.closed && (!isStillUsed || options_.restart))) {
        return isStillUsed;
    }
    if (state_.closed) {
        copyTail(file, mark.length, path + ".cut");
        watcher_.log("warning", concat(size - mark.length, " bytes that this step didn't write move from ", current,
                                       " to ", current, ".cut"));
    }
    // A load that starts over won't make up for what is cut, so it keeps whole lines.
    file.truncate(options_.restart && !setup_.readsNewData() ? std::max(mark.length, endOfLastLine(file))
                                                             : mark.length);
    file.sync();
    return isStillUsed;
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
