#include "flow/new_data/timestamp.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace epc::flow {
namespace {

constexpr uint64_t firstInMilliseconds = 100'000'000'000;
constexpr uint64_t millisecondsToYear10000 = 253'402'300'800'000;

}  // namespace

std::optional<Instant> Notation::read(std::string_view text) {
    const size_t point = std::min(text.find('.'), text.size());
    const auto whole = toNumber<uint64_t>(text.substr(0, point));
    if (!whole) {
        kind = Kind::iso;
        const auto instant = parseIso(text, &iso);
        return instant && instant->hasFourDigitYear() ? instant : std::nullopt;
    }
    kind = *whole >= firstInMilliseconds ? Kind::epochMilliseconds : Kind::epochSeconds;
    const bool inMilliseconds = kind == Kind::epochMilliseconds;
    const std::string_view fraction = text.substr(std::min(point + 1, text.size()));
    if (*whole >= millisecondsToYear10000 || !std::all_of(fraction.begin(), fraction.end(), isDigit)) {
        return std::nullopt;
    }
    std::string digits(fraction);
    digits.resize(inMilliseconds ? 6 : 9, '0');
    const auto nanos =
        static_cast<int32_t>(inMilliseconds ? *whole % 1000 * 1'000'000 : 0) + *toNumber<int32_t>(digits);
    return Instant{static_cast<int64_t>(inMilliseconds ? *whole / 1000 : *whole), nanos};
}

std::string Notation::write(Instant instant) const {
    if (kind == Kind::iso) {
        return formatIso(instant, iso);
    }
    const bool inMilliseconds = kind == Kind::epochMilliseconds;
    const int32_t unit = inMilliseconds ? 1'000'000 : 1'000'000'000;
    // The leading 1 keeps the fraction's zeros.
    std::string fraction = concat(unit + instant.nanos % unit).substr(1);
    fraction.resize(fraction.find_last_not_of('0') + 1);
    return concat(inMilliseconds ? instant.seconds * 1000 + instant.nanos / unit : instant.seconds,
                  fraction.empty() ? "" : ".", fraction);
}

}  // namespace epc::flow
