#include "support/text.hpp"

#include <simdjson.h>

#include <algorithm>
#include <numeric>

namespace epc {
namespace {

size_t editDistance(std::string_view a, std::string_view b) {
    std::vector<size_t> costs(b.size() + 1);
    std::iota(costs.begin(), costs.end(), 0);
    for (const char letter : a) {
        size_t diagonal = costs[0]++;
        for (size_t j = 1; j <= b.size(); ++j) {
            const size_t replace = diagonal + (toLower(letter) == toLower(b[j - 1]) ? 0 : 1);
            diagonal = costs[j];
            costs[j] = std::min({replace, costs[j] + 1, costs[j - 1] + 1});
        }
    }
    return costs.back();
}

}  // namespace

std::string toText(double number) {
    char digits[400];
    return {digits, std::to_chars(digits, digits + sizeof digits, number, std::chars_format::fixed).ptr};
}

void appendAll(std::string& out, std::initializer_list<std::string_view> texts) {
    const size_t start = out.size();
    size_t size = start;
    for (const std::string_view text : texts) {
        size += text.size();
    }
    if (size > out.capacity()) {
        std::string larger;
        larger.reserve(std::max(size, 2 * out.capacity()));
        appendAll(larger += out, texts);
        return out.swap(larger);
    }
    out.resize(size);
    char* at = out.data() + start;
    for (const std::string_view text : texts) {
        if (text.size() == 1) {
            *at++ = text.front();
        } else {
            at = std::copy(text.begin(), text.end(), at);
        }
    }
}

std::string toLower(std::string_view text) {
    std::string lower(text);
    for (char& c : lower) {
        c = toLower(c);
    }
    return lower;
}

bool equalsIgnoringCase(std::string_view a, std::string_view b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](char x, char y) { return toLower(x) == toLower(y); });
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (size_t end = 0; (end = text.find(separator)) != std::string_view::npos; text.remove_prefix(end + 1)) {
        parts.push_back(text.substr(0, end));
    }
    parts.push_back(text);
    return parts;
}

std::string join(const std::vector<std::string_view>& parts, std::string_view separator) {
    std::string out;
    for (size_t i = 0; i < parts.size(); ++i) {
        append(out, i == 0 ? "" : separator, parts[i]);
    }
    return out;
}

std::string_view takeLine(std::string_view& text) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    return line;
}

std::string_view firstLines(std::string_view text, size_t count) {
    std::string_view rest = text;
    for (; count > 0; --count) {
        takeLine(rest);
    }
    return text.substr(0, text.size() - rest.size());
}

bool isUtf8(std::string_view text) {
    return simdjson::validate_utf8(text);
}

size_t validUtf8Length(std::string_view text) {
    size_t at = 0;
    while (at < text.size()) {
        const auto lead = static_cast<unsigned char>(text[at]);
        const size_t length = lead < 0x80 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
        if (length > 1 && !isUtf8(text.substr(at, length))) {
            break;
        }
        at += length;
    }
    return at;
}

std::string mendUtf8(std::string_view text) {
    std::string out;
    while (true) {
        const size_t valid = validUtf8Length(text);
        out += text.substr(0, valid);
        if (valid == text.size()) {
            return out;
        }
        appendUtf8(out, 0xFFFD);
        text.remove_prefix(valid + 1);
    }
}

void appendUtf8(std::string& out, char32_t codePoint) {
    static constexpr char32_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    int following = codePoint < 0x80 ? 0 : codePoint < 0x800 ? 1 : codePoint < 0x10000 ? 2 : 3;
    out += static_cast<char>(leads[following] | codePoint >> (6 * following));
    while (following-- > 0) {
        out += static_cast<char>(0x80 | (codePoint >> (6 * following) & 0x3F));
    }
}

std::string_view withoutBom(std::string_view text) {
    return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

std::string excerpt(std::string_view text, size_t limit) {
    size_t end = std::min(limit, text.size());
    while (end > 0 && end < text.size() && isUtf8Continuation(text[end])) {
        --end;
    }
    std::string out = mendUtf8(text.substr(0, end));
    std::replace_if(
        out.begin(), out.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
    return end < text.size() ? out + "..." : out;
}

std::string lineAndColumn(std::string_view text, size_t offset) {
    const std::string_view before = text.substr(0, offset);
    const std::string_view line = before.substr(before.rfind('\n') + 1);
    return concat("line ", std::count(before.begin(), before.end(), '\n') + 1, ", column ",
                  std::count_if(line.begin(), line.end(), [](char c) { return !isUtf8Continuation(c); }) + 1);
}

std::string suggestion(std::string_view wrong, const std::vector<std::string_view>& names) {
    constexpr size_t comparedLength = 64;
    const auto distance = [&](std::string_view name) {
        return editDistance(wrong.substr(0, comparedLength), name.substr(0, comparedLength));
    };
    const auto nearest =
        std::min_element(names.begin(), names.end(), [&](auto a, auto b) { return distance(a) < distance(b); });
    if (nearest == names.end() || nearest->empty()) {
        return "";
    }
    if (2 * distance(*nearest) <= std::max(wrong.size(), nearest->size()) || names.size() == 1) {
        return concat("; did you mean \"", *nearest, "\"?");
    }
    return concat("; the names here are ", excerpt(join(names, ", "), 600));
}

}  // namespace epc
