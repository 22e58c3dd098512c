#include <condition_variable>
#include <iostream>

#include "agent/environment.hpp"
#include "cli/commands.hpp"
#include "cli/interrupts.hpp"
#include "input/relaxed_json.hpp"
#include "job/local_platform.hpp"

namespace epc::sim {

int serveCommand(const Arguments& arguments, Console& console) {
    platform::Options options;
    std::string agentFile;
    std::string faultsFile;
    std::string tokenName;
    std::string pluginDirectory;
    CommandLine line("serve --local DIR [flags]",
                     "Serves the embedded platform until Ctrl-C. The first line of output is its URL.\n");
    line.option("local", "DIR", options.directory, "Where its data is kept.")
        .option("agent", "FILE", agentFile, "The endpoints' credentials, and the operations and event handlers.")
        .option(
            "port", "N",
            [&](const std::string& text) { options.port = static_cast<uint16_t>(numberFor("--port", text, 0, 65535)); },
            "The port. Unset: any free one.")
        .option("address", "IP", options.address, "The address to listen on. Any but loopback needs --token.")
        .option("token", "SECRET", tokenName, "env:NAME or file:PATH of the token that requests must carry.")
        .option("faults", "FILE", faultsFile, "Rules for spoiling answers, to rehearse a bad network.");
    withPluginDirectory(line, pluginDirectory).parse(arguments, 0, 0);
    if (options.directory.empty()) {
        throw Error("serve needs --local DIR");
    }
    if (!tokenName.empty()) {
        options.token = resolveSecret(tokenName, {});
    }
    // A task looks for a secret's file from the agent file's folder.
    if (constexpr std::string_view file = "file:"; tokenName.starts_with(file)) {
        tokenName = concat(file, std::filesystem::absolute(tokenName.substr(file.size())).string());
    }
    if (!faultsFile.empty()) {
        options.faults = readRelaxedJson(faultsFile);
    }
    const std::stop_token stop = watchInterrupts();
    const AgentFile agent = AgentFile::read(agentFile);
    const auto library = loadConnector(pluginDirectory, console);
    console.showEverything();
    const LocalPlatform platform(
        *library, agent, std::move(options), true,
        [&](std::string_view level, std::string_view message) { console.log(level, message); }, tokenName);
    stopGracefully();
    std::cout << platform.base().url << std::endl;

    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait(lock, stop, [] { return false; });
    return exitSuccess;
}

}  // namespace epc::sim
