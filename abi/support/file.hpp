#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace epc {

/// An open descriptor. Each failure is a std::system_error that names the file.
class File {
public:
    File() = default;
    /// Takes open(2)'s flags, and adds O_CLOEXEC.
    File(const std::string& path, int flags, unsigned mode = 0666);
    /// A copy of a descriptor that someone else owns.
    static File duplicate(int descriptor, const std::string& name);
    /// Owns what a system call has just returned, or throws for its errno.
    static File adopt(int descriptor, const char* name);
    /// A private file with no name, which vanishes when it is closed.
    static File temporary(const std::string& directory);

    File(File&& other) noexcept;
    File& operator=(File&& other) noexcept;
    ~File();

    bool isOpen() const { return descriptor_ >= 0; }
    int descriptor() const { return descriptor_; }
    const std::string& name() const { return name_; }

    /// Returns 0 at the end.
    size_t readSome(char* buffer, size_t size);
    /// Reads exactly `size` bytes.
    void readAt(uint64_t offset, char* buffer, size_t size) const;
    /// These two read from the current position to the end.
    template <class Consumer>
    void forEachPiece(Consumer consume) {
        char piece[64 << 10];
        while (const size_t count = readSome(piece, sizeof piece)) {
            consume(std::string_view(piece, count));
        }
    }
    std::string readAll();
    void write(std::string_view bytes);
    void writeAt(uint64_t offset, std::string_view bytes);
    /// Returns 0 if a non-blocking file has no room.
    size_t writeSome(std::string_view bytes);
    void seek(uint64_t offset);
    uint64_t position() const;
    void truncate(uint64_t size);
    void sync();
    uint64_t size() const;
    bool isRegular() const;

private:
    template <class Call>
    auto attempt(std::string_view action, Call call) const;

    int descriptor_ = -1;
    std::string name_;
};

}  // namespace epc
