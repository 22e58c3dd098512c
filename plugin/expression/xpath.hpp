#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "expression/budget.hpp"

namespace pugi {
class xml_document;
}

namespace epc::expression {

class XmlDocument {
public:
    /// Throws SyntaxError unless the text is well-formed and has no DOCTYPE.
    XmlDocument(std::string_view utf8, Budget& budget);

    const pugi::xml_document& tree() const { return *tree_; }
    size_t bytes() const { return bytes_; }

private:
    std::shared_ptr<pugi::xml_document> tree_;
    size_t bytes_;
};

/// XPath 1.0. A name without a prefix matches in any namespace; a prefix matches as the document spells it.
class XPath {
public:
    /// Throws SyntaxError.
    explicit XPath(std::string_view source);

    /// A string, or the text of each node that matches.
    using Texts = std::vector<std::string>;
    /// Throws Error, before it starts, if it could take more than the budget has left.
    std::variant<Texts, double, bool> evaluate(const XmlDocument& document, Budget& budget) const;

private:
    struct Compiled;
    std::shared_ptr<const Compiled> compiled_;
};

}  // namespace epc::expression
