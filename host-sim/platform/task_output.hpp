// A task's output rows: a file of JSON Lines, which is both its result and its handlers' events.
#pragma once

#include "platform/task_store.hpp"

namespace epc::sim::platform {

class OutputWriter {
public:
    explicit OutputWriter(File file) : file_(std::move(file)) {}

    void write(std::string_view piece);
    /// Ends a last line that has no line feed: it is whole after a success, and dropped after a failure.
    void endJob(bool succeeded);
    /// Puts the file on the disk, and returns its checksum.
    std::string seal();

private:
    File file_;
    uint64_t size_ = 0;
    uint64_t wholeLinesSize_ = 0;
};

/// Why the stored output isn't what the task wrote; nothing if it is.
std::optional<std::string> findDamage(const Database& database, const Task& task);

/// Writes the rows as a JSON array. Throws Error if they are damaged.
void writeRows(const Database& database, const Task& task, BodyBuffer& out);

}  // namespace epc::sim::platform
