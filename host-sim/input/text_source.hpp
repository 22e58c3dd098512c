#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "input/row_reader.hpp"
#include "support/charset.hpp"
#include "support/spool.hpp"
#include "support/text.hpp"

namespace epc::sim {

/// Thrown in place of reading while rows are ready to be handed over. The row at hand is begun again later.
struct WouldWait {};

bool startsWithUtf16Bom(std::string_view bytes);

constexpr bool isLineBreak(char c) {
    return c == '\n' || c == '\r';
}

/// A file's decoded text, with look-ahead. Offsets count from the first byte not yet taken, and a view lasts until
/// more is read. A file with no other encoding is passed on unchecked, so that a bad byte spoils only its own row.
class TextSource {
public:
    TextSource(File file, InputOptions options);
    TextSource(const TextSource&) = delete;
    TextSource& operator=(const TextSource&) = delete;

    /// What has been read and not yet taken.
    std::string_view text() const { return std::string_view(buffer_).substr(taken_); }
    /// Reads until there is a byte at `offset`; false if the file ends first.
    bool has(size_t offset) { return taken_ + offset < buffer_.size() || readUpTo(offset); }
    /// The offset of the next CR or LF from `offset` on, or of the file's end.
    size_t lineEnd(size_t offset);
    /// Whether the first `size` bytes are UTF-8.
    bool startsWithUtf8(size_t size) const { return taken_ + size <= utf8End_ || isUtf8(text().substr(0, size)); }
    std::string_view take(size_t size) {
        const std::string_view taken = text().substr(0, size);
        taken_ += taken.size();
        return taken;
    }

    /// Goes back to the start, even of a pipe. Works until forgetStart().
    void rewind();
    void forgetStart() { keepsStart_ = false; }

    void allowWaiting(bool allowed) { mayWait_ = allowed; }
    /// Throws WouldWait unless waiting is allowed. Comes before work that can't be begun again.
    void prepareToWait() const;

    /// The line, from 1, of the first byte not yet taken.
    uint64_t line();
    bool hasExtension(std::initializer_list<std::string_view> extensions) const;
    void checkRowSize(size_t size, size_t allowance = 0);
    [[noreturn]] void fail(const std::string& cause) { failAt(line(), cause); }
    [[noreturn]] void failAt(uint64_t line, const std::string& cause) const;

private:
    bool readUpTo(size_t offset);
    bool readMore();
    void add(std::string_view piece);
    std::string_view readText();
    std::string_view readBytes();
    void chooseDecoder(std::string_view firstBytes);

    File file_;
    InputOptions options_;
    std::vector<char> bytes_;
    std::optional<Decoder> decoder_;
    std::string decoded_;
    std::string decodingFault_;
    bool begun_ = false;
    bool ended_ = false;
    bool mayWait_ = true;

    Spool start_;
    uint64_t replayed_ = 0;
    bool keepsStart_ = true;

    std::string buffer_;
    size_t taken_ = 0;
    // Looking at a piece once is cheaper than looking at each of its rows. The buffer is UTF-8 up to here, at least.
    size_t utf8End_ = 0;
    bool sawCr_ = false;
    size_t counted_ = 0;
    uint64_t line_ = 1;
    bool afterCr_ = false;
};

}  // namespace epc::sim
