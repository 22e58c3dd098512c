#pragma once

#include <functional>
#include <memory>

#include "job/row_source.hpp"

namespace epc::sim {

/// Hands out a source's rows without ever hanging on a pipe: that is read on a thread of its own.
class Feeder {
public:
    enum class Result { rows, notYet, ended };
    using Viewer = std::function<void(std::string_view lines, uint64_t count)>;

    explicit Feeder(std::unique_ptr<RowSource> source);
    ~Feeder();

    /// Waits a millisecond at most for a pipe. A fault that spoils the input comes as a last, unreadable row.
    Result take(Chunk& chunk);
    /// Takes a file's next rows, only to show them to `see`. Returns how many there were.
    uint64_t pass(uint64_t rows, const Viewer& see);
    /// Skips a file's first rows, which are its first `bytes` bytes, without reading them where it can.
    void skip(uint64_t rows, uint64_t bytes);
    /// The next take() returns these rows.
    void putBack(Chunk chunk);

    /// These two hold once the input has ended.
    const std::string& fault() const { return fault_; }
    uint64_t unknownLeftOut() const;
    const File& file() const;
    bool isPipe() const { return isPipe_; }
    /// How many rows the whole file is likely to have.
    std::optional<double> expectedRows() const;

private:
    struct Shared;

    Result receive(Chunk& chunk);

    std::shared_ptr<Shared> shared_;
    bool isPipe_;
    std::optional<Chunk> putBack_;
    std::string fault_;
    uint64_t rowsRead_ = 0;
    bool ended_ = false;
};

}  // namespace epc::sim
