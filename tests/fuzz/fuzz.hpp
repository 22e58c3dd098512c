// What the targets share. An input is fields joined by "~~"; the first holds letters that choose options.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "support/json.hpp"
#include "support/text.hpp"

namespace epc::fuzz {

class Input {
public:
    Input(const uint8_t* data, size_t size) : rest_(reinterpret_cast<const char*>(data), size), options_(field()) {}

    bool has(char option) const { return options_.find(option) != std::string_view::npos; }

    /// Empty once there are no more.
    std::string_view field() {
        constexpr std::string_view separator = "~~";
        const std::string_view text = rest_.substr(0, rest_.find(separator));
        rest_.remove_prefix(std::min(text.size() + separator.size(), rest_.size()));
        // In memory of its own, so that ASan sees a read past its end.
        const std::vector<char>& copy = fields_.emplace_back(text.begin(), text.end());
        return text.empty() ? "" : std::string_view(copy.data(), copy.size());
    }

    /// For a text that reaches the product inside JSON, and so is always UTF-8.
    std::string textField() { return mendUtf8(field()); }

    /// `text` in at most 64 pieces, whose size the first digit among the options chooses.
    std::vector<std::string_view> pieces(std::string_view text) const {
        const auto* digit = std::find_if(options_.begin(), options_.end(), isDigit);
        const size_t size = text.size() / 64 + 1 + (digit != options_.end() ? static_cast<size_t>(*digit - '0') : 0);
        std::vector<std::string_view> all;
        for (size_t at = 0; at < text.size(); at += size) {
            all.push_back(text.substr(at, size));
        }
        return all;
    }

private:
    std::string_view rest_;
    std::vector<std::vector<char>> fields_;
    std::string_view options_;
};

/// Ends the process, which libFuzzer reports as a finding.
inline void require(bool holds, std::string_view promise, std::string_view evidence = {}) {
    if (!holds) {
        const std::string report = concat("BROKEN: ", promise, '\n', evidence, '\n');
        std::fwrite(report.data(), 1, report.size(), stderr);
        std::abort();
    }
}

inline void requireSame(std::string_view one, std::string_view other, std::string_view promise) {
    if (one != other) {
        require(false, promise, concat(one, "\n-- but --\n", other));
    }
}

/// An Error is the proper answer to bad input. Any other exception escapes, and is a finding.
template <class Action>
bool succeeds(Action action) {
    try {
        action();
        return true;
    } catch (const Error&) {
        return false;
    }
}

/// Deeper than anything that the product puts together from parts within its limit.
constexpr size_t anyDepth = 2000;

inline bool isJson(std::string_view text) {
    return succeeds([&] { json::validate(text, anyDepth); });
}

inline bool isJsonLine(std::string_view text) {
    return isJson(text) && text.find_first_of("\r\n") == std::string_view::npos;
}

}  // namespace epc::fuzz
