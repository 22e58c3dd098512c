#include "job/result_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "support/digest.hpp"
#include "support/text.hpp"

namespace epc::sim {
namespace {

std::string fingerprintOf(const File& file, uint64_t length) {
    std::string sample(std::min<uint64_t>(length, 4096), '\0');
    Sha256 hash;
    for (const uint64_t offset : {uint64_t{0}, length - sample.size()}) {
        file.readAt(offset, sample.data(), sample.size());
        hash.add(sample);
    }
    return hash.finishAsHex().substr(0, 16);
}

/// An inode's number alone is soon given to the next new file.
std::string fileIdAt(int descriptor, const char* path, int flags) {
    struct statx status {};
    if (::statx(descriptor, path, flags, STATX_INO | STATX_BTIME, &status) != 0 ||
        (status.stx_mask & STATX_BTIME) == 0) {
        return "";
    }
    return concat(status.stx_ino, '-', status.stx_btime.tv_sec, '-', status.stx_btime.tv_nsec);
}

}  // namespace

std::string fileIdOf(const std::string& path) {
    return fileIdAt(AT_FDCWD, path.c_str(), 0);
}

std::optional<std::string> findBeside(const std::string& path, const std::function<bool(const std::string&)>& fits) {
    std::error_code noFolder;
    for (const auto& entry : std::filesystem::directory_iterator(std::filesystem::path(path).parent_path(), noFolder)) {
        if (fits(entry.path())) {
            return entry.path();
        }
    }
    return std::nullopt;
}

uint64_t endOfLastLine(const File& file) {
    std::string piece;
    for (uint64_t end = file.size(); end > 0; end -= piece.size()) {
        piece.resize(std::min<uint64_t>(end, 64 << 10));
        file.readAt(end - piece.size(), piece.data(), piece.size());
        if (const size_t feed = piece.rfind('\n'); feed != std::string::npos) {
            return end - piece.size() + feed + 1;
        }
    }
    return 0;
}

FileMark FileMark::of(const std::string& path, const File& file, uint64_t length) {
    return {path, length, fingerprintOf(file, length)};
}

bool FileMark::holdsFor(const File& file) const {
    return file.size() >= length && fingerprintOf(file, length) == fingerprint;
}

bool FileMark::holdsAt(const std::string& file) const {
    return std::filesystem::is_regular_file(file) && holdsFor(File(file, O_RDONLY));
}

ResultFile::ResultFile(File file, std::stop_token stop) : file_(std::move(file)), stop_(std::move(stop)) {
    // A pipe is opened anew, since making the shared one non-blocking would affect whoever else writes to it.
    if (struct stat status{}; ::fstat(file_.descriptor(), &status) == 0 && S_ISFIFO(status.st_mode)) {
        const std::string self = "/proc/self/fd/" + std::to_string(file_.descriptor());
        if (const int own = ::open(self.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC); own >= 0) {
            ::dup3(own, file_.descriptor(), O_CLOEXEC);
            ::close(own);
        }
    }
}

void ResultFile::send(std::string_view bytes) {
    constexpr int patienceMs = 1000;
    while (!bytes.empty()) {
        bytes.remove_prefix(file_.writeSome(bytes));
        pollfd room{file_.descriptor(), POLLOUT};
        const bool wasStopped = stop_.stop_requested();
        if (!bytes.empty() && (hasStalled_ || (::poll(&room, 1, patienceMs) == 0 && wasStopped))) {
            hasStalled_ = true;
            throw std::system_error(EAGAIN, std::generic_category(),
                                    "output is lost, since nobody reads " + file_.name());
        }
    }
}

void ResultFile::write(std::string_view bytes) {
    constexpr size_t full = 32 << 10;
    isCommitted_ = false;
    if (bytes.size() >= full) {
        flush();
        send(bytes);
    } else if ((buffer_ += bytes).size() >= full) {
        flush();
    }
}

void ResultFile::flush() {
    try {
        send(buffer_);
    } catch (...) {
        buffer_.clear();  // part of it may be in the file
        throw;
    }
    buffer_.clear();
}

FileMark ResultFile::commit(const std::string& path) {
    flush();
    if (!isCommitted_ && !path.empty()) {
        file_.sync();
        committed_ = FileMark::of(path, file_, file_.size());
        committed_.fileId = fileIdAt(file_.descriptor(), "", AT_EMPTY_PATH);
    }
    isCommitted_ = true;
    return committed_;
}

int standardStreamOf(const std::string& path) {
    const auto names = [&](const char* name, const std::string& number) {
        return path == name || path == "/dev/fd/" + number || path == "/proc/self/fd/" + number;
    };
    return names("/dev/stdout", "1") ? STDOUT_FILENO : names("/dev/stderr", "2") ? STDERR_FILENO : 0;
}

File openResult(const std::string& path, bool appends) {
    // Opened anew, a stream that leads to a file would be emptied, or written over.
    if (const int stream = standardStreamOf(path)) {
        return File::duplicate(stream, path);
    }
    if (!appends || (std::filesystem::exists(path) && !std::filesystem::is_regular_file(path))) {
        return {path, O_WRONLY | O_CREAT | O_TRUNC};
    }
    File file(path, O_RDWR | O_CREAT | O_APPEND);
    syncFolderOf(path);
    return file;
}

void replaceFile(const std::string& path, std::string_view content) {
    const std::string draft = path + ".new";
    File file(draft, O_WRONLY | O_CREAT | O_TRUNC);
    try {
        if (struct stat old{}; ::stat(path.c_str(), &old) == 0) {
            ::fchmod(file.descriptor(), old.st_mode & ACCESSPERMS);
        }
        file.write(content);
        file.sync();
        std::filesystem::rename(draft, path);
    } catch (const std::system_error&) {
        ::unlink(draft.c_str());  // on a full disk, it holds space that the next run needs
        throw;
    }
    syncFolderOf(path);
}

void syncFolderOf(const std::string& path) {
    File(std::filesystem::absolute(path).parent_path(), O_RDONLY | O_DIRECTORY).sync();
}

}  // namespace epc::sim
