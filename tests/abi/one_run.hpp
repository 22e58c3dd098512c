#pragma once

#include <functional>
#include <string>

/// Loads the plugin, makes one run without input, and unloads it. Returns END's data. `atEnd` is called while the
/// handle still has its connections.
std::string oneRun(
    const std::string& plugin, const std::string& configuration, const std::function<void()>& atEnd = [] {});
