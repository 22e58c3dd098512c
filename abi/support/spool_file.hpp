#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/file.hpp"

namespace epc {

/// A private temporary file that is written in whole blocks and read anywhere. Throws std::system_error.
///
/// Past `plainStart`, blocks are compressed for as long as each shrinks to a quarter, which is about where LZ4 gets
/// cheaper than the disk or fresh page cache that it saves. All other bytes stand as they are, at their own offset.
class SpoolFile {
public:
    static constexpr size_t blockSize = 64 << 10;
    /// A small file lives in pages that the kernel has at hand, so compressing it would only cost time.
    static constexpr uint64_t plainStart = 8 << 20;

    explicit SpoolFile(std::string_view directory) : file_(File::temporary(std::string(directory))) {}

    /// Takes a whole number of blocks.
    void append(std::string_view blocks);
    void read(uint64_t offset, char* buffer, size_t size);

    uint64_t size() const { return size_; }
    /// How many bytes from `offset` on can be taken straight from the descriptor.
    uint64_t plainBytesAt(uint64_t offset) const;
    int descriptor() const { return file_.descriptor(); }

private:
    uint64_t packedEnd() const { return plainStart + packedEnds_.size() * blockSize; }
    void appendPlain(std::string_view blocks);
    size_t readPacked(uint64_t offset, char* buffer, size_t size);
    void pack(std::string_view& blocks);
    void unpack(size_t block, char* buffer);

    File file_;
    uint64_t size_ = 0;
    /// Where each compressed block ends in the file.
    std::vector<uint64_t> packedEnds_;
    std::string packed_;
    /// The latest block of which only a part was read.
    std::string cached_;
    size_t cachedBlock_ = SIZE_MAX;
};

}  // namespace epc
