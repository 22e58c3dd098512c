#pragma once

#include "support/instant.hpp"

namespace epc::flow {

/// How a server writes its timestamps, so that `since` can be written the same way.
struct Notation {
    enum class Kind { iso, epochSeconds, epochMilliseconds };

    /// Reads a timestamp, and takes on its notation. Nothing if it is none.
    std::optional<Instant> read(std::string_view text);
    std::string write(Instant instant) const;

    Kind kind = Kind::iso;
    IsoNotation iso;
};

}  // namespace epc::flow
