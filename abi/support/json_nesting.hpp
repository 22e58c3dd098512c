#pragma once

#include <cstdint>

namespace epc::json {

/// Follows the brackets and strings of a JSON text, without checking it.
struct Nesting {
    int64_t depth = 0;
    bool inString = false;
    bool escaped = false;

    void pass(char c) {
        if (inString) {
            inString = escaped || c != '"';
            escaped = !escaped && c == '\\';
        } else if (c == '"') {
            inString = true;
        } else if (c == '{' || c == '[') {
            ++depth;
        } else if (c == '}' || c == ']') {
            --depth;
        }
    }
};

}  // namespace epc::json
