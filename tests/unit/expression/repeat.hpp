#pragma once

#include <string>

inline std::string repeat(std::string_view text, size_t times) {
    std::string out;
    while (times-- > 0) {
        out += text;
    }
    return out;
}
