#include "support/charset.hpp"

#include <cerrno>
#include <map>

#include "support/error.hpp"
#include "support/text.hpp"

namespace epc {
namespace {

std::string iconvName(std::string_view charset) {
    static const std::map<std::string, std::string> dotNetNames = {
        {"unicode", "utf-16"},
        {"unicodefffe", "utf-16be"},
        {"bigendianunicode", "utf-16be"},
        {"ks_c_5601-1987", "cp949"},
        {"shift_jis", "cp932"},
        {"gb2312", "gbk"},
        {"x-mac-ce", "mac-centraleurope"},
        {"x-mac-cyrillic", "mac-cyrillic"},
        {"latin-1", "latin1"},
    };
    const std::string name = toLower(charset);
    const auto known = dotNetNames.find(name);
    return known != dotNetNames.end() ? known->second : name;
}

}  // namespace

Decoder::Decoder(std::string_view charset) : charset_(excerpt(charset)) {
    // iconv reads "" as the locale's charset, and what follows a slash as an order to drop bad bytes.
    const bool plainName = !charset.empty() && charset.find('/') == std::string_view::npos;
    iconv_t converter = plainName ? iconv_open("UTF-8", iconvName(charset).c_str()) : nullptr;
    if (converter == nullptr || reinterpret_cast<intptr_t>(converter) == -1) {
        throw Error(concat("\"", charset_, "\" isn't a known encoding"));
    }
    converter_.reset(converter);
}

void Decoder::decode(std::string_view bytes, std::string& out) {
    undecoded_ += bytes;
    char* in = undecoded_.data();
    size_t inLeft = undecoded_.size();
    int problem = 0;
    do {
        size_t outLeft = inLeft * 2 + 16;
        out.resize(out.size() + outLeft);
        char* to = out.data() + out.size() - outLeft;
        problem = iconv(converter_.get(), &in, &inLeft, &to, &outLeft) == static_cast<size_t>(-1) ? errno : 0;
        out.resize(out.size() - outLeft);
    } while (problem == E2BIG);
    offset_ += undecoded_.size() - inLeft;
    undecoded_.erase(0, undecoded_.size() - inLeft);
    if (problem == EILSEQ) {
        fail();
    }
}

void Decoder::finish(std::string& out) {
    if (!undecoded_.empty()) {
        fail();
    }
    char held[32];
    char* to = held;
    size_t room = sizeof held;
    iconv(converter_.get(), nullptr, nullptr, &to, &room);
    out.append(held, to);
}

void Decoder::fail() const {
    throw Error(concat("byte ", offset_ + 1, " isn't valid ", charset_));
}

bool namesUtf8(std::string_view charset) {
    return equalsIgnoringCase(charset, "utf-8") || equalsIgnoringCase(charset, "utf8");
}

}  // namespace epc
