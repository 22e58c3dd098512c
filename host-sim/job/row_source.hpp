#pragma once

#include <memory>

#include "endpoint_connector.hpp"
#include "input/row_reader.hpp"
#include "job/job_options.hpp"
#include "job/result_file.hpp"

namespace epc::sim {

struct Chunk : Rows {
    /// For replayed rows: the number that the first had, and their call's idempotency key.
    uint64_t label = 0;
    std::string key;
    /// The problem spoils the rest of the input.
    bool isFatal = false;

    void feedTo(host::Connector& connector, uint32_t flags = 0) const;
    /// Drops the first rows, and returns their lines.
    std::string takeFirst(uint64_t rows);
};

/// A job's input rows: from --input, --follow or --replay.
class RowSource {
public:
    /// Null if the job has no input. Throws Error.
    static std::unique_ptr<RowSource> open(const JobOptions& options, const FileMark& followed, size_t maxRowBytes);

    virtual ~RowSource() = default;
    /// As RowReader::read().
    virtual bool read(Chunk& chunk) = 0;

    /// Goes to the start of a row, before the first read. Returns false if the format doesn't allow that.
    virtual bool seek(uint64_t /*offset*/) { return false; }

    /// What the file itself says about its cells, as in RowReader.
    std::string schema;
    bool textCells = false;
    std::string decimal;
    /// Shares its position with the reader.
    File file;
    /// Of a replay: the rows of unknown fate that were left out.
    uint64_t unknownLeftOut = 0;
};

}  // namespace epc::sim
