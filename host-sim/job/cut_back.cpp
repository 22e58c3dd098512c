#include "job/cut_back.hpp"

#include <fcntl.h>

#include <algorithm>

namespace epc::sim {
namespace {

namespace fs = std::filesystem;

void copyTail(const File& from, uint64_t offset, const std::string& path) {
    File to(path, O_WRONLY | O_CREAT | O_APPEND);
    for (std::string piece; offset < from.size(); offset += piece.size()) {
        piece.resize(std::min<uint64_t>(from.size() - offset, 64 << 10));
        from.readAt(offset, piece.data(), piece.size());
        to.write(piece);
    }
    to.sync();
}

/// One of a state's marks, and the file that this run is to write in its place, if any.
class MarkedFile {
public:
    MarkedFile(const State& state, const FileMark& mark, const std::string& current, const JobSetup& setup,
               const Watcher& watcher)
        : state_(state), mark_(mark), current_(current), setup_(setup), watcher_(watcher) {}

    /// Returns whether the run goes on in the marked file.
    bool cutBack() {
        if (mark_.path.empty()) {
            return false;
        }
        const bool isStillUsed = !current_.empty() && !fs::is_fifo(current_) && !fs::is_socket(current_) &&
                                 relativeTo(options_.state, current_) == mark_.path;
        const bool isIntact = mark_.holdsAt(path_);
        if (isStillUsed && !isIntact && mark_.length > 0 && !options_.restart) {
            throw Error(concat(current_, " is shorter than the state ", options_.state,
                               " says, or was replaced; give --restart to go on with it as it is",
                               state_.progress ? ", which also starts the load over" : ""));
        }
        if (!state_.closed) {
            cutWhatTheLastRunLeft(isIntact, isStillUsed);
        } else if (isIntact && isStillUsed && !options_.restart) {
            moveTailAside("this step didn't write");
        }
        return isIntact && isStillUsed;
    }

private:
    /// Content can't show that a file is ours to cut, least of all if the mark covers nothing.
    std::optional<std::string> findRenamed() const {
        const auto isMarked = [&](const std::string& path) {
            return fileIdOf(path) == mark_.fileId && mark_.holdsAt(path);
        };
        if (mark_.fileId.empty() || isMarked(path_)) {
            return std::nullopt;
        }
        return isMarked(current_) ? current_ : findBeside(path_, isMarked);
    }

    void cutWhatTheLastRunLeft(bool isIntact, bool isStillUsed) {
        const std::optional<std::string> renamed = findRenamed();
        if (isIntact) {
            cut(path_);
        }
        if (renamed) {
            cut(*renamed);
        }
        if (!isStillUsed && mark_.length > 0 && standardStreamOf(current_) == 0 && mark_.holdsAt(current_)) {
            moveTailAside("the last run didn't commit");
        } else if (!isIntact && !renamed) {
            watcher_.log("warning", concat("the last run was cut off, and its file ", path_,
                                           " is gone or was replaced; any rows after that file's first ", mark_.length,
                                           " bytes weren't committed, and may come again"));
        }
    }

    /// A load that starts over won't make up for what is cut, so it keeps whole lines.
    uint64_t lengthToKeep(const File& file) const {
        return options_.restart && !setup_.readsNewData() ? std::max(mark_.length, endOfLastLine(file)) : mark_.length;
    }

    void cut(const std::string& path) const {
        if (File file(path, O_RDWR); file.size() > mark_.length) {
            file.truncate(lengthToKeep(file));
            file.sync();
        }
    }

    void moveTailAside(std::string_view origin) const {
        const File file(current_, O_RDONLY);
        if (const uint64_t kept = lengthToKeep(file); file.size() > kept) {
            copyTail(file, kept, current_ + ".cut");
            watcher_.log("warning", concat(file.size() - kept, " bytes that ", origin, " move from ", current_, " to ",
                                           current_, ".cut"));
            cut(current_);
        }
    }

    const State& state_;
    const FileMark& mark_;
    const std::string& current_;
    const JobSetup& setup_;
    const Watcher& watcher_;
    const JobOptions& options_ = setup_.options;
    const std::string path_ = locateFrom(options_.state, mark_);
};

}  // namespace

void cutBack(State& state, const JobSetup& setup, const Watcher& watcher) {
    const FileMark& output = state.output.mark;
    if (!MarkedFile(state, output, setup.options.output, setup, watcher).cutBack() && !output.path.empty()) {
        state.rotateOutput();
    }
    MarkedFile(state, state.rejects, setup.options.rejects, setup, watcher).cutBack();
}

}  // namespace epc::sim
