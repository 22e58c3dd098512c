// The little XML that the task services read and write.
#pragma once

#include <map>

#include "platform/http.hpp"

namespace epc::sim::platform {

/// Names are without their namespace prefix.
struct XmlElement {
    std::string name;
    std::map<std::string, std::string> attributes;
    std::string text;
    std::vector<XmlElement> children;

    /// Throws Refusal for a child with any other name.
    void allowOnly(const std::vector<std::string_view>& names) const;
    /// Null if there is none. Throws Refusal if there are two.
    const XmlElement* find(std::string_view childName) const;
    /// Throws Refusal unless there is exactly one.
    const XmlElement& require(std::string_view childName) const;
};

/// Throws Refusal, with the place, for XML that is malformed or has a DOCTYPE.
XmlElement parseXml(std::string_view text);

/// Wraps what is XML already.
std::string xmlElement(std::string_view name, std::string_view content);
/// Wraps text. What XML can't hold becomes U+FFFD.
std::string xmlText(std::string_view name, std::string_view text);

}  // namespace epc::sim::platform
