#pragma once

#include <iconv.h>

#include <memory>
#include <string>
#include <string_view>

namespace epc {

/// Turns bytes in a named charset into UTF-8, piece by piece.
class Decoder {
public:
    /// Takes iconv's names and .NET's, in any letter case. Throws Error for an unknown one.
    explicit Decoder(std::string_view charset);

    /// A piece may end inside a character. Throws Error at a byte that isn't valid.
    void decode(std::string_view bytes, std::string& out);
    /// Appends a letter that was held back for an accent to follow. Throws Error if the bytes ended inside a character.
    void finish(std::string& out);

private:
    [[noreturn]] void fail() const;

    std::string charset_;
    std::unique_ptr<void, int (*)(iconv_t)> converter_{nullptr, iconv_close};
    std::string undecoded_;
    uint64_t offset_ = 0;
};

bool namesUtf8(std::string_view charset);

}  // namespace epc
