#include "input/relaxed_json.hpp"

#include <fcntl.h>

#include <algorithm>
#include <system_error>

#include "input/text_source.hpp"
#include "support/text.hpp"

namespace epc::sim {
namespace {

constexpr size_t maxFileSize = 64 << 20;
constexpr std::string_view noBreakSpace = "\xC2\xA0";

/// Rewrites relaxed JSON as strict JSON. What it drops becomes spaces, so only the quotes it adds shift offsets.
class Tightener {
public:
    explicit Tightener(std::string_view text) : rest_(text) {}

    json::Document parse() {
        while (!rest_.empty()) {
            if (!passSpace()) {
                passToken();
            }
        }
        return json::Document(strict_);
    }

    size_t originalOffset(size_t offset) const {
        const auto added = std::lower_bound(addedQuotes_.begin(), addedQuotes_.end(), offset) - addedQuotes_.begin();
        return offset - static_cast<size_t>(added);
    }

private:
    void copy(size_t length) {
        strict_ += rest_.substr(0, length);
        rest_.remove_prefix(std::min(length, rest_.size()));
    }

    void blank(size_t length) {
        strict_.append(length, ' ');
        rest_.remove_prefix(length);
    }

    bool passSpace() {
        if (isSpace(rest_.front())) {
            copy(1);
        } else if (rest_.starts_with(noBreakSpace)) {
            blank(noBreakSpace.size());
        } else if (rest_.starts_with("//")) {
            blank(std::min(rest_.find_first_of("\r\n"), rest_.size()));
        } else if (rest_.starts_with("/*")) {
            const size_t end = rest_.find("*/", 2);
            if (end == std::string_view::npos) {
                throw SyntaxError(strict_.size(), "a comment isn't closed");
            }
            blank(end + 2);
        } else {
            return false;
        }
        return true;
    }

    size_t stringLength() const {
        size_t at = 1;
        while (at < rest_.size() && rest_[at] != '"') {
            at += rest_[at] == '\\' ? 2 : 1;
        }
        return at + 1;
    }

    static bool isWordCharacter(char c) {
        return isLetter(c) || isDigit(c) || c == '_' || c == '$' || c == '-' || !isAscii(c);
    }

    size_t wordLength() const {
        size_t length = 0;
        while (length < rest_.size() && isWordCharacter(rest_[length]) &&
               !rest_.substr(length).starts_with(noBreakSpace)) {
            ++length;
        }
        return length;
    }

    void passToken() {
        const char first = rest_.front();
        if (first == ':' && isWordCharacter(last_) && (beforeLast_ == '{' || beforeLast_ == ',')) {
            strict_.insert(lastEnd_, 1, '"').insert(lastStart_, 1, '"');
            addedQuotes_.insert(addedQuotes_.end(), {lastStart_, lastEnd_ + 1});
        } else if ((first == '}' || first == ']') && last_ == ',' && beforeLast_ != '{' && beforeLast_ != '[') {
            strict_[lastStart_] = ' ';
        }
        beforeLast_ = last_;
        last_ = first;
        lastStart_ = strict_.size();
        copy(first == '"' ? stringLength() : std::max<size_t>(wordLength(), 1));
        lastEnd_ = strict_.size();
    }

    std::string_view rest_;
    std::string strict_;
    std::vector<size_t> addedQuotes_;
    /// The first characters of the last two tokens, and where the last one stands in strict_.
    char beforeLast_ = 0;
    char last_ = 0;
    size_t lastStart_ = 0;
    size_t lastEnd_ = 0;
};

std::string readBounded(const std::string& path) try {
    File file(path, O_RDONLY);
    std::string content;
    char buffer[16384];
    // A pipe or device has no size to go by.
    const uint64_t size = file.size();
    while (std::max<uint64_t>(size, content.size()) <= maxFileSize) {
        const size_t count = file.readSome(buffer, sizeof buffer);
        if (count == 0) {
            return content;
        }
        content.append(buffer, count);
    }
    throw ErrorAt(path, concat("the file is larger than the limit of ", maxFileSize >> 20, " MiB"));
} catch (const std::system_error& error) {
    throw Error(error.what());
}

}  // namespace

json::Document parseRelaxedJson(std::string_view text, const std::string& name) {
    std::string decoded;
    if (startsWithUtf16Bom(text)) {
        try {
            Decoder decoder("utf-16");
            decoder.decode(text, decoded);
            decoder.finish(decoded);
        } catch (const Error& error) {
            throw Error(concat(name, ", ", lineAndColumn(decoded, decoded.size()), ": ", error.what()));
        }
        text = decoded;
    }
    text = withoutBom(text);
    Tightener tightener(text);
    try {
        return tightener.parse();
    } catch (const SyntaxError& error) {
        throw Error(
            concat(name, ", ", lineAndColumn(text, tightener.originalOffset(error.offset)), ": ", error.what()));
    }
}

json::Document readRelaxedJson(const std::string& path) {
    return parseRelaxedJson(readBounded(path), path);
}

}  // namespace epc::sim
