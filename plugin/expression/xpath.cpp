#include "expression/xpath.hpp"

#include <pugixml.hpp>

#include "expression/xpath_syntax.hpp"
#include "template/xml_check.hpp"

namespace epc::expression {
namespace {

pugi::xpath_query compile(const std::string& source) try {
    return pugi::xpath_query(source.c_str());
} catch (const pugi::xpath_exception& error) {
    throw SyntaxError(static_cast<size_t>(error.result().offset), error.what());
}

}  // namespace

XmlDocument::XmlDocument(std::string_view utf8, Budget& budget)
    : tree_(std::make_shared<pugi::xml_document>()), bytes_(utf8.size()) {
    budget.spend(2 * bytes_);
    // pugixml alone would accept much that isn't XML.
    templates::checkXml(utf8, json::defaultMaxDepth);
    constexpr unsigned options = pugi::parse_default | pugi::parse_ws_pcdata | pugi::parse_comments | pugi::parse_pi;
    if (const auto result = tree_->load_buffer(utf8.data(), utf8.size(), options, pugi::encoding_utf8); !result) {
        throw SyntaxError(static_cast<size_t>(result.offset), result.description());
    }
}

struct XPath::Compiled {
    xpath::Term term;
    pugi::xpath_query query;
};

XPath::XPath(std::string_view source) {
    constexpr size_t maxBytes = 4096;
    if (source.size() > maxBytes) {
        throw SyntaxError(0, concat("the path is longer than the limit of ", maxBytes, " bytes"));
    }
    if (const size_t at = source.find('\0'); at != std::string_view::npos) {
        throw SyntaxError(at, "XML can't hold U+0000");
    }
    // The source is compiled first as it is written, so that an error's offset is the user's.
    compile(std::string(source));
    xpath::Parsed parsed = xpath::parse(source);
    compiled_ = std::make_shared<Compiled>(Compiled{std::move(parsed.term), compile(parsed.rewritten)});
}

std::variant<XPath::Texts, double, bool> XPath::evaluate(const XmlDocument& document, Budget& budget) const {
    const pugi::xml_document& tree = document.tree();
    constexpr double pastAnyLimit = 1e18;
    budget.spend(document.bytes() / 2);
    budget.spend(static_cast<uint64_t>(std::min(pastAnyLimit, xpath::worstCost(compiled_->term, tree))));
    const pugi::xpath_query& query = compiled_->query;
    switch (query.return_type()) {
        case pugi::xpath_type_boolean:
            return query.evaluate_boolean(tree);
        case pugi::xpath_type_number:
            return query.evaluate_number(tree);
        case pugi::xpath_type_string:
            return Texts{query.evaluate_string(tree)};
        default:
            break;
    }
    static const pugi::xpath_query textOfNode(".");
    pugi::xpath_node_set nodes = query.evaluate_node_set(tree);
    nodes.sort();
    Texts texts;
    for (const pugi::xpath_node& node : nodes) {
        budget.spend(texts.emplace_back(textOfNode.evaluate_string(node)).size());
    }
    return texts;
}

}  // namespace epc::expression
