#pragma once

#include <string>

#include "support/json.hpp"

namespace epc::templates {

/// Where a placeholder stands, which decides how its value is escaped.
enum class Position { jsonValue, jsonString, xmlText, xmlAttribute, urlPath, urlQuery, header };

/// appendValue() for each position but jsonValue.
void appendConverted(std::string& out, const json::Value& value, Position position);

/// Throws Error if the position can't hold the value.
inline void appendValue(std::string& out, const json::Value& value, Position position) {
    if (position == Position::jsonValue) {
        out += value.raw;
    } else {
        appendConverted(out, value, position);
    }
}

/// As appendValue() would write a string with this text.
void appendText(std::string& out, std::string_view text, Position position);

/// Keeps a piece of XML from spelling the forbidden "]]>" together with whatever follows it.
void escapeFinalBracket(std::string& xml);

/// `<row>`, an element for each member, `</row>`.
void appendXmlRow(std::string& out, const json::Value& row);

}  // namespace epc::templates
