#include <sys/resource.h>

#include <csignal>
#include <iostream>
#include <map>

#include "agent/agent_file.hpp"
#include "agent/plugin_loader.hpp"
#include "cli/commands.hpp"
#include "job/state.hpp"
#include "job/summary.hpp"
#include "platform/platform.hpp"

namespace epc::sim {

CommandLine& withPluginDirectory(CommandLine& line, std::string& directory) {
    return line.option("plugin-dir", "DIR", directory, "Where to look for the connector. Unset: beside this program.");
}

std::unique_ptr<host::Library> loadConnector(const std::string& directory, Console& console) {
    return findConnector(directory, [&](const std::string& message) { console.log("warning", message); });
}

namespace {

constexpr std::string_view overview = R"(usage: host-sim COMMAND [flags]
Runs the endpoint connector as a background agent would.

  run STEP         runs a step
  validate STEP    checks a step, and sends nothing
  describe         prints the connector's version, limits and schemas
  checkpoint       shows, resets or rewinds a state file
  serve            serves the embedded platform

host-sim COMMAND --help lists a command's flags.
)";

int describeCommand(const Arguments& arguments, Console& console) {
    std::string directory;
    std::string name;
    CommandLine line("describe [flags]", "Prints what the connector says of itself, as JSON.\n");
    line.option("schema", "NAME", name, "Prints just this JSON Schema: step, agent, faults, configure or start.");
    withPluginDirectory(line, directory).parse(arguments, 0, 0);
    const json::Document description(loadConnector(directory, console)->description());
    const std::string text = name.empty()       ? std::string(description->raw)
                             : name == "agent"  ? settings::schemaDocument<AgentFile>("An agent file")
                             : name == "faults" ? platform::faultsSchema()
                                                : std::string(description["Schemas"][name].raw);
    if (text == "null") {
        throw Error("--schema must be step, agent, faults, configure or start");
    }
    std::cout << text << '\n';
    return exitSuccess;
}

void prepareProcess() {
    // A closed pipe or a file past its size limit is an error to report, not a reason to die.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    // 1,024 calls in flight need more descriptors than the usual soft limit.
    if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        ::setrlimit(RLIMIT_NOFILE, &files);
    }
}

int dispatch(const Arguments& words, Console& console) {
    const std::map<std::string_view, int (*)(const Arguments&, Console&)> commands = {{"run", runCommand},
                                                                                      {"validate", validateCommand},
                                                                                      {"describe", describeCommand},
                                                                                      {"checkpoint", checkpointCommand},
                                                                                      {"serve", serveCommand}};
    const std::string name = words.empty() ? "" : words.front();
    if (const auto command = commands.find(name); command != commands.end()) {
        return command->second({words.begin() + 1, words.end()}, console);
    }
    if (name == "--help" || name == "-h" || name == "help" || name == "--version") {
        std::cout << (name == "--version" ? "host-sim " EPC_VERSION "\n" : overview);
        return exitSuccess;
    }
    std::cerr << (name.empty() ? "" : concat("error: unknown command ", excerpt(name), '\n')) << overview;
    return exitRefused;
}

}  // namespace
}  // namespace epc::sim

int main(int count, char** words) {
    using namespace epc::sim;
    prepareProcess();
    Console console;
    try {
        return dispatch({words + 1, words + count}, console);
    } catch (const CommandLine::HelpShown&) {
        return exitSuccess;
    } catch (const std::exception& error) {
        console.print(epc::concat("error: ", error.what()));
        return dynamic_cast<const StateInUse*>(&error) != nullptr           ? exitStateInUse
               : dynamic_cast<const std::runtime_error*>(&error) != nullptr ? exitRefused
                                                                            : exitFailed;
    }
}
