#include "expression/arithmetic.hpp"

#include <boost/multiprecision/cpp_int.hpp>

#include "expression/numeral.hpp"

namespace epc::expression {
namespace {

using Integer = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;

constexpr int64_t maxDigits = 1000;
constexpr int64_t quotientDigits = 38;

void checkDigits(int64_t digits) {
    if (digits > maxDigits) {
        throw Error(concat("a number in arithmetic is longer than the limit of ", maxDigits, " digits"));
    }
}

Integer powerOfTen(int64_t exponent) {
    return pow(Integer(10), static_cast<unsigned>(exponent));
}

int64_t digitsOf(const Integer& number) {
    return std::ssize(abs(number).str());
}

/// `units` divided by ten to the power of `scale`, which is never negative.
struct Decimal {
    Integer units;
    int64_t scale = 0;

    void raiseScale(int64_t least) {
        if (scale < least) {
            units *= powerOfTen(least - scale);
            scale = least;
        }
    }
};

Decimal read(std::string_view text) {
    const Numeral numeral(text);
    const std::string digits = concat(numeral.whole, numeral.fraction);
    const int64_t scale = std::ssize(numeral.fraction) - numeral.exponent;
    checkDigits(std::max({std::ssize(digits), std::ssize(digits) - scale, scale}));
    // Boost reads a leading zero as octal.
    const Integer units(digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1)));
    Decimal decimal{numeral.negative ? -units : units, scale};
    decimal.raiseScale(0);
    return decimal;
}

std::string write(const Decimal& decimal) {
    std::string digits = abs(decimal.units).str();
    checkDigits(std::max(std::ssize(digits), decimal.scale));
    if (const auto scale = static_cast<size_t>(decimal.scale); scale > 0) {
        digits.insert(0, scale + 1 - std::min(scale + 1, digits.size()), '0');
        digits.insert(digits.size() - scale, ".");
    }
    return concat(decimal.units < 0 ? "-" : "", digits);
}

Decimal divide(const Integer& dividend, const Integer& divisor) {
    // A quotient that ends at all does so within four places for each digit of the divisor.
    Decimal quotient{0, quotientDigits + 4 * digitsOf(divisor)};
    Integer remainder;
    divide_qr(dividend * powerOfTen(quotient.scale), divisor, quotient.units, remainder);
    if (remainder != 0) {
        const int64_t dropped = std::min(digitsOf(quotient.units) - quotientDigits, quotient.scale);
        const Integer unit = powerOfTen(dropped);
        quotient = {(quotient.units + quotient.units.sign() * unit / 2) / unit, quotient.scale - dropped};
    }
    const std::string digits = quotient.units.str();
    const auto zeros = static_cast<int64_t>(digits.size() - (digits.find_last_not_of('0') + 1));
    const int64_t spare = quotient.units == 0 ? quotient.scale : std::min(zeros, quotient.scale);
    return {quotient.units / powerOfTen(spare), quotient.scale - spare};
}

Decimal apply(Decimal left, char operation, Decimal right) {
    if (operation == '*') {
        return {left.units * right.units, left.scale + right.scale};
    }
    left.raiseScale(right.scale);
    right.raiseScale(left.scale);
    if (operation == '+' || operation == '-') {
        return {operation == '+' ? left.units + right.units : left.units - right.units, left.scale};
    }
    if (right.units == 0) {
        throw Error("there is a division by zero");
    }
    return operation == '%' ? Decimal{left.units % right.units, left.scale} : divide(left.units, right.units);
}

std::optional<int64_t> applyToSmall(int64_t left, char operation, int64_t right) {
    switch (operation) {
        case '+':
            return left + right;
        case '-':
            return left - right;
        case '*':
            return left * right;
        case '%':
            return right != 0 ? std::optional(left % right) : std::nullopt;
        default:
            return right != 0 && left % right == 0 ? std::optional(left / right) : std::nullopt;
    }
}

}  // namespace

std::string calculate(std::string_view left, char operation, std::string_view right, Budget& budget) {
    const auto smallLeft = toNumber<int32_t>(left);
    const auto smallRight = toNumber<int32_t>(right);
    if (const auto result = smallLeft && smallRight ? applyToSmall(*smallLeft, operation, *smallRight) : std::nullopt) {
        return concat(*result);
    }
    Decimal a = read(left);
    Decimal b = read(right);
    constexpr size_t stepsPerWord = 1000;
    const size_t words = a.units.backend().size() + b.units.backend().size();
    budget.spend(stepsPerWord * (words + static_cast<size_t>(a.scale + b.scale) / 16));
    return write(apply(std::move(a), operation, std::move(b)));
}

}  // namespace epc::expression
