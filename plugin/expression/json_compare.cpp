#include "expression/json_compare.hpp"

#include "expression/numeral.hpp"

namespace epc::expression {
namespace {

/// An array's elements in order, an object's members by name.
std::vector<const json::Value*> sortedChildren(const json::Value& parent) {
    std::vector<const json::Value*> children;
    children.reserve(parent.size);
    for (const json::Value& child : parent) {
        children.push_back(&child);
    }
    if (parent.isObject()) {
        std::stable_sort(children.begin(), children.end(), [](auto* a, auto* b) { return a->key < b->key; });
    }
    return children;
}

bool sameChildren(const json::Value& left, const json::Value& right, Budget& budget) {
    constexpr size_t stepsPerChild = 16;
    budget.spend(stepsPerChild * left.size);
    const auto ours = sortedChildren(left);
    const auto theirs = sortedChildren(right);
    return std::equal(ours.begin(), ours.end(), theirs.begin(), [&](auto* a, auto* b) {
        budget.spend(a->key.size());
        return a->key == b->key && std::is_eq(compareJson(*a, *b, budget));
    });
}

}  // namespace

std::partial_ordering compareJson(const json::Value& left, const json::Value& right, Budget& budget) {
    if (left.type != right.type || left.size != right.size) {
        return std::partial_ordering::unordered;
    }
    if (left.isNumber() || left.isString()) {
        budget.spend(left.raw.size() + right.raw.size());
        std::string leftScratch;
        std::string rightScratch;
        return left.isNumber() ? compareNumbers(left.raw, right.raw)
                               : left.text(leftScratch) <=> right.text(rightScratch);
    }
    const bool same = left.isBoolean() ? left.raw == right.raw : sameChildren(left, right, budget);
    return same ? std::partial_ordering::equivalent : std::partial_ordering::unordered;
}

size_t countCharacters(std::string_view utf8) {
    return utf8.size() - static_cast<size_t>(std::count_if(utf8.begin(), utf8.end(), isUtf8Continuation));
}

}  // namespace epc::expression
