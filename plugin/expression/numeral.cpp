#include "expression/numeral.hpp"

#include <algorithm>

#include "support/json.hpp"
#include "support/text.hpp"

namespace epc::expression {
namespace {

std::string_view takeDigits(std::string_view& text) {
    const std::string_view digits(text.begin(), std::find_if_not(text.begin(), text.end(), isDigit));
    text.remove_prefix(digits.size());
    return digits;
}

/// Whether the sign, if there is one, is a minus.
bool takeSign(std::string_view& text) {
    const bool minus = text.starts_with('-');
    text.remove_prefix(minus || text.starts_with('+') ? 1 : 0);
    return minus;
}

std::string_view withoutLeadingZeros(std::string_view digits) {
    return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

/// A number as 0.DIGITS times a power of ten, where the first digit isn't zero.
class Scientific {
public:
    explicit Scientific(const Numeral& numeral)
        : head_(withoutLeadingZeros(numeral.whole)),
          tail_(head_.empty() ? withoutLeadingZeros(numeral.fraction) : numeral.fraction),
          power_(numeral.exponent + static_cast<int64_t>(length()) - std::ssize(numeral.fraction)),
          sign_(numeral.negative ? -1 : 1) {}

    std::strong_ordering compare(const Scientific& other) const {
        if (sign() != other.sign() || sign() == 0) {
            return sign() <=> other.sign();
        }
        return sign() > 0 ? compareMagnitude(other) : other.compareMagnitude(*this);
    }

private:
    std::strong_ordering compareMagnitude(const Scientific& other) const {
        std::strong_ordering order = power_ <=> other.power_;
        for (size_t i = 0; std::is_eq(order) && i < std::max(length(), other.length()); ++i) {
            order = digit(i) <=> other.digit(i);
        }
        return order;
    }

    int sign() const { return length() == 0 ? 0 : sign_; }
    size_t length() const { return head_.size() + tail_.size(); }
    char digit(size_t i) const { return i < head_.size() ? head_[i] : i < length() ? tail_[i - head_.size()] : '0'; }

    std::string_view head_;
    std::string_view tail_;
    int64_t power_;
    int sign_;
};

}  // namespace

Numeral::Numeral(std::string_view number) {
    negative = takeSign(number);
    whole = takeDigits(number);
    if (number.starts_with('.')) {
        number.remove_prefix(1);
        fraction = takeDigits(number);
    }
    if (number.empty()) {
        return;
    }
    number.remove_prefix(1);
    const bool tiny = takeSign(number);
    constexpr size_t maxExponentDigits = 18;
    if (withoutLeadingZeros(number).size() > maxExponentDigits) {
        throw Error(concat("a number's exponent is longer than the limit of ", maxExponentDigits, " digits"));
    }
    exponent = *toNumber<int64_t>(number) * (tiny ? -1 : 1);
}

std::strong_ordering compareNumbers(std::string_view left, std::string_view right) {
    return Scientific(Numeral(left)).compare(Scientific(Numeral(right)));
}

std::optional<std::string> numberIn(std::string_view text) {
    text = trim(text);
    std::string number = takeSign(text) ? "-" : "";
    const std::string_view whole = takeDigits(text);
    if (whole.empty() && !text.starts_with('.')) {
        return std::nullopt;
    }
    const std::string_view significant = withoutLeadingZeros(whole);
    append(number, significant.empty() ? "0" : significant, text);
    return json::isNumber(number) ? std::optional(std::move(number)) : std::nullopt;
}

}  // namespace epc::expression
