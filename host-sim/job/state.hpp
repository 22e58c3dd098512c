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

    /// One stretch of writing to one file.
    struct Output {
        std::string id;
        /// The file wasn't empty at the start: it was renamed, or its name has come round again.
        bool hadContent = false;
        FileMark mark;
    };

    /// How far a follower has come in an Output of the other step. With no rows, that part was passed over.
    struct Place {
        std::string outputId;
        Passed passed;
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

    /// Oldest first, with the current one last.
    std::vector<Output> outputs() const;
    /// Makes the current output a former one.
    void rotateOutput();
    static constexpr size_t mostFormerOutputs = 100;

    std::string operationId;
    /// JSON; empty if there is none.
    std::string checkpoint;
    std::string rewindTo;
    std::optional<Progress> progress;
    Output output;
    FileMark rejects;
    /// For a follower that is behind.
    std::vector<Output> formerOutputs;
    /// The last run wrote nothing past the marks, so whatever is there now is someone else's.
    bool closed = false;
    /// The file that `progress` is about, if --follow led to it: from the state's folder, and as Output::id.
    std::string followed;
    std::string followedId;
    std::vector<Place> places;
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
