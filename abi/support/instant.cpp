#include "support/instant.hpp"

#include <date/date.h>

#include <cmath>
#include <sstream>

#include "support/text.hpp"

namespace epc {
namespace {

constexpr int32_t nanosPerSecond = 1'000'000'000;
constexpr int64_t secondsPerDay = 86'400;

// The date library parses through streams, which is too slow for a timestamp in each of a million records.
class IsoReader {
public:
    explicit IsoReader(std::string_view text) : rest_(text) {}

    std::optional<Instant> read(IsoNotation& notation) {
        const int year = digits(4, 9999);
        const auto month = static_cast<unsigned>(after('-', 12));
        const auto day = static_cast<unsigned>(after('-', 31));
        const date::year_month_day civil{date::year(year), date::month(month), date::day(day)};
        if (!valid_ || !civil.ok()) {
            return std::nullopt;
        }
        Instant instant{date::sys_days(civil).time_since_epoch().count() * secondsPerDay};
        notation = {0, false, 0, "", 0};
        if (!rest_.empty()) {
            notation.separator = rest_.front();
            valid_ = skip('T') || skip('t') || skip(' ');
            readTime(instant, notation);
            readZone(notation);
            instant.seconds -= notation.offsetMinutes * 60;
        }
        return valid_ && rest_.empty() ? std::optional(instant) : std::nullopt;
    }

private:
    void readTime(Instant& instant, IsoNotation& notation) {
        instant.seconds += digits(2, 23) * 3600;
        instant.seconds += after(':', 59) * 60;
        notation.hasSeconds = skip(':');
        instant.seconds += notation.hasSeconds ? digits(2, 60) : 0;
        if (notation.hasSeconds && (skip('.') || skip(','))) {
            int32_t weight = nanosPerSecond;
            do {
                weight /= 10;
                instant.nanos += digits(1, 9) * weight;
                notation.fractionDigits += weight > 0 ? 1 : 0;
            } while (!rest_.empty() && isDigit(rest_.front()));
        }
    }

    void readZone(IsoNotation& notation) {
        notation.zone = rest_;
        if (rest_.empty() || skip('Z') || skip('z')) {
            return;
        }
        const bool west = skip('-');
        valid_ = valid_ && (west || skip('+'));
        int minutes = digits(2, 23) * 60;
        minutes += skip(':') || !rest_.empty() ? digits(2, 59) : 0;
        notation.offsetMinutes = west ? -minutes : minutes;
    }

    bool skip(char expected) {
        const bool found = rest_.starts_with(expected);
        rest_.remove_prefix(found ? 1 : 0);
        return found;
    }

    int digits(int count, int maximum) {
        int value = 0;
        for (; count > 0 && !rest_.empty() && isDigit(rest_.front()); --count, rest_.remove_prefix(1)) {
            value = value * 10 + rest_.front() - '0';
        }
        valid_ = valid_ && count == 0 && value <= maximum;
        return value;
    }

    int after(char separator, int maximum) {
        valid_ = skip(separator) && valid_;
        return digits(2, maximum);
    }

    std::string_view rest_;
    bool valid_ = true;
};

std::string padded(int64_t number, size_t width) {
    const std::string digits = concat(number);
    return std::string(width - std::min(width, digits.size()), '0') + digits;
}

}  // namespace

Instant Instant::now() {
    const int64_t nanos = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
    return {nanos / nanosPerSecond, static_cast<int32_t>(nanos % nanosPerSecond)};
}

Instant Instant::plus(double extraSeconds) const {
    const double whole = std::floor(extraSeconds);
    const int64_t sum = nanos + std::llround((extraSeconds - whole) * nanosPerSecond);
    return {seconds + static_cast<int64_t>(whole) + sum / nanosPerSecond, static_cast<int32_t>(sum % nanosPerSecond)};
}

double Instant::secondsAfter(Instant other) const {
    return static_cast<double>(seconds - other.seconds) + static_cast<double>(nanos - other.nanos) / nanosPerSecond;
}

std::optional<Instant> parseIso(std::string_view text, IsoNotation* notation) {
    IsoNotation unused;
    return IsoReader(text).read(notation != nullptr ? *notation : unused);
}

std::string formatIso(Instant instant, const IsoNotation& notation) {
    const date::sys_seconds local{std::chrono::seconds(instant.seconds + notation.offsetMinutes * 60)};
    const auto midnight = date::floor<date::days>(local);
    const date::year_month_day civil(midnight);
    const int64_t time = (local - midnight).count();
    std::string out = concat(padded(int(civil.year()), 4), '-', padded(unsigned(civil.month()), 2), '-',
                             padded(unsigned(civil.day()), 2));
    if (notation.separator == 0 && time == 0 && instant.nanos == 0) {
        return out;
    }
    append(out, notation.separator == 0 ? 'T' : notation.separator, padded(time / 3600, 2), ':',
           padded(time / 60 % 60, 2));
    if (notation.hasSeconds || time % 60 != 0 || instant.nanos != 0) {
        append(out, ':', padded(time % 60, 2));
    }
    std::string fraction = padded(instant.nanos, 9);
    fraction.resize(std::max(fraction.find_last_not_of('0') + 1, static_cast<size_t>(notation.fractionDigits)));
    append(out, fraction.empty() ? "" : ".", fraction, notation.zone);
    return out;
}

std::optional<Instant> parseHttpDate(std::string_view text) {
    for (const char* format : {"%a, %d %b %Y %T GMT", "%a, %d-%b-%y %T GMT", "%a %b %e %T %Y"}) {
        std::istringstream in{std::string(text)};
        in.imbue(std::locale::classic());
        date::sys_seconds time;
        if (date::from_stream(in, format, time)) {
            return Instant{time.time_since_epoch().count()};
        }
    }
    return std::nullopt;
}

}  // namespace epc
