#include "rows/number_text.hpp"

#include <algorithm>

#include "support/json.hpp"
#include "support/text.hpp"

namespace epc::rows {
namespace {

constexpr size_t none = std::string_view::npos;
constexpr std::string_view setting = "Decimal (--decimal)";

bool skip(std::string_view& text, std::string_view prefix) {
    const bool found = text.starts_with(prefix);
    text.remove_prefix(found ? prefix.size() : 0);
    return found;
}

/// Also knows the accountant's (5) and 5-.
std::string_view takeSign(std::string_view& text) {
    if (text.ends_with('-') || (text.ends_with(')') && skip(text, "("))) {
        text.remove_suffix(1);
        return "-";
    }
    return !skip(text, "+") && (skip(text, "-") || skip(text, "\u2212")) ? "-" : "";
}

std::string_view takeDigits(std::string_view& text) {
    const std::string_view digits(text.begin(), std::find_if_not(text.begin(), text.end(), isDigit));
    text.remove_prefix(digits.size());
    return digits;
}

bool couldLeadGroups(std::string_view digits) {
    return !digits.empty() && digits.size() <= 3 && digits.front() != '0' &&
           std::all_of(digits.begin(), digits.end(), isDigit);
}

/// Appends the digits before the decimal mark; false if they are grouped as no country does.
bool appendWholePart(std::string& out, std::string_view text) {
    const std::string_view lead = takeDigits(text);
    if (text.empty()) {
        const size_t first = lead.find_first_not_of('0');
        out += first == none ? "0" : lead.substr(first);
        return true;
    }
    static constexpr std::string_view separators[] = {",", ".", " ", "'", "\u00A0", "\u202F", "\u2009", "\u2019"};
    const auto* separator = std::find_if(std::begin(separators), std::end(separators),
                                         [&](std::string_view each) { return text.starts_with(each); });
    if (separator == std::end(separators) || !couldLeadGroups(lead)) {
        return false;
    }
    out += lead;
    while (skip(text, *separator)) {
        const std::string_view group = takeDigits(text);
        const bool isIndian = group.size() == 2 && *separator == "," && !text.empty();  // 12,34,567
        if (group.size() != 3 && !isIndian) {
            return false;
        }
        out += group;
    }
    return text.empty();
}

}  // namespace

NumberReader::NumberReader(std::string decimal) : decimal_(std::move(decimal)) {
    if (!decimal_.empty() && decimal_ != "." && decimal_ != "," && decimal_ != "either") {
        throw ErrorAt("Decimal", concat(R"(must be ".", "," or "either" (--decimal), not ")", excerpt(decimal_), '"'));
    }
}

void NumberReader::append(std::string& out, std::string_view text) const {
    const size_t start = out.size();
    out += takeSign(text);
    const std::string_view digits(text.begin(), std::find_if(text.begin(), text.end(), isLetter));
    const size_t mark = findDecimalMark(digits);
    const std::string_view whole = digits.substr(0, mark);
    const std::string_view fraction = mark == none ? "" : digits.substr(mark + 1);
    const bool isGroupedWell = appendWholePart(out, whole);
    epc::append(out, fraction.empty() ? "" : ".", fraction, text.substr(digits.size()));
    if (!isGroupedWell || (whole.empty() && fraction.empty()) || !json::isNumber(std::string_view(out).substr(start))) {
        throw Error(decimal_.size() == 1 ? concat("isn't a number with \"", decimal_, "\" as its ", setting)
                                         : "isn't a number");
    }
}

size_t NumberReader::findDecimalMark(std::string_view digits) const {
    if (decimal_.size() == 1) {
        return digits.find(decimal_.front());
    }
    const size_t last = digits.find_last_of(".,");
    if (last == none || digits.find(digits[last]) != last) {
        return none;
    }
    const bool couldGroup = couldLeadGroups(digits.substr(0, last)) && digits.size() - last == 4;
    if (couldGroup && (digits[last] == ',' || !decimal_.empty())) {
        throw Error(concat("can be read two ways, as \"", digits[last],
                           "\" may mark decimals or thousands; name the decimal mark with ", setting));
    }
    return last;
}

void makeWhole(std::string& out, size_t start) {
    const size_t end = out.find_first_of(".eE", start);
    if (end == none) {
        return;
    }
    // A spreadsheet that shows a long ID as 1.23457E+11 has lost digits.
    if (out.find_first_of("eE", end) != none) {
        throw Error("has an exponent, but a whole number must be written out in full");
    }
    if (out.find_first_not_of('0', end + 1) != none) {
        throw Error("isn't a whole number");
    }
    out.resize(end);
}

}  // namespace epc::rows
