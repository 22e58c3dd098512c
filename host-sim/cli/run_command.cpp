#include "cli/commands.hpp"
#include "cli/interrupts.hpp"
#include "job/local_platform.hpp"
#include "job/result_file.hpp"

namespace epc::sim {
namespace {

char delimiterFrom(const std::string& text) {
    if (text == "\\t" || equalsIgnoringCase(text, "tab")) {
        return '\t';
    }
    return text.size() == 1 ? text.front() : throw Error("--delimiter must be one character, or tab");
}

struct RunFlags {
    RunFlags(const Arguments& arguments, std::string_view command, std::string about) {
        CommandLine line(concat(command, " STEP [flags]"), std::move(about));
        const auto addParameter = [this](const std::string& pair) {
            const size_t equals = pair.find('=');
            if (equals == std::string::npos || !isUtf8(pair)) {
                throw Error("--param must be NAME=VALUE, in UTF-8");
            }
            job.parameters.emplace_back(pair.substr(0, equals), pair.substr(equals + 1));
        };
        line.option("agent", "FILE", agent, "The agent file: endpoints, variables, scripts.")
            .option("url", "URL", job.url, "The endpoint, with no credential, whatever the step picks.")
            .option("local", "DIR", local, "Runs against the embedded platform, with its data in DIR.")
            .option("input", "FILE", job.input,
                    "Rows as JSON Lines, a JSON array, the vendor's table, CSV or TSV; - is standard input.")
            .option("follow", "STATE", job.follow,
                    "Takes the rows that the step with this state has output since the last time.")
            .option("replay", "REJECTS", job.replay,
                    "Takes the rows of a rejects file, with their numbers and idempotency keys.")
            .flag("include-unknown", job.includeUnknown, "With --replay: also the rows that may have arrived.")
            .option("schema", "FILE", job.schema, "The input's columns and types.")
            .option("encoding", "NAME", job.encoding, "The input's charset, if it isn't UTF-8.")
            .option(
                "delimiter", "C", [this](const std::string& text) { job.delimiter = delimiterFrom(text); },
                "The CSV separator, or tab.")
            .option("decimal", "C", job.decimal, "The decimal mark in the input's numbers.")
            .option("date-format", "F", job.dateFormat, "The form of the input's dates, such as %d/%m/%Y.")
            .flag("bulk", job.bulk, "One call for all rows, or for each of the step's batches.")
            .option("param", "NAME=VALUE", addParameter, "Sets one of the step's parameters. Repeatable.", true)
            .option("task-run-id", "N", job.taskRunId, "Sent as int-parent-taskrun-id.")
            .option("output", "FILE", job.output, "Output rows go here, not to standard output.")
            .option("save-content", "PATTERN", job.saveContent,
                    "Writes each answer's body to a file, such as out/{row}-{page}.pdf.")
            .option("rejects", "FILE", job.rejects, "Lists each row that wasn't delivered, with the cause.")
            .option("summary", "FILE", job.summary, "Writes the status and the counts as JSON.")
            .option("state", "FILE", job.state,
                    "Keeps the checkpoint, so that the same command goes on where this run ends.")
            .flag("restart", job.restart,
                  "With --state: starts a load over, and accepts result files that have changed.")
            .flag("no-state", job.noState, "Lets getnewdata run with no memory.")
            .flag("dry-run", job.dryRun,
                  "Prints each request, with secrets masked. Sends nothing and changes no state.")
            .flag("virtual-time", job.virtualTime, "Skips waits while counting them. Only for an endpoint on loopback.")
            .option(
                "per-row-runs", "THREADS",
                [this](const std::string& text) { job.perRowThreads = numberFor("--per-row-runs", text, 1, 256); },
                "Starts one plugin run for each row, as the vendor's agent does.");
        job.stepFile = withPluginDirectory(line, pluginDirectory).parse(arguments, 1, 1).front();
        if (!job.url.empty() && !job.url.starts_with('/') && !local.empty()) {
            throw Error("with --local, --url must be a path on the embedded platform, starting with /");
        }
    }

    JobOptions job;
    std::string agent;
    std::string local;
    std::string pluginDirectory;
};

LocalBase unstartedPlatform() {
    return {"http://127.0.0.1", "new"};
}

Summary run(RunFlags& flags, const AgentFile& agent, Console& console, const std::stop_token& stop) {
    const auto library = loadConnector(flags.pluginDirectory, console);
    Watcher watcher{.log = [&](std::string_view level, std::string_view message) { console.log(level, message); },
                    .progress = [&](uint64_t rows, uint64_t errors,
                                    std::optional<double> share) { console.progress(rows, errors, share); },
                    .starting = stopGracefully,
                    .stop = stop};
    std::optional<LocalPlatform> platform;
    if (!flags.local.empty() && flags.job.dryRun && !std::filesystem::exists(flags.local)) {
        flags.job.local = unstartedPlatform();
    } else if (!flags.local.empty()) {
        platform.emplace(*library, agent, platform::Options{flags.local}, !flags.job.dryRun, watcher.log);
        flags.job.local = platform->base();
    }
    return runJob(*library, agent, flags.job, watcher);
}

}  // namespace

int runCommand(const Arguments& arguments, Console& console) {
    RunFlags flags(arguments, "run",
                   "Runs a step. Output rows go to standard output, as JSON Lines.\nExit codes: 0 success or nothing "
                   "to do, 1 failed, "
                   "2 refused before anything was sent, 3 finished with tolerated errors, 75 the state is in use, 130 "
                   "cancelled.\n");
    const std::stop_token stop = watchInterrupts();
    AgentFile agent{flags.agent};
    std::exception_ptr refusal;
    try {
        agent = AgentFile::read(flags.agent);
    } catch (const Error&) {
        refusal = std::current_exception();  // it goes into the summary too
    }
    checkFilesAreDistinct(agent, flags.job);
    // Opened now, so that a wrong path shows before anything is sent, and an old summary can't pass for this run's.
    File summaryFile = flags.job.summary.empty() ? File() : openResult(flags.job.summary, false);
    Summary summary;
    try {
        if (refusal) {
            std::rethrow_exception(refusal);
        }
        summary = run(flags, agent, console, stop);
        if (summary.hasFailed()) {
            console.print("error: " + summary.error);
        }
        console.print(summary.toText());
    } catch (const std::runtime_error& error) {
        summary = Summary::refusal(error.what());
        refusal = std::current_exception();
    }
    try {
        if (summaryFile.isOpen()) {
            summaryFile.write(summary.toJson() + '\n');
        }
    } catch (const std::system_error& error) {
        console.print(concat("error: ", error.what()));
        return exitFailed;
    }
    if (refusal) {
        std::rethrow_exception(refusal);
    }
    return summary.exitCode();
}

int validateCommand(const Arguments& arguments, Console& console) {
    RunFlags flags(
        arguments, "validate",
        "Checks a step with its endpoint, schema and parameters, and sends nothing. It takes the flags of run. "
        "To check the rows too, use run --dry-run.\n");
    const AgentFile agent = AgentFile::read(flags.agent);
    if (!flags.local.empty() || (flags.job.url.empty() && flags.agent.empty())) {
        flags.job.local = unstartedPlatform();
    }
    validateJob(*loadConnector(flags.pluginDirectory, console), agent, flags.job);
    console.print(flags.job.stepFile + " is valid");
    return exitSuccess;
}

}  // namespace epc::sim
