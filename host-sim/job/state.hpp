#pragma once

#include <optional>
#include <vector>

#include "job/result_file.hpp"
#include "support/error.hpp"

namespace epc::sim {

/// What --state keeps: the plugin's checkpoint, and how much of the input and the result files goes with it.
struct State {
    /// The rows of a followed file that finished runs have taken, and the part of it that holds them.
    struct Passed {
        uint64_t rows = 0;
        FileMark part;
    };

    /// Only a load has this.
    struct Progress {
        /// The first row that the checkpoint still needs, the last that it speaks of, and a hash of the rows up to
        /// that.
        uint64_t resumeAt = 1;
        uint64_t lastRow = 0;
        std::string hash;
        bool finished = false;
        /// The hash leaves these out, so that a run needn't read them again.
        Passed passed;
    };

    /// A missing or empty file is a new state, and one that isn't ours is taken as the vendor's checkpoint.
    /// Throws Error if it is damaged.
    static State read(const std::string& path);
    void write(const std::string& path) const;
    std::string toJson() const;

    /// The step goes on in another output file.
    void rotateOutput();
    static constexpr size_t mostFormerOutputs = 100;

    std::string operationId;
    /// JSON; empty if there is none.
    std::string checkpoint;
    std::string rewindTo;
    std::optional<Progress> progress;
    FileMark output;
    FileMark rejects;
    /// The latest outputs before this one, oldest first, for a follower that is behind; and how many there ever were.
    std::vector<FileMark> formerOutputs;
    uint64_t outputNumber = 0;
    /// The last run wrote nothing past the marks, so whatever is there now is someone else's.
    bool closed = false;
    /// The file that --follow last read, from the state's folder.
    std::string followed;
    /// The other step's `outputNumber` for that file.
    std::optional<uint64_t> followedNumber;
    /// The places in earlier files, to which the other step may come back.
    std::vector<Passed> formerlyFollowed;
};

class StateInUse : public Error {
public:
    using Error::Error;
};

/// Keeps other processes off a state for as long as the result is open. Throws StateInUse.
File lockState(const std::string& path);

/// The file that a mark of this state names, from the working directory.
std::string locateFrom(const std::string& statePath, const FileMark& mark);
/// The other way round.
std::string relativeTo(const std::string& statePath, const std::string& file);

}  // namespace epc::sim
