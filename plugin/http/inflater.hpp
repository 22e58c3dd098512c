#pragma once

#include <zlib.h>

#include <functional>
#include <string>
#include <string_view>

namespace epc::http {

/// Undoes gzip, with any number of members, and deflate, with or without its zlib wrapper.
class Inflater {
public:
    explicit Inflater(bool gzip) : gzip_(gzip) {}
    Inflater(const Inflater&) = delete;
    ~Inflater();

    /// Throws Error if the bytes are damaged.
    void inflate(std::string_view bytes, const std::function<void(std::string_view)>& consume);
    /// Throws Error if they stopped short.
    void finish() const;

private:
    void start(char firstByte);

    bool gzip_;
    z_stream stream_{};
    bool started_ = false;
    bool hasMember_ = false;
    bool atEnd_ = true;
};

}  // namespace epc::http
