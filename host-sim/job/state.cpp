#include "job/state.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <filesystem>
#include <utility>

#include "job/summary.hpp"
#include "support/digest.hpp"
#include "support/json_writer.hpp"

namespace epc::sim {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t format = 2;

std::string checksumOf(std::string_view text) {
    return Sha256().add(text).finishAsHex().substr(0, 16);
}

std::string textIn(const json::Value& value) {
    return value.isString() ? value.text() : "";
}

FileMark readMark(const json::Value& mark) {
    return {textIn(mark["Path"]), countIn(mark["Length"]), textIn(mark["Fingerprint"])};
}

std::string markToJson(const FileMark& mark) {
    return mark.path.empty() ? "null"
                             : json::Object()
                                   .text("Path", mark.path)
                                   .number("Length", mark.length)
                                   .text("Fingerprint", mark.fingerprint)
                                   .str();
}

State::Passed readPassed(const json::Value& passed) {
    return {countIn(passed["Rows"]), readMark(passed["Part"])};
}

std::string passedToJson(const State::Passed& passed) {
    return passed.rows == 0 ? "null"
                            : json::Object().number("Rows", passed.rows).raw("Part", markToJson(passed.part)).str();
}

State fromJson(const json::Value& stored) {
    State state{textIn(stored["OperationId"]),
                stored["Checkpoint"].isNull() ? "" : std::string(stored["Checkpoint"].raw), textIn(stored["RewindTo"])};
    if (const json::Value& load = stored["Load"]; !load.isNull()) {
        state.progress = {countIn(load["ResumeAt"]), countIn(load["LastRow"]), textIn(load["Hash"]),
                          load["Finished"].isTrue(), readPassed(load["Passed"])};
    }
    state.output = readMark(stored["Output"]);
    state.rejects = readMark(stored["Rejects"]);
    state.closed = stored["Closed"].isTrue();
    state.followed = textIn(stored["Followed"]);
    if (!state.followed.empty() || !stored["FollowedNumber"].isNull()) {
        state.followedNumber = countIn(stored["FollowedNumber"]);
    }
    for (const json::Value& mark : stored["FormerOutputs"]) {
        state.formerOutputs.push_back(readMark(mark));
    }
    state.outputNumber = countIn(stored["OutputNumber"]);
    for (const json::Value& passed : stored["FormerlyFollowed"]) {
        state.formerlyFollowed.push_back(readPassed(passed));
    }
    return state;
}

/// A state is saved by renaming another file over it, which must replace neither a link nor a device.
std::string fileOf(const std::string& statePath) {
    if (fs::exists(statePath) && !fs::is_regular_file(statePath)) {
        throw Error(concat("the state ", statePath, " must be a regular file"));
    }
    return fs::is_symlink(statePath) ? fileOf(fs::path(statePath).parent_path() / fs::read_symlink(statePath))
                                     : statePath;
}

fs::path folderOf(const std::string& statePath) {
    return fs::weakly_canonical(fs::absolute(fileOf(statePath)).parent_path());
}

}  // namespace

State State::read(const std::string& path) {
    const std::string content = fs::exists(path) ? File(fileOf(path), O_RDONLY).readAll() : "";
    const std::string_view text = trim(withoutBom(content));
    if (text.empty()) {
        return {};
    }
    const auto damaged = [&](const std::string& cause) {
        return Error(concat("the state ", path, " is damaged: ", cause, "; restore it, or delete it to start over"));
    };
    json::Document document;
    try {
        document.parse(text);
    } catch (const SyntaxError& error) {
        throw damaged(concat(lineAndColumn(text, error.offset), ": ", error.what()));
    }
    if (document->find("StateFormat") == nullptr && document->find("State") == nullptr) {
        if (!document->isObject() && !document->isString()) {
            throw damaged(concat("it holds ", describe(document->type)));
        }
        State state;
        json::appendOnOneLine(state.checkpoint, text);
        return state;
    }
    if (const uint64_t version = countIn(document["StateFormat"]); version > format) {
        throw Error(
            concat("the state ", path, " has format ", version, ", from a later version; this one reads ", format));
    }
    if (countIn(document["StateFormat"]) == 0 || textIn(document["Checksum"]) != checksumOf(document["State"].raw)) {
        throw damaged("its checksum doesn't match");
    }
    return fromJson(document["State"]);
}

std::string State::toJson() const {
    json::Object load;
    if (progress) {
        load.number("ResumeAt", progress->resumeAt)
            .number("LastRow", progress->lastRow)
            .text("Hash", progress->hash)
            .flag("Finished", progress->finished)
            .raw("Passed", passedToJson(progress->passed));
    }
    json::Array places;
    for (const Passed& passed : formerlyFollowed) {
        places.raw(passedToJson(passed));
    }
    json::Array outputs;
    for (const FileMark& mark : formerOutputs) {
        outputs.raw(markToJson(mark));
    }
    return json::Object()
        .textOrNull("OperationId", operationId)
        .raw("Load", progress ? load.str() : "null")
        .raw("Output", markToJson(output))
        .raw("Rejects", markToJson(rejects))
        .raw("FormerOutputs", outputs.str())
        .number("OutputNumber", outputNumber)
        .flag("Closed", closed)
        .textOrNull("Followed", followed)
        .raw("FollowedNumber", followedNumber ? concat(*followedNumber) : "null")
        .raw("FormerlyFollowed", places.str())
        .textOrNull("RewindTo", rewindTo)
        .raw("Checkpoint", checkpoint.empty() ? "null" : std::string_view(checkpoint))
        .str();
}

void State::rotateOutput() {
    if (formerOutputs.size() >= mostFormerOutputs) {
        formerOutputs.erase(formerOutputs.begin());
    }
    formerOutputs.push_back(std::exchange(output, {}));
    ++outputNumber;
}

void State::write(const std::string& path) const {
    const std::string content = toJson();
    replaceFile(fileOf(path), concat(R"({"StateFormat":)", format, R"(,"Checksum":")", checksumOf(content),
                                     R"(","State":)", content, "}\n"));
}

// The state itself is replaced on each save, so the lock needs a file of its own.
File lockState(const std::string& path) {
    File lock(fileOf(path) + ".lock", O_RDWR | O_CREAT);
    if (::flock(lock.descriptor(), LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK) {
            throw std::system_error(errno, std::generic_category(), "can't lock " + lock.name());
        }
        throw StateInUse(concat("the state ", path, " is in use by another run"));
    }
    return lock;
}

std::string locateFrom(const std::string& statePath, const FileMark& mark) {
    return (folderOf(statePath) / mark.path).lexically_normal();
}

std::string relativeTo(const std::string& statePath, const std::string& file) {
    return fs::proximate(fs::absolute(file), folderOf(statePath));
}

}  // namespace epc::sim
