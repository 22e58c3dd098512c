#include "support/spool_file.hpp"

#include <lz4.h>

#include <system_error>

namespace epc {

void SpoolFile::append(std::string_view blocks) {
    if (size_ < plainStart) {
        const std::string_view first = blocks.substr(0, plainStart - size_);
        blocks.remove_prefix(first.size());
        appendPlain(first);
    }
    if (size_ == packedEnd()) {
        pack(blocks);
    }
    appendPlain(blocks);
}

void SpoolFile::appendPlain(std::string_view blocks) {
    file_.writeAt(size_, blocks);
    size_ += blocks.size();
}

uint64_t SpoolFile::plainBytesAt(uint64_t offset) const {
    const uint64_t end = offset >= packedEnd() ? size_ : std::min(size_, plainStart);
    return end - std::min(end, offset);
}

/// Takes the blocks that shrink enough off the front.
void SpoolFile::pack(std::string_view& blocks) {
    constexpr size_t mostPacked = blockSize / 4;
    const uint64_t start = packedEnds_.empty() ? plainStart : packedEnds_.back();
    packed_.resize(std::max(mostPacked, blocks.size() / blockSize * mostPacked));
    std::vector<uint64_t> ends;
    size_t used = 0;
    for (; !blocks.empty(); blocks.remove_prefix(blockSize)) {
        const int size = LZ4_compress_default(blocks.data(), packed_.data() + used, blockSize, mostPacked);
        if (size == 0) {
            break;
        }
        used += static_cast<size_t>(size);
        ends.push_back(start + used);
    }
    file_.writeAt(start, {packed_.data(), used});
    packedEnds_.insert(packedEnds_.end(), ends.begin(), ends.end());
    size_ += ends.size() * blockSize;
}

void SpoolFile::unpack(size_t block, char* buffer) {
    const uint64_t start = block == 0 ? plainStart : packedEnds_[block - 1];
    const size_t size = packedEnds_[block] - start;
    file_.readAt(start, packed_.data(), size);
    if (LZ4_decompress_safe(packed_.data(), buffer, static_cast<int>(size), blockSize) != blockSize) {
        throw std::system_error(EIO, std::generic_category(), file_.name() + " is damaged");
    }
}

/// Reads from one compressed block, and returns how much.
size_t SpoolFile::readPacked(uint64_t offset, char* buffer, size_t size) {
    const size_t block = (offset - plainStart) / blockSize;
    if (offset % blockSize == 0 && size >= blockSize) {
        unpack(block, buffer);
        return blockSize;
    }
    if (block != cachedBlock_) {
        cached_.resize(blockSize);
        unpack(block, cached_.data());
        cachedBlock_ = block;
    }
    return cached_.copy(buffer, size, offset % blockSize);
}

void SpoolFile::read(uint64_t offset, char* buffer, size_t size) {
    for (size_t done = 0; done < size;) {
        const size_t plain = std::min<uint64_t>(size - done, plainBytesAt(offset + done));
        file_.readAt(offset + done, buffer + done, plain);
        done += plain > 0 ? plain : readPacked(offset + done, buffer + done, size - done);
    }
}

}  // namespace epc
