#pragma once

#include <optional>
#include <sstream>
#include <string>
#include <string_view>

namespace epc::rows {

/// Reads dates and times as people type them, or by a format, and writes them as ISO 8601.
class DateReader {
public:
    /// The format is in strptime's notation, or empty. Throws ErrorAt for one that can't give a date.
    explicit DateReader(std::string format);

    /// Throws Error, with the cause alone, if `text` is no date or can be read as two.
    void append(std::string& out, std::string_view text);

private:
    std::optional<std::string> readByFormat(std::string_view text);

    std::string format_;
    std::istringstream stream_;
};

}  // namespace epc::rows
