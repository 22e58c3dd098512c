#include "support/spool_file.hpp"

#include <lz4.h>

#include <system_error>

namespace epc {

void SpoolFile::append(std::string_view blocks) {
    if (size_ == packedEnds_.size() * blockSize) {
        pack(blocks);
    }
    file_.writeAt(size_, blocks);
    size_ += blocks.size();
}

/// Takes the blocks that shrink enough off the front.
void SpoolFile::pack(std::string_view& blocks) {
    constexpr size_t mostPacked = blockSize / 4;
    const uint64_t start = packedEnds_.empty() ? 0 : packedEnds_.back();
    packed_.resize(blocks.size() / blockSize * mostPacked);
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
    const uint64_t start = block == 0 ? 0 : packedEnds_[block - 1];
    const size_t size = packedEnds_[block] - start;
    file_.readAt(start, packed_.data(), size);
    if (LZ4_decompress_safe(packed_.data(), buffer, static_cast<int>(size), blockSize) != blockSize) {
        throw std::system_error(EIO, std::generic_category(), file_.name() + " is damaged");
    }
}

void SpoolFile::read(uint64_t offset, char* buffer, size_t size) {
    while (size > 0 && !isPlainAt(offset)) {
        const size_t block = offset / blockSize;
        const size_t count = std::min(size, blockSize - offset % blockSize);
        if (count == blockSize) {
            unpack(block, buffer);
        } else {
            if (block != cachedBlock_) {
                cached_.resize(blockSize);
                unpack(block, cached_.data());
                cachedBlock_ = block;
            }
            cached_.copy(buffer, count, offset % blockSize);
        }
        offset += count;
        buffer += count;
        size -= count;
    }
    file_.readAt(offset, buffer, size);
}

}  // namespace epc
