#include "job/following.hpp"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "support/digest.hpp"
#include "support/text.hpp"

namespace epc::sim {
namespace {

namespace fs = std::filesystem;
using Output = State::Output;

uint64_t countLines(const std::string& path) {
    uint64_t lines = 0;
    File(path, O_RDONLY).forEachPiece([&](std::string_view piece) {
        lines += static_cast<uint64_t>(std::count(piece.begin(), piece.end(), '\n'));
    });
    return lines;
}

/// A file that can't be read is just not the one.
bool holdsFor(const FileMark& mark, const std::string& path) try {
    return mark.holdsAt(path);
} catch (const std::system_error&) {
    return false;
}

State::Progress progressAfter(const State::Passed& passed) {
    return {passed.rows + 1, passed.rows, Sha256().finishAsHex(), true, passed};
}

class Follower {
public:
    Follower(State& state, const JobOptions& options, const Watcher& watcher)
        : state_(state), options_(options), watcher_(watcher), outputs_(State::read(options.follow).outputs()) {
        if (outputs_.back().mark.path.empty()) {
            throw Error(concat("--follow: ", options.follow, " isn't the state of a step that has run with --output"));
        }
        for (Output& output : outputs_) {
            output.mark.path = locateFrom(options.follow, output.mark);
            // Format 1 knows a file only by its name.
            output.id = output.id.empty() ? relativeTo(options.state, output.mark.path) : output.id;
        }
    }

    FollowedFile choose() {
        if (!isNew_ && !isListed(state_.followedId)) {
            checkForgottenFiles();
        } else if (isNew_ && mayHaveForgotten()) {
            watcher_.log("warning", concat("--follow: the other step lists only its last ", State::mostFormerOutputs,
                                           " former files, and has forgotten any before ", outputs_.front().mark.path,
                                           "; going on without those"));
        }
        // Unless the loss is accepted, the files before a lost one are taken first.
        if (acceptsLoss() ? std::ranges::any_of(outputs_, [&](auto& each) { return isLost(each); })
                          : isLost(firstToTake())) {
            passOverLostFiles();
        }
        const Output& next = firstToTake();
        FileMark mark = next.mark;
        mark.path = find(mark).value_or(mark.path);
        if (next.id != state_.followedId) {
            enter(next, mark.path);
        }
        state_.followed = relativeTo(options_.state, mark.path);
        return {next.id, mark, &next != &outputs_.back(), usedRestart_};
    }

private:
    const Output* listed(const std::string& id) const {
        const auto output = std::ranges::find(outputs_, id, &Output::id);
        return output != outputs_.end() ? &*output : nullptr;
    }

    bool isListed(const std::string& id) const { return listed(id) != nullptr; }

    bool mayHaveForgotten() const { return outputs_.size() > State::mostFormerOutputs; }

    bool isInMidRun() const { return state_.progress && !state_.progress->finished && state_.progress->lastRow > 0; }

    bool hasRowsLeft(const Output& output) const {
        const auto covers = [&](const State::Place& place) {
            return place.outputId == output.id && place.passed.part.length >= output.mark.length;
        };
        return output.mark.length > 0 && std::ranges::none_of(state_.places, covers);
    }

    const Output& firstToTake() const {
        if (const Output* own = listed(state_.followedId); own != nullptr && isInMidRun()) {
            return *own;
        }
        return *std::find_if(outputs_.begin(), outputs_.end() - 1, [&](auto& output) { return hasRowsLeft(output); });
    }

    /// Knows a file by its content, so it may have the name of another output, or any name in its own folder.
    std::optional<std::string> find(const FileMark& mark) const {
        if (mark.length == 0 || holdsFor(mark, mark.path)) {
            return mark.path;
        }
        for (const Output& output : outputs_) {
            if (holdsFor(mark, output.mark.path)) {
                return output.mark.path;
            }
        }
        return findBeside(mark.path, [&](const std::string& path) { return holdsFor(mark, path); });
    }

    bool isLost(const Output& output) const {
        const bool isNeeded = hasRowsLeft(output) || (output.id == state_.followedId && isInMidRun());
        return &output != &outputs_.back() && isNeeded && !find(output.mark);
    }

    /// A first run can't have missed anything.
    bool acceptsLoss() const { return options_.restart || isNew_; }

    /// Throws Error unless the loss is accepted.
    void acceptLoss(const std::string& loss, std::string_view remedy) {
        if (!acceptsLoss()) {
            throw Error(concat("--follow: ", loss, "; ", remedy, ", or give --restart to go on without those rows"));
        }
        if (options_.restart) {
            usedRestart_ = true;
            if (const Output* own = listed(state_.followedId); own == nullptr || !find(own->mark)) {
                startAt(std::nullopt);
            }
        }
        watcher_.log("warning", concat("--follow: ", loss, "; going on without those rows"));
    }

    void passOverLostFiles() {
        std::vector<std::string_view> names;
        for (const Output& output : outputs_) {
            if (isLost(output)) {
                names.emplace_back(output.mark.path);
                state_.places.push_back({output.id, {0, output.mark}});
                state_.places.back().passed.part.path = relativeTo(options_.state, output.mark.path);
            }
        }
        acceptLoss(concat("not all rows that the other step wrote to ", join(names, ", "),
                          " have been taken, and no file in that folder holds them now"),
                   "put each such file back there, uncompressed and under any name");
    }

    /// The other step doesn't list the follower's file: it is far ahead, or its state was replaced.
    void checkForgottenFiles() {
        const auto isKnown = [&](const State::Place& place) { return isListed(place.outputId); };
        if (mayHaveForgotten() && std::ranges::none_of(state_.places, isKnown)) {
            return acceptLoss(concat("the other step is more than ", State::mostFormerOutputs,
                                     " files ahead, and has forgotten those before ", outputs_.front().mark.path),
                              "send them as --input with a state of their own first");
        }
        const std::string path = locateFrom(options_.state, {state_.followed});
        if (state_.followed.empty() ||
            std::ranges::any_of(outputs_, [&](auto& each) { return each.mark.path == path; })) {
            return;
        }
        if (!fs::exists(path)) {
            watcher_.log("warning",
                         concat("--follow: ", path, " is gone, and whether all its rows were taken isn't known"));
        } else if (countLines(path) >= state_.progress.value_or(State::Progress()).resumeAt) {
            acceptLoss(concat("the other step now writes another file, but not all rows of ", path, " have been taken"),
                       "run this step once with that as its --input in place of --follow");
        }
    }

    /// A file that had content before the other step took it up may be one that the follower has been in.
    std::optional<State::Passed> placeIn(const Output& output, const std::string& path) const {
        std::optional<State::Passed> furthest;
        for (const auto& [id, passed] : state_.places) {
            if ((id == output.id || output.hadContent) && passed.rows > (furthest ? furthest->rows : 0) &&
                holdsFor(passed.part, path)) {
                furthest = passed;
            }
        }
        return furthest;
    }

    void startAt(const std::optional<State::Passed>& place) {
        state_.progress = place ? std::optional(progressAfter(*place)) : std::nullopt;
        state_.checkpoint.clear();
        state_.operationId = randomUuid();
        state_.followedId.clear();
    }

    void enter(const Output& output, const std::string& path) {
        // Where nothing else is known, the rows' hash decides whether this is the last run's input.
        const bool isOtherInput = !output.hadContent && !state_.followedId.empty();
        if (const auto place = placeIn(output, path); !isInMidRun() && (place || isOtherInput)) {
            startAt(place);
        }
        if (!isNew_) {
            watcher_.log("info", concat("--follow: going on in ", path));
        }
        state_.followedId = output.id;
        forgetOldPlaces();
    }

    /// Of a file that the other step no longer lists, only the latest place is kept, and only while it might be reused.
    void forgetOldPlaces() {
        std::set<std::string> seen;
        for (auto place = state_.places.end(); place != state_.places.begin();) {
            const FileMark& part = (--place)->passed.part;
            const bool isLatest = seen.insert(part.path).second;
            if (!isListed(place->outputId) && !(isLatest && fs::exists(locateFrom(options_.state, part)))) {
                place = state_.places.erase(place);
            }
        }
    }

    State& state_;
    const JobOptions& options_;
    const Watcher& watcher_;
    /// Their paths are from the working directory.
    std::vector<Output> outputs_;
    const bool isNew_ = state_.followedId.empty() && state_.places.empty();
    bool usedRestart_ = false;
};

}  // namespace

FollowedFile follow(State& state, const JobOptions& options, const Watcher& watcher) {
    return Follower(state, options, watcher).choose();
}

void noteTaken(State& state, const File& file, uint64_t rows) {
    const State::Passed passed{rows, FileMark::of(state.followed, file, file.position())};
    state.progress = progressAfter(passed);
    std::erase_if(state.places, [&](const State::Place& place) { return place.outputId == state.followedId; });
    state.places.push_back({state.followedId, passed});
}

}  // namespace epc::sim
