#include "http/inflater.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

namespace epc::http {

Inflater::~Inflater() {
    if (started_) {
        inflateEnd(&stream_);
    }
}

void Inflater::start(char firstByte) {
    constexpr int gzipOrZlib = MAX_WBITS + 32;
    const bool wrapped = gzip_ || (firstByte & 0x8F) == Z_DEFLATED;
    if (inflateInit2(&stream_, wrapped ? gzipOrZlib : -MAX_WBITS) != Z_OK) {
        throw std::bad_alloc();
    }
    started_ = true;
}

void Inflater::inflate(std::string_view bytes, const std::function<void(std::string_view)>& consume) {
    if (bytes.empty()) {
        return;
    }
    if (!started_) {
        start(bytes.front());
    }
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
    stream_.avail_in = static_cast<uInt>(bytes.size());
    char buffer[32 << 10];
    do {
        // Some servers put a line break or padding after the last member.
        while (hasMember_ && atEnd_ && stream_.avail_in > 0 &&
               (*stream_.next_in == 0 || isSpace(static_cast<char>(*stream_.next_in)))) {
            ++stream_.next_in;
            --stream_.avail_in;
        }
        if (atEnd_ && stream_.avail_in == 0) {
            return;
        }
        if (atEnd_) {
            inflateReset(&stream_);
        }
        stream_.next_out = reinterpret_cast<Bytef*>(buffer);
        stream_.avail_out = sizeof buffer;
        const int result = ::inflate(&stream_, Z_NO_FLUSH);
        if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
            throw Error(
                concat("the compressed body is damaged: ", stream_.msg != nullptr ? stream_.msg : zError(result)));
        }
        atEnd_ = result == Z_STREAM_END;
        hasMember_ = hasMember_ || atEnd_;
        consume({buffer, sizeof buffer - stream_.avail_out});
    } while (stream_.avail_in > 0 || (stream_.avail_out == 0 && !atEnd_));
}

void Inflater::finish() const {
    if (!atEnd_) {
        throw Error("the compressed body was cut short");
    }
}

}  // namespace epc::http
