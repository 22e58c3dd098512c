#include "input/batching_reader.hpp"

#include "support/json_writer.hpp"

namespace epc::sim {

BatchingReader::BatchingReader(std::unique_ptr<TextSource> source) : source_(std::move(source)) {
    source_->forgetStart();
}

bool BatchingReader::read(Rows& rows) {
    rows.lines.clear();
    rows.problem.clear();
    rows.count = 0;
    try {
        if (!fault_) {
            gather(rows);
        }
    } catch (const WouldWait&) {
        return true;
    } catch (const Error&) {
        fault_ = std::current_exception();
    }
    if (fault_ && rows.count == 0) {
        std::rethrow_exception(fault_);
    }
    return rows.count > 0;
}

void BatchingReader::gather(Rows& rows) {
    constexpr size_t batchSize = 64 << 10;
    source_->allowWaiting(true);
    for (Row row; rows.lines.size() < batchSize && findRow(row);) {
        source_->checkRowSize(row.length);
        if (!source_->startsWithUtf8(row.length)) {
            row.problem = notUtf8;
        }
        if (!row.problem.empty()) {
            // It needs a batch of its own, so after other rows it is left to be found again.
            if (rows.count == 0) {
                rows.problem = concat("line ", source_->line(), ": ", row.problem);
                rows.lines = json::quote(source_->take(row.length)) + '\n';
                rows.count = 1;
                rowTaken();
            }
            return;
        }
        append(rows.lines, row.json, '\n');
        ++rows.count;
        source_->take(row.length);
        rowTaken();
        source_->allowWaiting(false);
    }
}

}  // namespace epc::sim
