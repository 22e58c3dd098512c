#pragma once

#include <string>
#include <string_view>

namespace epc::rows {

/// Reads numbers as people type them, and writes them as JSON with the same digits.
class NumberReader {
public:
    /// Takes TextFormat's `decimal`. Throws ErrorAt for any other text.
    explicit NumberReader(std::string decimal);

    /// Throws Error, with the cause alone, if `text` is no number or can be read as two.
    void append(std::string& out, std::string_view text) const;

private:
    size_t findDecimalMark(std::string_view digits) const;

    std::string decimal_;
};

/// Drops a fraction of zeros from the JSON number that `out` holds from `start` on. Throws Error if it isn't whole.
void makeWhole(std::string& out, size_t start);

}  // namespace epc::rows
