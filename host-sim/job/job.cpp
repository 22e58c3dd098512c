#include "job/job.hpp"

#include "job/runs.hpp"
#include "job/state.hpp"

namespace epc::sim {
namespace {

namespace fs = std::filesystem;

bool isSameFile(const std::string& a, const std::string& b) {
    std::error_code missing;
    if (a.empty() || b.empty() || (fs::exists(a, missing) && !fs::is_regular_file(a, missing))) {
        return false;
    }
    return fs::equivalent(a, b, missing) ||
           fs::weakly_canonical(fs::absolute(a), missing) == fs::weakly_canonical(fs::absolute(b), missing);
}

bool fitsPattern(const std::string& file, const std::string& pattern) {
    if (file.empty() || pattern.empty()) {
        return false;
    }
    std::error_code missing;
    const std::string name = fs::weakly_canonical(fs::absolute(file), missing);
    const std::string shape = fs::weakly_canonical(fs::absolute(pattern), missing);
    size_t at = 0;
    for (std::string_view rest = shape; !rest.empty() && at < name.size();) {
        const bool isNumber = rest.starts_with("{row}") || rest.starts_with("{page}");
        if (isNumber ? !isDigit(name[at]) : name[at] != rest.front()) {
            return false;
        }
        at = isNumber ? std::min(name.find_first_not_of("0123456789", at), name.size()) : at + 1;
        rest.remove_prefix(isNumber ? rest.find('}') + 1 : 1);
        if (rest.empty()) {
            return at == name.size();
        }
    }
    return false;
}

void refuseIf(bool condition, const char* cause) {
    if (condition) {
        throw Error(cause);
    }
}

void checkCombination(const JobSetup& setup) {
    const JobOptions& options = setup.options;
    const bool hasState = !options.state.empty();
    refuseIf(!options.input.empty() + !options.follow.empty() + !options.replay.empty() > 1,
             "give only one of --input, --follow and --replay");
    refuseIf(options.includeUnknown && options.replay.empty(), "--include-unknown needs --replay");
    refuseIf(hasState && options.noState, "give --state or --no-state, not both");
    refuseIf(options.restart && !hasState, "--restart needs --state");
    refuseIf(!options.follow.empty() && !hasState,
             "--follow needs a --state of this step's own, to know what it has taken");
    refuseIf(setup.readsNewData() && !hasState && !options.noState && !options.dryRun,
             "getnewdata needs --state FILE to remember what it has read, or --no-state to read everything");
    if (options.perRowThreads > 0) {
        refuseIf(hasState || options.bulk || !options.hasInput(),
                 "--per-row-runs needs input rows, and goes with neither --state nor --bulk");
        refuseIf(
            options.perRowThreads > 1 && !setup.step["RateLimit"].isNull(),
            "--per-row-runs on several threads can't keep the step's RateLimit, since each thread would have its own");
        refuseIf(options.perRowThreads > 1 && !options.saveContent.empty(),
                 "--save-content needs --per-row-runs to be 1");
    }
    if (const std::string& pattern = options.saveContent; !pattern.empty()) {
        const bool isOneCall = !options.hasInput() || (options.bulk && setup.step["Batch"].isNull());
        const bool hasPages = setup.readsNewData() || !setup.step["Paging"].isNull();
        refuseIf(!isOneCall && pattern.find("{row}") == std::string::npos,
                 "--save-content needs {row}, or each answer would replace the one before");
        refuseIf(hasPages && pattern.find("{page}") == std::string::npos,
                 "--save-content needs {page}, or each page would replace the one before");
        refuseIf(setup.readsNewData() && hasState,
                 "--save-content can't be used with getnewdata and --state: each run would replace the pages of the "
                 "one before");
        refuseIf(!setup.step["Workflow"].isNull(),
                 "--save-content can't be used with a workflow, whose row has no one response");
    }
}

/// A follower that has finished a former file of the other step goes on, with a plugin run for each later one.
void catchUp(JobSetup& setup, const Watcher& watcher, Summary& total) try {
    for (std::string done;
         setup.followed.isFormer && setup.followed.outputId != done && total.isComplete && !total.wasStopped;) {
        done = setup.followed.outputId;
        // Row numbers start again in the next file, so its answers would replace the saved ones.
        if (!setup.options.saveContent.empty() && total.rows() > 0) {
            return watcher.log("warning", "--follow: with --save-content, the later files are left for another run");
        }
        total.goOnWith(runOnce(setup, watcher));
    }
} catch (const host::CallFailed& failure) {
    total.fail("FailedConnector", "setup", setup.explain(failure));
} catch (const std::runtime_error& error) {
    total.fail("FailedConnector", "setup", error.what());
}

}  // namespace

void checkFilesAreDistinct(const AgentFile& agent, const JobOptions& options) {
    const auto orStandardInput = [](const std::string& path) { return path == "-" ? "/dev/stdin" : path; };
    std::vector<std::pair<std::string_view, std::string>> used = {{"the step", options.stepFile},
                                                                  {"--agent", agent.path},
                                                                  {"--input", orStandardInput(options.input)},
                                                                  {"--replay", orStandardInput(options.replay)},
                                                                  {"--follow", options.follow},
                                                                  {"--schema", options.schema}};
    for (const State::Output& output : (options.follow.empty() ? State() : State::read(options.follow)).outputs()) {
        if (!output.mark.path.empty()) {
            used.emplace_back("an output that --follow reads", locateFrom(options.follow, output.mark));
        }
    }
    for (const std::string& file : agent.credentialFiles()) {
        used.emplace_back("a secret or certificate", file);
    }
    for (const auto& [flag, path] : used) {
        if (options.output.empty() && isSameFile("/dev/stdout", path)) {
            throw Error(concat("standard output and ", flag, " are the same file, ", path));
        }
    }
    const std::pair<std::string_view, std::string> written[] = {{"--state", options.state},
                                                                {"--output", options.output},
                                                                {"--rejects", options.rejects},
                                                                {"--summary", options.summary},
                                                                {"--save-content", options.saveContent}};
    for (const auto& [flag, path] : written) {
        for (const auto& [other, otherPath] : used) {
            if (isSameFile(path, otherPath) || (flag == "--save-content" && fitsPattern(otherPath, path))) {
                throw Error(concat(flag, " and ", other, " are the same file, ", otherPath));
            }
        }
        used.emplace_back(flag, path);
    }
}

Summary runJob(const host::Library& library, const AgentFile& agent, JobOptions options, const Watcher& watcher) {
    const auto startedAt = std::chrono::steady_clock::now();
    JobSetup setup(library, agent, options);
    checkCombination(setup);
    try {
        Summary summary = options.perRowThreads > 0 ? runPerRow(setup, watcher) : runOnce(setup, watcher);
        if (!options.dryRun) {
            options.restart = false;
            catchUp(setup, watcher, summary);
        }
        summary.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - startedAt).count();
        return summary;
    } catch (const host::CallFailed& failure) {
        throw Error(setup.explain(failure));
    }
}

void validateJob(const host::Library& library, const AgentFile& agent, const JobOptions& options) {
    JobSetup setup(library, agent, options);
    if (State fresh; !options.follow.empty()) {
        setup.followed = follow(fresh, options, {});
    }
    setup.describeInput(setup.openRows().get());
    host::Connector connector(library);
    setup.configure(connector);
    try {
        connector.start(setup.startOptions().str());
    } catch (const host::CallFailed& failure) {
        throw Error(setup.explain(failure));
    }
}

}  // namespace epc::sim
