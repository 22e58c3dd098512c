#pragma once

#include <exception>
#include <memory>

#include "input/row_reader.hpp"
#include "input/text_source.hpp"

namespace epc::sim {

inline constexpr std::string_view notUtf8 =
    "the text isn't UTF-8; name the file's encoding with --encoding, such as --encoding windows-1252";

/// What all formats share: gathers rows into batches, and keeps unreadable rows and faults in their place.
class BatchingReader : public RowReader {
public:
    bool read(Rows& rows) final;

protected:
    struct Row {
        /// How much of the source's text it is.
        size_t length = 0;
        /// On one line.
        std::string_view json;
        /// If not empty, why there is no JSON.
        std::string problem;
    };

    /// The source stands where the first row may start.
    explicit BatchingReader(std::unique_ptr<TextSource> source);
    TextSource& source() { return *source_; }

    /// Takes what stands before the next row, but not the row; false at the end.
    /// It is asked for the same row until that is taken, as happens when a read throws WouldWait.
    virtual bool findRow(Row& row) = 0;
    virtual void rowTaken() {}

private:
    void gather(Rows& rows);

    std::unique_ptr<TextSource> source_;
    std::exception_ptr fault_;
};

}  // namespace epc::sim
