#include <filesystem>
#include <iostream>

#include "cli/commands.hpp"
#include "job/state.hpp"
#include "job/summary.hpp"
#include "support/instant.hpp"
#include "support/json_writer.hpp"

namespace epc::sim {
namespace {

void rewind(State& state, const std::string& time) {
    const json::Document checkpoint(state.checkpoint.empty() ? "null" : state.checkpoint);
    const std::optional<Instant> newest = parseIso(checkpoint["LastRead"]["Received"].text());
    const std::optional<Instant> target = parseIso(time);
    if (!newest) {
        throw Error("only a getnewdata step that has read something can be rewound");
    }
    if (!target) {
        throw Error(concat("the time must be ISO 8601, such as 2026-10-23T09:15:00Z, not ", excerpt(time)));
    }
    if (target > newest) {
        throw Error(concat(time, " is after the newest record read, ", formatIso(*newest),
                           "; a checkpoint can't be moved ahead"));
    }
    if (const std::optional<Instant> earlier = parseIso(state.rewindTo); !earlier || target < earlier) {
        state.rewindTo = formatIso(*target);
    }
}

}  // namespace

int checkpointCommand(const Arguments& arguments, Console& console) {
    std::string path;
    const Arguments words =
        CommandLine(
            "checkpoint show|reset|rewind TIME --state FILE",
            "show prints the state. reset forgets the checkpoint, so that the next run starts from the beginning. "
            "rewind makes getnewdata deliver again the records from TIME on.\n")
            .option("state", "FILE", path, "The state file.")
            .parse(arguments, 1, 2);
    const std::string& action = words.front();
    if ((action != "show" && action != "reset" && action != "rewind") || (words.size() == 2) != (action == "rewind") ||
        path.empty()) {
        throw Error("usage: host-sim checkpoint show|reset|rewind TIME --state FILE");
    }
    if (!std::filesystem::exists(path)) {
        throw Error(concat("there is no state ", path));
    }
    if (action == "show") {
        std::cout << State::read(path).toJson() << '\n';
        return exitSuccess;
    }
    const File lock = lockState(path);
    State state;
    if (action == "rewind") {
        state = State::read(path);
        rewind(state, words.back());
    } else {
        try {
            // The marks stay, so that a half-written line is still cut off, and a step that follows this one still can.
            const State old = State::read(path);
            state = {
                .output = old.output, .rejects = old.rejects, .formerOutputs = old.formerOutputs, .closed = old.closed};
        } catch (const Error&) {
            console.print("the state couldn't be read, and is replaced");
        }
    }
    state.write(path);
    console.print(action == "reset" ? "the next run starts from the beginning"
                                    : concat("the next run delivers again the records from ", state.rewindTo, " on"));
    return exitSuccess;
}

}  // namespace epc::sim
