// Each command returns its exit code. What it throws is a refusal.
#pragma once

#include "cli/command_line.hpp"
#include "cli/console.hpp"
#include "endpoint_connector.hpp"

namespace epc::sim {

int runCommand(const Arguments& arguments, Console& console);
int validateCommand(const Arguments& arguments, Console& console);
int serveCommand(const Arguments& arguments, Console& console);
int checkpointCommand(const Arguments& arguments, Console& console);

/// Adds --plugin-dir.
CommandLine& withPluginDirectory(CommandLine& line, std::string& directory);
std::unique_ptr<host::Library> loadConnector(const std::string& directory, Console& console);

}  // namespace epc::sim
