#include "support/spool.hpp"

#include <algorithm>

namespace epc {

void Spool::append(std::string_view bytes) {
    if (tail_.size() + bytes.size() <= memoryLimit) {
        tail_ += bytes;
        return;
    }
    if (!file_) {
        file_ = std::make_unique<File>(File::temporary(std::string(directory_)));
    }
    file_->write(tail_);
    file_->write(bytes);
    spilled_ += tail_.size() + bytes.size();
    tail_.clear();
}

void Spool::clear() {
    file_.reset();
    spilled_ = 0;
    tail_.clear();
}

std::string_view Spool::read(uint64_t offset, size_t limit, std::string& scratch) const {
    if (offset >= spilled_) {
        return std::string_view(tail_).substr(offset - spilled_, limit);
    }
    const size_t fromFile = std::min<uint64_t>(limit, spilled_ - offset);
    scratch.resize(fromFile);
    file_->readAt(offset, scratch.data(), fromFile);
    return scratch.append(tail_, 0, limit - fromFile);
}

}  // namespace epc
