#include "expression/json_path.hpp"

#include <map>
#include <set>

#include "expression/json_compare.hpp"
#include "expression/json_path_syntax.hpp"

namespace epc::expression {
namespace jsonpath {
namespace {

using Kind = Term::Kind;
using Nodes = std::vector<const json::Value*>;

constexpr size_t stepsPerVisit = 4;
constexpr size_t stepsPerMatch = 16;

/// Holds the result of length() or count().
class Count {
public:
    const json::Value* set(size_t count) {
        digits_ = concat(count);
        value_ = {.raw = digits_, .type = json::Type::number};
        return &value_;
    }

private:
    std::string digits_;
    json::Value value_;
};

class Evaluation {
public:
    Evaluation(const json::Value& root, Budget& budget) : root_(root), budget_(budget) {}

    void select(const Query& query, const json::Value& start, Nodes& nodes) {
        nodes.clear();
        if (query.singular) {
            if (const json::Value* node = follow(query, start)) {
                nodes.push_back(node);
            }
            return;
        }
        nodes.push_back(&start);
        for (auto segment = query.segments.begin(); segment != query.segments.end() && !nodes.empty(); ++segment) {
            // A segment's matches go behind its inputs, so one vector does for both.
            const auto inputs = std::ssize(nodes);
            for (ptrdiff_t i = 0; i < inputs; ++i) {
                apply(*segment, *nodes.begin()[i], nodes);
            }
            nodes.erase(nodes.begin(), nodes.begin() + inputs);
        }
    }

    bool test(const Term& term, const json::Value& current) {
        budget_.spend(stepsPerVisit);
        const auto holds = [&](const Term& operand) { return test(operand, current); };
        switch (term.kind) {
            case Kind::any:
                return std::any_of(term.operands.begin(), term.operands.end(), holds);
            case Kind::all:
                return std::all_of(term.operands.begin(), term.operands.end(), holds);
            case Kind::negation:
                return !holds(term.operands.front());
            case Kind::comparison:
                return term.comparator->holds(compare(term, current));
            case Kind::query:
                return summarize(term.query, current).count > 0;
            default:
                return matchesPattern(term, current);
        }
    }

private:
    /// All that a filter can learn from a query.
    struct Summary {
        size_t count = 0;
        const json::Value* only = nullptr;
    };

    const json::Value* follow(const Query& query, const json::Value& start) {
        const json::Value* node = &start;
        for (auto segment = query.segments.begin(); segment != query.segments.end() && node != nullptr; ++segment) {
            node = child(segment->selectors.front(), *node);
        }
        return node;
    }

    /// By name or index.
    const json::Value* child(const Selector& selector, const json::Value& parent) {
        if (const auto* name = std::get_if<std::string>(&selector)) {
            budget_.spend(parent.isObject() ? parent.size * (1 + name->size() / 64) : 0);
            return parent.find(*name);
        }
        const int64_t index = std::get<int64_t>(selector);
        const int64_t position = index < 0 ? index + parent.size : index;
        if (position < 0 || position >= parent.size) {
            return nullptr;
        }
        budget_.spend(static_cast<size_t>(position) + 1);
        return parent.element(static_cast<size_t>(position));
    }

    void apply(const Segment& segment, const json::Value& input, Nodes& out) {
        const json::Value* end = &input + (segment.descends ? input.span : 1);
        for (const json::Value* node = &input; node != end; ++node) {
            budget_.spend(stepsPerVisit);
            for (size_t i = 0; node->size > 0 && i < segment.selectors.size(); ++i) {
                apply(segment.selectors[i], *node, out);
            }
        }
    }

    void apply(const Selector& selector, const json::Value& parent, Nodes& out) {
        budget_.spend(stepsPerVisit);
        const auto* filter = std::get_if<Filter>(&selector);
        if (filter != nullptr || std::holds_alternative<Wildcard>(selector)) {
            for (const json::Value& node : parent) {
                if (filter == nullptr || test(**filter, node)) {
                    add(node, out);
                }
            }
        } else if (const auto* slice = std::get_if<Slice>(&selector)) {
            if (parent.isArray() && slice->step != 0) {
                applySlice(*slice, parent, out);
            }
        } else if (const json::Value* node = child(selector, parent)) {
            add(*node, out);
        }
    }

    // Elements can only be walked forwards, so a backward slice is gathered and then reversed.
    void applySlice(const Slice& slice, const json::Value& array, Nodes& out) {
        budget_.spend(array.size);
        const int64_t size = array.size;
        const bool backward = slice.step < 0;
        const int64_t lowest = backward ? -1 : 0;
        const int64_t highest = lowest + size;
        const auto bound = [&](std::optional<int64_t> index, int64_t otherwise) {
            return index ? std::clamp(*index < 0 ? *index + size : *index, lowest, highest) : otherwise;
        };
        const int64_t start = bound(slice.start, backward ? highest : lowest);
        const int64_t end = bound(slice.end, backward ? lowest : highest);
        const auto before = std::ssize(out);
        int64_t index = 0;
        for (const json::Value& element : array) {
            const bool inside = backward ? end < index && index <= start : start <= index && index < end;
            if (inside && (index - start) % slice.step == 0) {
                add(element, out);
            }
            ++index;
        }
        if (backward) {
            std::reverse(out.begin() + before, out.end());
        }
    }

    void add(const json::Value& node, Nodes& out) {
        budget_.spend(stepsPerMatch);
        out.push_back(&node);
    }

    // A query from the root gives the same for each element, so a filter runs it once.
    Summary summarize(const Query& query, const json::Value& current) {
        if (query.relative) {
            return summarizeFrom(query, current);
        }
        const auto [entry, isNew] = absolute_.try_emplace(&query);
        if (isNew) {
            entry->second = summarizeFrom(query, root_);
        }
        return entry->second;
    }

    Summary summarizeFrom(const Query& query, const json::Value& start) {
        if (query.singular) {
            const json::Value* node = follow(query, start);
            return {node != nullptr ? 1U : 0U, node};
        }
        Nodes nodes;
        select(query, start, nodes);
        return {nodes.size(), nodes.size() == 1 ? nodes.front() : nullptr};
    }

    /// Null is the RFC's "Nothing".
    const json::Value* valueOf(const Term& term, const json::Value& current, Count& count) {
        budget_.spend(1);
        switch (term.kind) {
            case Kind::literal:
                return &term.literal->root();
            case Kind::query:
                return summarize(term.query, current).only;
            case Kind::value:
                return summarize(term.operands.front().query, current).only;
            case Kind::count:
                return count.set(summarize(term.operands.front().query, current).count);
            default:
                return lengthOf(valueOf(term.operands.front(), current, count), count);
        }
    }

    const json::Value* lengthOf(const json::Value* value, Count& count) {
        if (value != nullptr && value->isString()) {
            std::string scratch;
            return count.set(countCharacters(textOf(*value, scratch)));
        }
        return value != nullptr && (value->isArray() || value->isObject()) ? count.set(value->size) : nullptr;
    }

    std::string_view textOf(const json::Value& string, std::string& scratch) {
        budget_.spend(string.raw.size());
        return string.text(scratch);
    }

    std::partial_ordering compare(const Term& comparison, const json::Value& current) {
        Count counts[2];
        const json::Value* left = valueOf(comparison.operands[0], current, counts[0]);
        const json::Value* right = valueOf(comparison.operands[1], current, counts[1]);
        if (left == right) {
            return std::partial_ordering::equivalent;
        }
        return left == nullptr || right == nullptr ? std::partial_ordering::unordered
                                                   : compareJson(*left, *right, budget_);
    }

    bool matchesPattern(const Term& call, const json::Value& current) {
        Count unused;
        const json::Value* text = valueOf(call.operands[0], current, unused);
        const json::Value* pattern = valueOf(call.operands[1], current, unused);
        if (text == nullptr || pattern == nullptr || !text->isString() || !pattern->isString()) {
            return false;
        }
        std::string scratch;
        if (!call.regex && pattern != lastPattern_) {
            lastRegex_ = Regex::fromIRegexp(textOf(*pattern, scratch), budget_);
            lastPattern_ = pattern;
        }
        const auto extent = call.kind == Kind::match ? Regex::Extent::whole : Regex::Extent::anywhere;
        return (call.regex ? *call.regex : *lastRegex_).matches(textOf(*text, scratch), extent, budget_);
    }

    const json::Value& root_;
    Budget& budget_;
    std::map<const Query*, Summary> absolute_;
    const json::Value* lastPattern_ = nullptr;
    std::optional<Regex> lastRegex_;
};

}  // namespace
}  // namespace jsonpath

JsonPath::JsonPath(std::string_view source) {
    Budget budget;
    *this = JsonPath(source, Names::exact, budget);
}

JsonPath::JsonPath(std::string_view source, Names names, Budget& budget)
    : query_(std::make_shared<jsonpath::Query>(jsonpath::parseQuery(source, names, budget))) {}

void JsonPath::select(const json::Value& root, std::vector<const json::Value*>& matches) const {
    Budget budget;
    budget.cover(root.raw.size());
    select(root, matches, budget);
}

void JsonPath::select(const json::Value& root, std::vector<const json::Value*>& matches, Budget& budget) const {
    jsonpath::Evaluation(root, budget).select(*query_, root, matches);
}

std::optional<std::vector<std::string_view>> JsonPath::namesIfOnlyNames() const {
    std::vector<std::string_view> names;
    for (const auto& segment : query_->segments) {
        const auto* name = std::get_if<std::string>(segment.selectors.data());
        if (name == nullptr || !query_->singular) {
            return std::nullopt;
        }
        names.emplace_back(*name);
    }
    return names;
}

JsonPathCondition::JsonPathCondition(std::string_view source)
    : condition_(std::make_shared<jsonpath::Condition>(jsonpath::parseCondition(source))) {}

bool JsonPathCondition::test(const json::Value& root) const {
    Budget budget;
    budget.cover(root.raw.size());
    return jsonpath::Evaluation(root, budget).test(condition_->term, root);
}

std::vector<std::string> JsonPathCondition::rootNames() const {
    const std::set<std::string> names(condition_->rootNames.begin(), condition_->rootNames.end());
    return {names.begin(), names.end()};
}

}  // namespace epc::expression
