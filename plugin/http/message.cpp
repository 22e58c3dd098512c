#include "http/message.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace epc::http {
namespace {

/// Takes the text up to the next of `separators` that stands outside quotes. The separator stays in `text`.
std::string_view takeUntil(std::string_view& text, std::string_view separators) {
    size_t end = 0;
    for (bool quoted = false; end < text.size() && (quoted || separators.find(text[end]) == std::string_view::npos);
         ++end) {
        quoted = quoted != (text[end] == '"');
        end += quoted && text[end] == '\\' && end + 1 < text.size() ? 1U : 0U;
    }
    const std::string_view taken = text.substr(0, end);
    text.remove_prefix(end);
    return taken;
}

/// The value of `name` in `; a=b; c="d"`.
std::string_view parameterOf(std::string_view text, std::string_view name) {
    for (takeUntil(text, ";"); !text.empty();) {
        text.remove_prefix(1);
        const std::string_view pair = takeUntil(text, ";");
        const size_t equals = pair.find('=');
        if (equals != std::string_view::npos && equalsIgnoringCase(trim(pair.substr(0, equals)), name)) {
            const std::string_view value = trim(pair.substr(equals + 1));
            return value.size() >= 2 && value.front() == '"' ? value.substr(1, value.size() - 2) : value;
        }
    }
    return {};
}

std::optional<std::string_view> nextIn(std::string_view links) {
    for (size_t open = 0, close = 0; (open = links.find('<')) != std::string_view::npos &&
                                     (close = links.find('>', open)) != std::string_view::npos;) {
        const std::string_view target = links.substr(open + 1, close - open - 1);
        links.remove_prefix(close + 1);
        for (const std::string_view relation : split(parameterOf(takeUntil(links, ","), "rel"), ' ')) {
            if (equalsIgnoringCase(relation, "next")) {
                return target;
            }
        }
    }
    return std::nullopt;
}

}  // namespace

std::string_view nameOf(Method method) {
    static constexpr std::string_view names[] = {"POST", "GET", "PUT", "PATCH", "DELETE"};
    return names[static_cast<size_t>(method)];
}

bool isHeaderName(std::string_view text) {
    static constexpr std::string_view signs = "!#$%&'*+-.^_`|~";
    return !text.empty() && std::all_of(text.begin(), text.end(), [](char c) {
        return isLetter(c) || isDigit(c) || signs.find(c) != std::string_view::npos;
    });
}

bool isHeaderValue(std::string_view text) {
    return std::none_of(text.begin(), text.end(), [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7F; });
}

void Headers::add(std::string_view name, std::string_view value) {
    append(text_, name, value);
    ends_.push_back(text_.size() - value.size());
    ends_.push_back(text_.size());
}

void Headers::clear() {
    text_.clear();
    ends_.clear();
}

Headers::Field Headers::operator[](size_t index) const {
    const char* text = text_.data();
    const char* middle = text + ends_[2 * index];
    return {{text + (index == 0 ? 0 : ends_[2 * index - 1]), middle}, {middle, text + ends_[2 * index + 1]}};
}

std::optional<std::string_view> Headers::find(std::string_view name) const {
    for (size_t index = 0; index < size(); ++index) {
        if (const Field field = (*this)[index]; equalsIgnoringCase(field.name, name)) {
            return field.value;
        }
    }
    return std::nullopt;
}

std::string_view Response::charset() const {
    return parameterOf(headers.find("Content-Type").value_or(""), "charset");
}

std::optional<Instant> Response::date() const {
    return parseHttpDate(headers.find("Date").value_or(""));
}

std::optional<std::string_view> Response::nextLink() const {
    for (size_t index = 0; index < headers.size(); ++index) {
        if (equalsIgnoringCase(headers[index].name, "Link")) {
            if (const auto target = nextIn(headers[index].value)) {
                return target;
            }
        }
    }
    return std::nullopt;
}

}  // namespace epc::http
