// What all checkpoints share: a format version, a kind, what they are bound to, and a checksum.
#pragma once

#include "flow/failure.hpp"
#include "support/json.hpp"
#include "support/json_writer.hpp"

namespace epc::flow {

struct Envelope {
    std::string_view kind;
    std::string_view binding;

    /// Adds the envelope's members to `content`.
    std::string seal(json::Object content) const;
    /// Throws ErrorAt if `stored` is damaged or of a later format. Returns whether it is of this kind and binding.
    bool matches(const json::Value& stored) const;
};

/// A hash of the settings that a checkpoint is only good for.
std::string bindingOf(const std::vector<std::string_view>& parts);

[[noreturn]] void refuseDamagedCheckpoint(std::string_view cause);

}  // namespace epc::flow
