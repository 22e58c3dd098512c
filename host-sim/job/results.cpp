#include "job/results.hpp"

#include <utility>

#include <fcntl.h>
#include <unistd.h>

#include "support/json_writer.hpp"

namespace epc::sim {
namespace {

void makeFolderOf(const std::filesystem::path& file) {
    std::error_code problem;
    std::filesystem::create_directories(std::filesystem::absolute(file).parent_path(), problem);
    if (problem) {
        throw std::system_error(problem, "--save-content: can't make the folder " + file.parent_path().string());
    }
}

std::string filledIn(std::string pattern, std::string_view name, uint64_t number) {
    for (size_t at = 0; (at = pattern.find(name, at)) != std::string::npos;) {
        pattern.replace(at, name.size(), concat(number));
    }
    return pattern;
}

}  // namespace

Results::Results(const JobOptions& options, const Watcher& watcher, std::string format)
    : options_(options), watcher_(watcher), format_(std::move(format)) {
    // A dry run changes no file.
    if (const std::string& pattern = options.saveContent; !pattern.empty() && !options.dryRun) {
        makeFolderOf(pattern.substr(0, pattern.find('{')) + "-");
    }
    if (!options.output.empty() && !options.dryRun) {
        output = ResultFile(openResult(options.output, !options.state.empty()), watcher.stop);
    } else if (!watcher.output) {
        output = ResultFile(File::duplicate(STDOUT_FILENO, "standard output"), watcher.stop);
    }
    if (!options.rejects.empty() && !options.dryRun) {
        rejects = ResultFile(openResult(options.rejects, !options.state.empty()), watcher.stop);
    }
}

void Results::writeOutput(std::string_view lines) {
    if (watcher_.output) {
        watcher_.output(lines);
    }
    if (output.isOpen()) {
        output.write(lines);
    }
}

void Results::writeReject(std::string_view reject, uint64_t row, std::string_view input) {
    line_.clear();
    append(line_, R"({"Row":)", row, ',', reject.substr(1, reject.size() - 2), R"(,"Input":)");
    try {
        json::appendOnOneLine(line_, scratch_.parse(input).raw);
    } catch (const SyntaxError&) {
        json::appendQuoted(line_, input);
    }
    append(line_, format_.empty() ? "" : R"(,"Format":)", format_, "}\n");
    rejects.write(line_);
}

void Results::writeNotSent(const Chunk& chunk, uint64_t firstRow, bool cancelled) {
    json::Object error;
    error.text("Kind", "stopped")
        .text("Message", concat("the run ", cancelled ? "was cancelled" : "had failed", " before this was sent"));
    const std::string reject = json::Object()
                                   .text("Outcome", "not-sent")
                                   .object("Error", error)
                                   .raw("Response", "null")
                                   .textOrNull("Key", chunk.key)
                                   .str();
    uint64_t row = chunk.label > 0 ? chunk.label : firstRow;
    for (std::string_view rest = chunk.lines; listsNotSent() && !rest.empty();) {
        writeReject(reject, row++, takeLine(rest));
    }
}

void Results::writeContent(const host::Event& piece, uint64_t row) {
    if (!content_.isOpen()) {
        const std::filesystem::path path = filledIn(filledIn(options_.saveContent, "{row}", row), "{page}", piece.id);
        makeFolderOf(path);
        content_ = File(path.string() + ".part", O_WRONLY | O_CREAT | O_TRUNC);
    }
    content_.write(piece.bytes());
    if (!piece.continues()) {
        File whole = std::exchange(content_, {});
        const std::string path = std::filesystem::path(whole.name()).replace_extension();
        if (!options_.state.empty()) {
            whole.sync();
        }
        std::filesystem::rename(whole.name(), path);
        if (!options_.state.empty()) {
            syncFolderOf(path);
        }
    }
}

void Results::flush() {
    rejects.flush();
    output.flush();
}

bool Results::flushSoon() {
    const auto now = std::chrono::steady_clock::now();
    if (!isDirty() || now - flushedAt_ < std::chrono::milliseconds(5)) {
        return false;
    }
    flush();
    flushedAt_ = now;
    return true;
}

void accountForTheRest(Feeder& feeder, uint64_t nextRow, Results& results, const Watcher& watcher, Summary& summary) {
    // Rows that would only be counted aren't worth keeping a cancel waiting, and a pipe may never end.
    const auto momentEnds = std::chrono::steady_clock::now() + std::chrono::milliseconds(200);
    Chunk chunk;
    for (Feeder::Result result{}; (result = feeder.take(chunk)) != Feeder::Result::ended;) {
        if (result == Feeder::Result::rows) {
            results.writeNotSent(chunk, nextRow, watcher.stop.stop_requested());
            nextRow += chunk.count;
            summary.notSent += chunk.count;
        }
        const bool cancelled = watcher.stop.stop_requested();
        const bool hurries = results.listsNotSent() ? feeder.isPipe() && cancelled : feeder.isPipe() || cancelled;
        if (hurries && std::chrono::steady_clock::now() > momentEnds) {
            watcher.log("warning",
                        concat("the input wasn't read past row ", nextRow - 1, ", and the rest isn't counted"));
            break;
        }
    }
    if (const uint64_t count = feeder.unknownLeftOut()) {
        watcher.log("warning", concat("rows that may have arrived already are left out: ", count,
                                      "; --include-unknown sends them too"));
    }
    if (!feeder.fault().empty() && !summary.wasStopped) {
        summary.fail("FailedInput", "input", feeder.fault());
    }
}

void logEvent(const Watcher& watcher, const json::Value& log) {
    if (log["Message"].isString()) {
        watcher.log(log["Level"].text(), log["Message"].text());
    }
}

void logReject(const Watcher& watcher, std::string_view reject, uint64_t firstRow, uint64_t count) {
    const json::Document parsed(reject, SIZE_MAX);
    const std::string outcome = parsed["Outcome"].text();
    if (outcome != "not-sent" || parsed["Error"]["Kind"].text() != "stopped") {
        watcher.log("reject", concat(count == 1 ? concat("row ", firstRow)
                                                : concat("rows ", firstRow, " to ", firstRow + count - 1),
                                     ": ", outcome, ": ", parsed["Error"]["Message"].text()));
    }
}

}  // namespace epc::sim
