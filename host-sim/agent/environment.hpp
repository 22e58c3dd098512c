// What the simulator takes from its environment, on the plugin's behalf.
#pragma once

#include <filesystem>
#include <string>

namespace epc::sim {

/// Empty if it isn't set.
std::string environmentVariable(const std::string& name);

const std::string& tempDirectory();

/// From http_proxy, https_proxy and no_proxy; empty for a direct connection.
std::string proxyFor(const std::string& url);

/// Resolves `env:NAME` or `file:PATH`. Throws Error, which never shows a name that might be the secret itself.
std::string resolveSecret(const std::string& name, const std::filesystem::path& folder);
bool isSecretName(std::string_view name);

}  // namespace epc::sim
