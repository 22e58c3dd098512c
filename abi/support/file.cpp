#include "support/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>
#include <utility>

#include "support/text.hpp"

namespace epc {

template <class Call>
auto File::attempt(std::string_view action, Call call) const {
    while (true) {
        const auto result = call();
        if (result >= 0) {
            return result;
        }
        if (const int cause = errno; cause != EINTR) {
            throw std::system_error(cause, std::generic_category(), concat("can't ", action, " ", name_));
        }
    }
}

File::File(const std::string& path, int flags, unsigned mode) : name_(path) {
    descriptor_ = attempt("open", [&] { return ::open(path.c_str(), flags | O_CLOEXEC, mode); });
}

File File::duplicate(int descriptor, const std::string& name) {
    File file;
    file.name_ = name;
    file.descriptor_ = file.attempt("use", [&] { return ::fcntl(descriptor, F_DUPFD_CLOEXEC, 3); });
    return file;
}

File File::adopt(int descriptor, const char* name) {
    if (const int cause = errno; descriptor < 0) {
        throw std::system_error(cause, std::generic_category(), concat("can't create ", name));
    }
    File file;
    file.descriptor_ = descriptor;
    file.name_ = name;
    return file;
}

File File::temporary(const std::string& directory) {
    File file;
    file.name_ = "a temporary file in " + directory;
    std::string path = directory + "/epc-XXXXXX";
    file.descriptor_ = file.attempt("create", [&] { return ::mkostemp(path.data(), O_CLOEXEC); });
    ::unlink(path.c_str());
    return file;
}

File::File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

File& File::operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    name_.swap(other.name_);
    return *this;
}

File::~File() {
    if (isOpen()) {
        ::close(descriptor_);
    }
}

size_t File::readSome(char* buffer, size_t size) {
    return static_cast<size_t>(attempt("read", [&] { return ::read(descriptor_, buffer, size); }));
}

void File::readAt(uint64_t offset, char* buffer, size_t size) const {
    for (size_t done = 0; done < size;) {
        const auto count = attempt("read", [&] {
            return ::pread(descriptor_, buffer + done, size - done, static_cast<off_t>(offset + done));
        });
        if (count == 0) {
            throw std::system_error(EIO, std::generic_category(), name_ + " ends early");
        }
        done += static_cast<size_t>(count);
    }
}

std::string File::readAll() {
    std::string content;
    forEachPiece([&](std::string_view piece) { content += piece; });
    return content;
}

void File::write(std::string_view bytes) {
    while (!bytes.empty()) {
        const auto count = attempt("write", [&] { return ::write(descriptor_, bytes.data(), bytes.size()); });
        bytes.remove_prefix(static_cast<size_t>(count));
    }
}

void File::writeAt(uint64_t offset, std::string_view bytes) {
    for (size_t done = 0; done < bytes.size();) {
        done += static_cast<size_t>(attempt("write", [&] {
            return ::pwrite(descriptor_, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
        }));
    }
}

size_t File::writeSome(std::string_view bytes) {
    return static_cast<size_t>(attempt("write", [&] {
        const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
        return count < 0 && errno == EAGAIN ? 0 : count;
    }));
}

void File::seek(uint64_t offset) {
    attempt("move in", [&] { return ::lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET); });
}

uint64_t File::position() const {
    return static_cast<uint64_t>(attempt("examine", [&] { return ::lseek(descriptor_, 0, SEEK_CUR); }));
}

void File::truncate(uint64_t size) {
    attempt("shorten", [&] { return ::ftruncate(descriptor_, static_cast<off_t>(size)); });
}

void File::sync() {
    attempt("sync", [&] { return ::fdatasync(descriptor_); });
}

uint64_t File::size() const {
    struct stat status {};
    attempt("examine", [&] { return ::fstat(descriptor_, &status); });
    return static_cast<uint64_t>(status.st_size);
}

bool File::isRegular() const {
    struct stat status {};
    attempt("examine", [&] { return ::fstat(descriptor_, &status); });
    return S_ISREG(status.st_mode);
}

}  // namespace epc
