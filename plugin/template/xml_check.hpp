#pragma once

#include <string_view>

#include "support/error.hpp"

namespace epc::templates {

/// Throws SyntaxError unless the text is well-formed XML with no DOCTYPE. A declared encoding is ignored, and a prefix
/// needs no namespace.
void checkXml(std::string_view utf8, size_t maxDepth);

}  // namespace epc::templates
