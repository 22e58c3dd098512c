#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "support/file.hpp"

namespace epc::sim {

/// How much of a file a state covers.
struct FileMark {
    static FileMark of(const std::string& path, const File& file, uint64_t length);

    /// From the state's folder; empty if there is no file.
    std::string path;
    uint64_t length = 0;
    /// A hash of the first and last bytes covered, to notice a file that was replaced.
    std::string fingerprint;
    /// Of a result file: see fileIdOf().
    std::string fileId;

    /// Whether the file still starts with what was covered.
    bool holdsFor(const File& file) const;
    /// The same for a path, which needn't name a regular file.
    bool holdsAt(const std::string& file) const;
};

/// A file that lines are appended to, through a buffer. Failures are std::system_errors.
class ResultFile {
public:
    ResultFile() = default;
    /// Once `stop` is requested, a reader that has stalled is no longer waited for.
    ResultFile(File file, std::stop_token stop);

    bool isOpen() const { return file_.isOpen(); }
    bool isDirty() const { return !buffer_.empty(); }
    File& file() { return file_; }

    void write(std::string_view bytes);
    void flush();
    /// Makes all that was written durable, and returns its mark. With no path, the file is one that no state tracks.
    FileMark commit(const std::string& path);

private:
    void send(std::string_view bytes);

    File file_;
    std::stop_token stop_;
    bool hasStalled_ = false;
    std::string buffer_;
    FileMark committed_;
    bool isCommitted_ = false;
};

/// What stays the same when a file is renamed, and is never another file's. Empty if the file system can't tell.
std::string fileIdOf(const std::string& path);
/// The first entry in the folder of `path` that fits.
std::optional<std::string> findBeside(const std::string& path, const std::function<bool(const std::string&)>& fits);
/// The length of the file's whole lines.
uint64_t endOfLastLine(const File& file);

/// 1 or 2 if the path is a name of standard output or error, such as /dev/stdout; otherwise 0.
int standardStreamOf(const std::string& path);
/// Empties the file, unless it `appends` or is a standard stream.
File openResult(const std::string& path, bool appends);

/// Writes a file so that a crash leaves either the old content or the new. It keeps its permissions.
void replaceFile(const std::string& path, std::string_view content);
void syncFolderOf(const std::string& path);

}  // namespace epc::sim
