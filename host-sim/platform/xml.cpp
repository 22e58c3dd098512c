#include "platform/xml.hpp"

#include <Poco/SAX/Attributes.h>
#include <Poco/SAX/DefaultHandler.h>
#include <Poco/SAX/LexicalHandler.h>
#include <Poco/SAX/SAXException.h>
#include <Poco/SAX/SAXParser.h>

#include <algorithm>
#include <utility>

namespace epc::sim::platform {
namespace {

using Poco::XML::XMLString;

constexpr size_t maxDepth = 16;

class TreeBuilder : public Poco::XML::DefaultHandler, public Poco::XML::LexicalHandler {
public:
    XmlElement takeRoot() { return std::move(open_.front().children.at(0)); }

    void startElement(const XMLString& /*uri*/, const XMLString& localName, const XMLString& /*qualifiedName*/,
                      const Poco::XML::Attributes& attributes) override {
        if (open_.size() > maxDepth) {
            throw Refusal(400, concat("the XML is nested deeper than the limit of ", maxDepth));
        }
        open_.push_back({localName});
        for (int index = 0; index < attributes.getLength(); ++index) {
            open_.back().attributes[attributes.getLocalName(index)] = attributes.getValue(index);
        }
    }

    void endElement(const XMLString& /*uri*/, const XMLString& /*localName*/, const XMLString& /*name*/) override {
        XmlElement closed = std::move(open_.back());
        open_.pop_back();
        open_.back().children.push_back(std::move(closed));
    }

    void characters(const char* text, int start, int length) override {
        open_.back().text.append(text + start, static_cast<size_t>(length));
    }

    void startDTD(const XMLString& /*name*/, const XMLString& /*publicId*/, const XMLString& /*systemId*/) override {
        throw Refusal(400, "the XML has a DOCTYPE, which isn't allowed");
    }
    void endDTD() override {}
    void startEntity(const XMLString& /*name*/) override {}
    void endEntity(const XMLString& /*name*/) override {}
    void startCDATA() override {}
    void endCDATA() override {}
    void comment(const char* /*text*/, int /*start*/, int /*length*/) override {}

private:
    /// The first stands for the document.
    std::vector<XmlElement> open_ = std::vector<XmlElement>(1);
};

}  // namespace

void XmlElement::allowOnly(const std::vector<std::string_view>& names) const {
    for (const XmlElement& child : children) {
        if (std::find(names.begin(), names.end(), child.name) == names.end()) {
            throw Refusal(400, concat('<', name, "> has an unknown element <", excerpt(child.name), '>',
                                      suggestion(child.name, names)));
        }
    }
}

const XmlElement* XmlElement::find(std::string_view childName) const {
    const XmlElement* found = nullptr;
    for (const XmlElement& child : children) {
        if (child.name == childName && std::exchange(found, &child) != nullptr) {
            throw Refusal(400, concat('<', name, "> has <", childName, "> twice"));
        }
    }
    return found;
}

const XmlElement& XmlElement::require(std::string_view childName) const {
    const XmlElement* child = find(childName);
    if (child == nullptr) {
        throw Refusal(400, concat('<', name, "> needs <", childName, '>'));
    }
    return *child;
}

XmlElement parseXml(std::string_view text) {
    TreeBuilder builder;
    Poco::XML::SAXParser parser;
    parser.setContentHandler(&builder);
    parser.setProperty(Poco::XML::XMLReader::PROPERTY_LEXICAL_HANDLER,
                       static_cast<Poco::XML::LexicalHandler*>(&builder));
    try {
        parser.parseMemoryNP(text.data(), text.size());
    } catch (const Poco::XML::SAXParseException& error) {
        const std::string cause = error.message().substr(0, error.message().find(" in "));
        throw Refusal(400, concat("the XML is malformed: line ", error.getLineNumber(), ", column ",
                                  error.getColumnNumber() + 1, ": ", cause));
    } catch (const Poco::Exception& error) {
        throw Refusal(400, "the XML is malformed: " + error.displayText());
    }
    return builder.takeRoot();
}

std::string xmlElement(std::string_view name, std::string_view content) {
    return concat('<', name, '>', content, "</", name, '>');
}

std::string xmlText(std::string_view name, std::string_view text) {
    constexpr std::string_view replacement = "\uFFFD";
    static constexpr std::pair<std::string_view, std::string_view> escapes[] = {
        {"<", "&lt;"},   {">", "&gt;"},           {"&", "&amp;"},
        {"\r", "&#13;"}, {"\uFFFE", replacement}, {"\uFFFF", replacement}};
    const std::string mended = mendUtf8(text);
    std::string content;
    for (std::string_view rest = mended; !rest.empty();) {
        const auto* escape = std::find_if(std::begin(escapes), std::end(escapes),
                                          [&](const auto& each) { return rest.starts_with(each.first); });
        const bool escaped = escape != std::end(escapes);
        const bool isControl = static_cast<unsigned char>(rest.front()) < ' ' && !isSpace(rest.front());
        content += escaped ? escape->second : isControl ? replacement : rest.substr(0, 1);
        rest.remove_prefix(escaped ? escape->first.size() : 1);
    }
    return xmlElement(name, content);
}

}  // namespace epc::sim::platform
