#include "rows/date_text.hpp"

// g++ 12 wrongly finds the seconds in date::from_stream uninitialised.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <date/date.h>
#pragma GCC diagnostic pop

#include <algorithm>

#include "support/error.hpp"
#include "support/instant.hpp"
#include "support/text.hpp"

namespace epc::rows {
namespace {

constexpr std::string_view setting = "DateFormat (--date-format)";

void appendTwoDigits(std::string& out, unsigned number) {
    append(out, number < 10 ? "0" : "", number);
}

std::string isoDate(int year, unsigned month, unsigned day) {
    std::string out = concat(year, '-');
    appendTwoDigits(out, month);
    appendTwoDigits(out += '-', day);
    return out;
}

/// The place, from 1, of the name that starts with `word`; 0 if there is none.
unsigned placeAmong(std::initializer_list<std::string_view> names, std::string_view word) {
    const auto* found = std::find_if(names.begin(), names.end(), [&](std::string_view name) {
        return word.size() >= 3 && equalsIgnoringCase(name.substr(0, word.size()), word);
    });
    return found == names.end() ? 0 : static_cast<unsigned>(found - names.begin()) + 1;
}

unsigned monthNamed(std::string_view word) {
    return placeAmong({"january", "february", "march", "april", "may", "june", "july", "august", "september", "october",
                       "november", "december"},
                      word);
}

bool isWeekday(std::string_view word) {
    return placeAmong({"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}, word) != 0;
}

/// Rearranges a typed date or time into ISO 8601. Nonsense gives text that parseIso() refuses.
class TypedText {
public:
    explicit TypedText(std::string_view text) : rest_(text) {}

    std::string date() {
        std::string_view first = field();
        first = isWeekday(first) ? field() : first;
        if (first.size() == 8 && (first.starts_with("19") || first.starts_with("20"))) {
            return concat(first.substr(0, 4), '-', first.substr(4, 2), '-', first.substr(6));
        }
        const bool isDotted = rest_.starts_with('.');
        const std::string_view second = field();
        const std::string_view third = field();
        if (first.size() == 4 && isDigit(first.front())) {
            return dateOf(first, second, third);
        }
        if (monthNamed(first) != 0) {
            return dateOf(third, first, second);
        }
        if (isDotted || monthNamed(second) != 0 || number(first) > 12 || number(first) == number(second)) {
            return dateOf(third, second, first);
        }
        std::string monthFirst = dateOf(third, first, second);
        if (number(second) <= 12 && parseIso(monthFirst)) {
            throw Error(concat("can be read two ways, day first or month first; say which with ", setting,
                               ", such as %d/%m/%Y or %m/%d/%Y"));
        }
        return monthFirst;
    }

    /// All that is left, as "T17:00:00" and a zone; nothing if nothing is left.
    std::string time() {
        skipAny(" ,.");
        if (rest_.empty()) {
            return {};
        }
        skipAny("T");
        const std::string_view hourDigits = takeWhile(isDigit);
        const std::string_view tail = takeWhile([](char c) { return isDigit(c) || c == ':' || c == '.'; });
        skipAny(" ");
        unsigned hour = number(hourDigits);
        const bool isMorning = skipWord("am") || skipWord("a.m.");
        if (isMorning || skipWord("pm") || skipWord("p.m.")) {
            hour = hour > 12 ? invalid : hour % 12 + (isMorning ? 0 : 12);
        } else if (tail.empty()) {
            hour = invalid;
        }
        std::string out = "T";
        appendTwoDigits(out, hour);
        append(out, tail, tail.empty() ? ":00" : "", tail.size() <= 3 ? ":00" : "");
        skipAny(" ");
        const bool isUtc = skipWord("utc") || skipWord("gmt");
        return concat(out, isUtc && rest_.empty() ? "Z" : rest_);
    }

private:
    static constexpr unsigned invalid = 99;

    static unsigned number(std::string_view digits) {
        return digits.size() <= 2 ? toNumber<unsigned>(digits).value_or(invalid) : invalid;
    }

    static std::string dateOf(std::string_view year, std::string_view month, std::string_view day) {
        const unsigned named = monthNamed(month);
        return isoDate(toNumber<int>(year).value_or(0), named != 0 ? named : number(month), number(day));
    }

    template <class Matches>
    std::string_view takeWhile(Matches matches) {
        const std::string_view taken(rest_.begin(), std::find_if_not(rest_.begin(), rest_.end(), matches));
        rest_.remove_prefix(taken.size());
        return taken;
    }

    void skipAny(std::string_view characters) {
        // Newer locale data puts a no-break space before AM and PM.
        while (!takeWhile([&](char c) { return characters.find(c) != std::string_view::npos; }).empty() ||
               skipWord("\u202F") || skipWord("\u00A0")) {
        }
    }

    bool skipWord(std::string_view word) {
        const bool found = equalsIgnoringCase(rest_.substr(0, word.size()), word);
        rest_.remove_prefix(found ? word.size() : 0);
        return found;
    }

    /// The next number or word.
    std::string_view field() {
        skipAny(" ,./-");
        const std::string_view digits = takeWhile(isDigit);
        if (digits.empty()) {
            return takeWhile(isLetter);
        }
        for (const std::string_view ordinal : {"st", "nd", "rd", "th"}) {
            skipWord(ordinal);
        }
        return digits;
    }

    std::string_view rest_;
};

using Fields = date::fields<std::chrono::nanoseconds>;

}  // namespace

DateReader::DateReader(std::string format) : format_(std::move(format)) {
    if (format_.empty()) {
        return;
    }
    for (size_t at = 0; (at = format_.find('%', at)) != std::string::npos; at += 2) {
        // The date library lacks the flag in %-d, and reads unpadded numbers anyway.
        if (format_[at + 1] == '-') {
            format_.erase(at + 1, 1);
        }
        // A width lets its numbers overflow.
        if (isDigit(format_[at + 1])) {
            throw ErrorAt("DateFormat", concat('"', excerpt(format_), "\" can't give a field a width (--date-format)"));
        }
    }
    stream_.imbue(std::locale::classic());
    std::ostringstream example;
    example.imbue(std::locale::classic());
    date::to_stream(example, format_.c_str(), date::sys_seconds(date::sys_days(date::year(2026) / 12 / 31)));
    if (!readByFormat(example.str())) {
        throw ErrorAt("DateFormat", concat('"', excerpt(format_), "\" must give a year, month and day in strptime's ",
                                           "notation, such as %d/%m/%Y (--date-format)"));
    }
}

void DateReader::append(std::string& out, std::string_view text) {
    const std::optional<Instant> asIso = parseIso(text);
    std::optional<std::string> iso = format_.empty() ? std::nullopt : readByFormat(text);
    if (asIso && (!iso || parseIso(*iso) == asIso)) {
        constexpr size_t dateLength = 10;
        out += text.substr(0, dateLength);
        if (text.size() > dateLength) {
            epc::append(out, 'T', text.substr(dateLength + 1));
        }
        return;
    }
    if (!format_.empty() && !iso) {
        throw Error(concat("isn't a date in the ", setting, " \"", excerpt(format_), '"'));
    }
    if (!iso) {
        TypedText typed(text);
        iso = typed.date();
        *iso += typed.time();
        if (!parseIso(*iso)) {
            throw Error(concat("isn't a date in a known form; write it as 2026-12-31, or give its ", setting));
        }
    }
    out += *iso;
}

std::optional<std::string> DateReader::readByFormat(std::string_view text) {
    stream_.clear();
    stream_.str(std::string(text));
    Fields fields;
    constexpr auto noOffset = std::chrono::minutes::min();
    std::chrono::minutes offset = noOffset;
    std::string zoneName;
    if (!date::from_stream(stream_, format_.c_str(), fields, &zoneName, &offset) || !fields.ymd.ok()) {
        return std::nullopt;
    }
    const std::string_view rest = stream_.eof() ? "" : text.substr(static_cast<size_t>(stream_.tellg()));
    std::string iso = isoDate(int(fields.ymd.year()), unsigned(fields.ymd.month()), unsigned(fields.ymd.day()));
    if (!fields.has_tod) {
        // One format then serves a file's dates and its timestamps.
        iso += rest.empty() || !isDigit(rest.front()) ? TypedText(rest).time() : "?";
    } else if (rest.empty() && fields.tod.in_conventional_range()) {
        const Instant time{std::chrono::floor<std::chrono::seconds>(fields.tod.to_duration()).count(),
                           static_cast<int32_t>(fields.tod.subseconds().count())};
        const std::string stamp = formatIso(time, {.zone = ""});
        iso += stamp.substr(stamp.find('T'));
        if (offset != noOffset) {
            iso += date::format(std::locale::classic(), offset.count() < 0 ? "-%R" : "+%R", std::chrono::abs(offset));
        } else {
            iso += zoneName == "UTC" || zoneName == "GMT" ? "Z" : zoneName;
        }
    } else {
        return std::nullopt;
    }
    return parseIso(iso) ? std::optional(iso) : std::nullopt;
}

}  // namespace epc::rows
