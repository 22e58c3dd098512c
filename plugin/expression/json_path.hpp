// JSONPath (RFC 9535), and three forms beyond it: $.current-status, $.@STATUS and a bare key.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expression/budget.hpp"
#include "support/json.hpp"

namespace epc::expression {

namespace jsonpath {
struct Query;
struct Condition;
}  // namespace jsonpath

class JsonPath {
public:
    /// `lowerCase` is for a document whose names are all in lower case, so that the path may spell them in any.
    enum class Names { exact, lowerCase };

    /// Throws SyntaxError.
    explicit JsonPath(std::string_view source);
    JsonPath(std::string_view source, Names names, Budget& budget);

    /// Clears `matches`, then fills it. A path without a filter allocates nothing else. Throws Error past a limit.
    void select(const json::Value& root, std::vector<const json::Value*>& matches) const;
    /// As part of a larger evaluation, whose budget it shares.
    void select(const json::Value& root, std::vector<const json::Value*>& matches, Budget& budget) const;

    /// `data` and `items` for `$.data.items`, and nothing for a path that has more than single names.
    std::optional<std::vector<std::string_view>> namesIfOnlyNames() const;

private:
    std::shared_ptr<const jsonpath::Query> query_;
};

/// A logical expression, as in a filter: `$.poll.iteration < $.maxPolls`. Here '@' is the root too.
class JsonPathCondition {
public:
    /// Throws SyntaxError.
    explicit JsonPathCondition(std::string_view source);

    /// Throws Error past a limit.
    bool test(const json::Value& root) const;
    /// The members of the root that it names, sorted and each once.
    std::vector<std::string> rootNames() const;

private:
    std::shared_ptr<const jsonpath::Condition> condition_;
};

}  // namespace epc::expression
