#pragma once

#include "platform/http.hpp"
#include "platform/platform.hpp"

namespace epc::sim::platform {

/// Decides who may ask.
class Access {
public:
    /// Throws Error for an address beyond loopback with no token.
    explicit Access(const Options& options);

    /// Throws Refusal. `endpoint` is null for any path that isn't a listed endpoint's.
    void check(const Request& request, const Endpoint* endpoint) const;

private:
    /// Absent on loopback.
    std::optional<Credential> platformToken_;
};

}  // namespace epc::sim::platform
