#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "support/spool_file.hpp"

namespace epc {

/// Bytes of any length in flat memory: all but the latest move to a private temporary file.
class Spool {
public:
    static constexpr size_t memoryLimit = 4 * SpoolFile::blockSize;
    /// A multiple of 3, so that the pieces' Base64 can be joined.
    static constexpr size_t pieceSize = 3 * SpoolFile::blockSize;

    /// The directory's text must outlive the spool.
    explicit Spool(std::string_view directory = "/tmp") : directory_(directory) {}

    void append(std::string_view bytes);
    void clear();
    /// Clears it. From now on it needs no file for up to about `bytes`, and keeps that memory when it is cleared.
    void allowInMemory(size_t bytes);

    uint64_t size() const { return spilled() + tail_.size(); }
    bool empty() const { return size() == 0; }
    bool inMemory() const { return spilled() == 0; }
    /// Holds the first bytes; null if they are all in memory.
    const SpoolFile* file() const { return file_.get(); }

    /// `limit` bytes from `offset`, or as many as there are. The view may point into `scratch`.
    std::string_view read(uint64_t offset, size_t limit, std::string& scratch) const;
    std::string_view whole(std::string& scratch) const { return read(0, size(), scratch); }

    template <class Consumer>
    void forEachPiece(Consumer consume) const {
        std::string scratch;
        for (uint64_t offset = 0; offset < size(); offset += pieceSize) {
            consume(read(offset, pieceSize, scratch));
        }
    }

private:
    static constexpr size_t usuallyKept = 16 << 10;

    uint64_t spilled() const { return file_ ? file_->size() : 0; }

    std::string_view directory_;
    size_t allowance_ = memoryLimit;
    size_t mostKept_ = usuallyKept;
    std::unique_ptr<SpoolFile> file_;
    std::string tail_;
};

}  // namespace epc
