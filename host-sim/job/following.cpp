#include "job/following.hpp"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <span>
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

bool holdsFor(const FileMark& mark, const std::string& path) {
    return fs::is_regular_file(path) && mark.holdsFor(File(path, O_RDONLY));
}

bool isInPlace(const FileMark& output, const JobOptions& options) {
    return holdsFor(output, locateFrom(options.follow, output));
}

/// Whether the follower must stay with the output that it is in.
bool hasRowsLeft(const FileMark& output, const State& state, const JobOptions& options) {
    const State::Progress progress = state.progress.value_or(State::Progress());
    return !state.followed.empty() && (!progress.finished || progress.passed.part.length < output.length) &&
           isInPlace(output, options);
}

/// Whether an earlier output can be read. Throws Error if not, unless its rows go on in a later one.
bool isWorthTaking(const FileMark& output, std::span<const FileMark> later, const JobOptions& options) {
    if (output.length == 0 || isInPlace(output, options)) {
        return output.length > 0;
    }
    const auto isItsNewName = [&](const FileMark& mark) { return holdsFor(output, locateFrom(options.follow, mark)); };
    if (!options.restart && std::none_of(later.begin(), later.end(), isItsNewName)) {
        throw Error(concat("--follow: ", locateFrom(options.follow, output),
                           " was moved or replaced before its rows were taken; put it back, or give --restart to go on "
                           "without them"));
    }
    return false;
}

/// Where the follower's own file stands among `outputs`, which are numbered from `firstNumber`.
std::optional<size_t> findOwn(const std::vector<FileMark>& outputs, uint64_t firstNumber, const State& state,
                              const JobOptions& options) {
    if (*state.followedNumber < firstNumber && !options.restart) {
        throw Error(concat("--follow: the other step has used more than ", State::mostFormerOutputs,
                           " files since this one's last, and no longer knows them all; --restart goes on with ",
                           locateFrom(options.follow, outputs.front()),
                           ", and the earlier ones must be sent as --input"));
    }
    const uint64_t own = *state.followedNumber - firstNumber;
    const bool isThere =
        own < outputs.size() && (state.followed.empty() ||
                                 relativeTo(options.state, locateFrom(options.follow, outputs[own])) == state.followed);
    return isThere ? std::optional(own) : std::nullopt;
}

/// For a file that was moved, deleted or replaced. Only the other step's state still knows how long it was.
void checkLostFile(const std::string& path, const State::Progress& progress, const FileMark& left,
                   const Watcher& watcher) {
    if (left.path.empty() || progress.passed.rows != progress.lastRow) {
        watcher.log("warning", concat("--follow: ", path,
                                      " is gone or was replaced, and whether all its rows were taken isn't known"));
    } else if (left.length > progress.passed.part.length) {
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

FollowedFile chooseFollowedFile(const State& state, const JobOptions& options, uint64_t leastNumber) {
    const State other = State::read(options.follow);
    if (other.output.path.empty()) {
        throw Error(concat("--follow: ", options.follow, " isn't the state of a step that has run with --output"));
    }
    std::vector<FileMark> outputs = other.formerOutputs;
    const size_t current = outputs.size();
    const uint64_t firstNumber = other.outputNumber - current;
    outputs.push_back(other.output);
    const auto choose = [&](size_t index, const FileMark& left) {
        return FollowedFile{outputs[index], firstNumber + index, index == current, left};
    };
    if (!state.followedNumber) {
        return choose(current, {});
    }
    // If its own file isn't among them, as when the other state was replaced, any of them may be new.
    const std::optional<size_t> own = findOwn(outputs, firstNumber, state, options);
    if (own &&
        (own == current || (*state.followedNumber >= leastNumber && hasRowsLeft(outputs[*own], state, options)))) {
        return choose(*own, {});
    }
    size_t next = own ? *own + 1 : 0;
    while (next < current && !isWorthTaking(outputs[next], std::span(outputs).subspan(next + 1), options)) {
        ++next;
    }
    return choose(next, own ? outputs[*own] : FileMark());
}

void follow(State& state, const FollowedFile& next, const JobOptions& options, const Watcher& watcher) {
    const std::string nextPath = locateFrom(options.follow, next.mark);
    const std::string before = std::exchange(state.followed, relativeTo(options.state, nextPath));
    state.followedNumber = next.number;
    if (before.empty() || options.restart) {
        return;
    }
    const File file(nextPath, O_RDONLY);
    const State::Progress progress = state.progress.value_or(State::Progress());
    const bool holdsPassedRows = progress.passed.rows > 0 && progress.passed.part.holdsFor(file);
    if (before == state.followed && (holdsPassedRows || progress.passed.rows == 0)) {
        return;
    }
    const std::string path = locateFrom(options.state, {before});
    const bool wasRenamed = holdsPassedRows || (next.left.length > 0 && next.left.holdsFor(file));
    if (next.left.path.empty() && before != state.followed && fs::exists(path)) {
        if (countLines(path) >= progress.resumeAt) {
            refuseToSkip(path, "");
        }
    } else if (!wasRenamed && (next.left.path.empty() || !isInPlace(next.left, options))) {
        checkLostFile(path, progress, next.left, watcher);
    }
    if (progress.finished) {
        swapPlaces(state, file, options.state);
    }
}

State::Progress progressAfter(const State::Passed& passed) {
    return {passed.rows + 1, passed.rows, Sha256().finishAsHex(), true, passed};
}

}  // namespace epc::sim
