#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace epc {

/// A point in time, to the nanosecond. One 64-bit count couldn't hold the years 1 and 9999, which .NET writes.
struct Instant {
    int64_t seconds = 0;  ///< since 1970-01-01T00:00:00Z
    int32_t nanos = 0;

    static Instant now();
    Instant plus(double extraSeconds) const;
    double secondsAfter(Instant other) const;
    /// In UTC. An offset can push a time past either end, where parseIso() can't read what formatIso() writes.
    bool hasFourDigitYear() const { return seconds >= -62'167'219'200 && seconds < 253'402'300'800; }
    auto operator<=>(const Instant&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

/// How an ISO 8601 text is written.
struct IsoNotation {
    char separator = 'T';  ///< 0 for a date alone
    bool hasSeconds = true;
    int fractionDigits = 0;
    std::string zone = "Z";  ///< as written: "", "Z", "+02:00"
    int offsetMinutes = 0;
};

/// Reads 2026-10-23, optionally with 'T' or a space, hh:mm[:ss[.fraction]] and a zone. No zone means UTC.
std::optional<Instant> parseIso(std::string_view text, IsoNotation* notation = nullptr);

/// Writes more digits than the notation has where the instant needs them, so nothing is ever rounded.
std::string formatIso(Instant instant, const IsoNotation& notation = {});

/// Reads the three forms of RFC 9110.
std::optional<Instant> parseHttpDate(std::string_view text);

}  // namespace epc
