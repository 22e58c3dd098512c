#include "job/following.hpp"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "support/digest.hpp"
#include "support/text.hpp"

namespace epc::sim {
namespace {

namespace fs = std::filesystem;

uint64_t countLines(const std::string& path) {
    uint64_t lines = 0;
    File(path, O_RDONLY).forEachPiece([&](std::string_view piece) {
        lines += static_cast<uint64_t>(std::count(piece.begin(), piece.end(), '\n'));
    });
    return lines;
}

[[noreturn]] void refuseToSkip(const std::string& path, std::string_view whereItIs) {
    throw Error(concat("--follow: the other step now writes another file, but not all rows of ", path,
                       " have been taken; run this step once with that as its --input in place of --follow",
                       whereItIs));
}

/// For a file that was moved, deleted or replaced. Only the other step's state still knows how long it was.
void checkLostFile(const std::string& path, const State::Progress& progress, const State& other,
                   const JobOptions& options, const Watcher& watcher) {
    const FileMark& former = other.formerOutput;
    if (former.path.empty() || locateFrom(options.follow, former) != path || progress.passed.rows != progress.lastRow) {
        watcher.log("warning", concat("--follow: ", path,
                                      " is gone or was replaced, and whether all its rows were taken isn't known"));
    } else if (former.length > progress.passed.part.length) {
        refuseToSkip(path, ", wherever it is now, or give --restart to go on without them");
    }
}

/// Keeps the place in the file that is left, and takes up the one in `file`.
void swapPlaces(State& state, const File& file, const std::string& statePath) {
    std::vector<State::Passed>& places = state.formerlyFollowed;
    const auto earlier = std::find_if(places.begin(), places.end(), [&](const State::Passed& place) {
        return place.part.path == state.followed && place.part.holdsFor(file);
    });
    const State::Passed left = state.progress->passed;
    if (earlier != places.end()) {
        state.progress = progressAfter(*earlier);
        state.checkpoint.clear();
        state.operationId = randomUuid();
    }
    if (left.rows > 0) {
        std::erase_if(places, [&](const State::Passed& place) { return place.part.path == left.part.path; });
        places.push_back(left);
    }
    std::erase_if(places, [&](const State::Passed& place) {
        return place.part.path == state.followed || !fs::exists(locateFrom(statePath, place.part));
    });
}

}  // namespace

void followCurrentFile(State& state, const JobOptions& options, const Watcher& watcher) {
    const State other = State::read(options.follow);
    const std::string current = locateFrom(options.follow, other.output);
    const std::string before = std::exchange(state.followed, relativeTo(options.state, current));
    if (before.empty() || options.restart) {
        return;
    }
    const File file(current, O_RDONLY);
    const State::Progress progress = state.progress.value_or(State::Progress());
    const bool holdsPassedRows = progress.passed.rows > 0 && progress.passed.part.holdsFor(file);
    if (before == state.followed && (holdsPassedRows || progress.passed.rows == 0)) {
        return;
    }
    const std::string path = locateFrom(options.state, {before});
    const bool wasRenamed = holdsPassedRows || (other.formerOutput.length > 0 && other.formerOutput.holdsFor(file));
    if (before != state.followed && fs::exists(path)) {
        if (countLines(path) >= progress.resumeAt) {
            refuseToSkip(path, "");
        }
    } else if (!wasRenamed) {
        checkLostFile(path, progress, other, options, watcher);
    }
    if (progress.finished) {
        swapPlaces(state, file, options.state);
    }
}

State::Progress progressAfter(const State::Passed& passed) {
    return {passed.rows + 1, passed.rows, Sha256().finishAsHex(), true, passed};
}

}  // namespace epc::sim
