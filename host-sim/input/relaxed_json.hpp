// JSON as people write it in step, agent and schema files: with a byte order mark (UTF-8 or UTF-16), comments,
// trailing commas, bare keys and no-break spaces.
#pragma once

#include <string>
#include <string_view>

#include "support/json.hpp"

namespace epc::sim {

/// Throws Error: "name, line L, column C: cause".
json::Document parseRelaxedJson(std::string_view text, const std::string& name);

/// Also throws Error if the file can't be read or is larger than 64 MiB.
json::Document readRelaxedJson(const std::string& path);

}  // namespace epc::sim
