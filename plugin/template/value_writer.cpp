#include "template/value_writer.hpp"

#include <Poco/TextIterator.h>
#include <Poco/UTF8Encoding.h>

#include <algorithm>
#include <array>

#include "http/message.hpp"
#include "support/digest.hpp"
#include "support/json_writer.hpp"

namespace epc::templates {
namespace {

std::string hexDigits(char32_t codePoint) {
    std::string out;
    for (int shift = codePoint > 0xFFFF ? 28 : 12; shift >= 0; shift -= 4) {
        out += "0123456789ABCDEF"[codePoint >> shift & 15];
    }
    return out;
}

std::string_view xmlReference(char c, bool inAttribute) {
    switch (c) {
        case '&':
            return "&amp;";
        case '<':
            return "&lt;";
        case '>':
            return "&gt;";
        // A parser would turn a plain CR into LF, and in an attribute all three into spaces.
        case '\r':
            return "&#13;";
        case '\n':
            return inAttribute ? "&#10;" : "";
        case '\t':
            return inAttribute ? "&#9;" : "";
        case '"':
            return inAttribute ? "&quot;" : "";
        case '\'':
            return inAttribute ? "&apos;" : "";
        default:
            if (static_cast<unsigned char>(c) < ' ') {
                throw Error(concat("XML can't hold the character U+", hexDigits(static_cast<char32_t>(c))));
            }
            return "";
    }
}

/// The offset of the first byte from `at` on that may need a reference, or may start U+FFFE or U+FFFF.
size_t skipPlainXml(std::string_view text, size_t at) {
    static constexpr auto special = [] {
        std::array<bool, 256> table{};
        std::fill_n(table.begin(), ' ', true);
        for (const char c : std::string_view("&<>\"'\xEF")) {
            table[static_cast<unsigned char>(c)] = true;
        }
        return table;
    }();
    const auto isSpecial = [](unsigned char byte) { return special[byte]; };
    return static_cast<size_t>(std::find_if(text.begin() + at, text.end(), isSpecial) - text.begin());
}

void appendXmlEscaped(std::string& out, std::string_view text, bool inAttribute) {
    size_t plain = 0;
    for (size_t at = 0; (at = skipPlainXml(text, at)) < text.size(); ++at) {
        if (text.substr(at, 3) == "\xEF\xBF\xBE" || text.substr(at, 3) == "\xEF\xBF\xBF") {
            throw Error("XML can't hold the characters U+FFFE and U+FFFF");
        }
        if (const std::string_view reference = xmlReference(text[at], inAttribute); !reference.empty()) {
            append(out, text.substr(plain, at - plain), reference);
            plain = at + 1;
        }
    }
    out += text.substr(plain);
    escapeFinalBracket(out);
}

/// The letters that every edition of XML allows in a name: Latin, Greek, Cyrillic, kana and CJK.
bool isXmlLetter(int c) {
    static constexpr std::pair<int, int> ranges[] = {
        {'A', 'Z'},     {'_', '_'},     {'a', 'z'},       {0xC0, 0xD6},     {0xD8, 0xF6},    {0xF8, 0x131},
        {0x134, 0x13E}, {0x141, 0x148}, {0x14A, 0x17E},   {0x38E, 0x3A1},   {0x3A3, 0x3CE},  {0x401, 0x40C},
        {0x40E, 0x44F}, {0x451, 0x45C}, {0x3041, 0x3094}, {0x30A1, 0x30FA}, {0x4E00, 0x9FA5}};
    return std::any_of(std::begin(ranges), std::end(ranges),
                       [&](auto range) { return c >= range.first && c <= range.second; });
}

/// Whatever a name can't hold is written as .NET's XmlConvert does: "Unit_x0020_price".
std::string_view xmlName(std::string_view name, std::string& out) {
    const auto isPlain = [](char c) { return isLetter(c) || isDigit(c) || c == '_'; };
    if (!name.empty() && !isDigit(name.front()) && std::all_of(name.begin(), name.end(), isPlain)) {
        return name;
    }
    const std::string text(name);
    const Poco::UTF8Encoding utf8;
    out.clear();
    for (Poco::TextIterator at(text, utf8), end(text); at != end; ++at) {
        const int c = *at;
        if (isXmlLetter(c) || (!out.empty() && (c == '-' || c == '.' || (c >= '0' && c <= '9')))) {
            appendUtf8(out, static_cast<char32_t>(c));
        } else {
            append(out, "_x", hexDigits(static_cast<char32_t>(c)), '_');
        }
    }
    return out.empty() ? "_" : std::string_view(out);
}

void appendXmlElement(std::string& out, std::string_view name, const json::Value& value) {
    if (value.isNull()) {
        append(out, '<', name, "/>");
        return;
    }
    append(out, '<', name, '>');
    appendValue(out, value, Position::xmlText);
    append(out, "</", name, '>');
}

}  // namespace

void appendText(std::string& out, std::string_view text, Position position) {
    switch (position) {
        case Position::jsonValue:
            return json::appendQuoted(out, text);
        case Position::jsonString:
            return json::appendEscaped(out, text);
        case Position::xmlText:
        case Position::xmlAttribute:
            return appendXmlEscaped(out, text, position == Position::xmlAttribute);
        case Position::urlPath:
        case Position::urlQuery:
            return http::appendPercentEncoded(out, text);
        case Position::header:
            if (!http::isHeaderValue(text)) {
                throw Error("a header can't hold a line break or a control character");
            }
            out += text;
    }
}

void appendConverted(std::string& out, const json::Value& value, Position position) {
    if (position == Position::jsonString && value.isString()) {
        out += value.escapedText();
    } else if (position == Position::xmlText && (value.isArray() || value.isObject())) {
        std::string scratch;
        for (const json::Value& inner : value) {
            appendXmlElement(out, value.isArray() ? "row" : xmlName(inner.key, scratch), inner);
        }
    } else if (value.isArray() || value.isObject()) {
        std::string line;
        json::appendOnOneLine(line, value.raw);
        appendText(out, line, position);
    } else if (!value.isNull()) {
        std::string scratch;
        appendText(out, value.text(scratch), position);
    } else if (position == Position::urlPath) {
        throw Error("the value is null, which a URL's path can't hold");
    }
}

void escapeFinalBracket(std::string& xml) {
    if (xml.ends_with(']')) {
        xml.replace(xml.size() - 1, 1, "&#93;");
    }
}

void appendXmlRow(std::string& out, const json::Value& row) {
    appendXmlElement(out, "row", row);
}

}  // namespace epc::templates
