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
    return {textIn(mark["Path"]), countIn(mark["Length"]), textIn(mark["Fingerprint"]), textIn(mark["FileId"])};
}

std::string markToJson(const FileMark& mark) {
    return mark.path.empty() ? "null"
                             : json::Object()
                                   .text("Path", mark.path)
                                   .number("Length", mark.length)
                                   .text("Fingerprint", mark.fingerprint)
                                   .textOrNull("FileId", mark.fileId)
                                   .str();
}

State::Passed readPassed(const json::Value& passed) {
    return {countIn(passed["Rows"]), readMark(passed["Part"])};
}

json::Object passedToJson(const State::Passed& passed) {
    return json::Object().number("Rows", passed.rows).raw("Part", markToJson(passed.part));
}

State fromJson(const json::Value& stored) {
    State state{textIn(stored["OperationId"]),
                stored["Checkpoint"].isNull() ? "" : std::string(stored["Checkpoint"].raw), textIn(stored["RewindTo"])};
    if (const json::Value& load = stored["Load"]; !load.isNull()) {
        state.progress = {countIn(load["ResumeAt"]), countIn(load["LastRow"]), textIn(load["Hash"]),
                          load["Finished"].isTrue(), readPassed(load["Passed"])};
    }
    state.output = {textIn(stored["OutputId"]), stored["OutputHadContent"].isTrue(), readMark(stored["Output"])};
    state.rejects = readMark(stored["Rejects"]);
    for (const json::Value& output : stored["FormerOutputs"]) {
        state.formerOutputs.push_back({textIn(output["Id"]), output["HadContent"].isTrue(), readMark(output["Part"])});
    }
    state.closed = stored["Closed"].isTrue();
    state.followed = textIn(stored["Followed"]);
    // Format 1 knows a file only by its name.
    state.followedId = stored.find("FollowedId") != nullptr ? textIn(stored["FollowedId"]) : state.followed;
    for (const json::Value& place : stored["Places"]) {
        state.places.push_back({textIn(place["OutputId"]), readPassed(place)});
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
            .raw("Passed", progress->passed.rows > 0 ? passedToJson(progress->passed).str() : "null");
    }
    json::Array outputList;
    for (const auto& [id, hadContent, mark] : formerOutputs) {
        outputList.raw(
            json::Object().textOrNull("Id", id).flag("HadContent", hadContent).raw("Part", markToJson(mark)).str());
    }
    json::Array placeList;
    for (const auto& [id, passed] : places) {
        placeList.raw(passedToJson(passed).text("OutputId", id).str());
    }
    return json::Object()
        .textOrNull("OperationId", operationId)
        .raw("Load", progress ? load.str() : "null")
        .raw("Output", markToJson(output.mark))
        .textOrNull("OutputId", output.id)
        .flag("OutputHadContent", output.hadContent)
        .raw("FormerOutputs", outputList.str())
        .raw("Rejects", markToJson(rejects))
        .flag("Closed", closed)
        .textOrNull("Followed", followed)
        .textOrNull("FollowedId", followedId)
        .raw("Places", placeList.str())
        .textOrNull("RewindTo", rewindTo)
        .raw("Checkpoint", checkpoint.empty() ? "null" : std::string_view(checkpoint))
        .str();
}

std::vector<State::Output> State::outputs() const {
    std::vector<Output> all = formerOutputs;
    all.push_back(output);
    return all;
}

void State::rotateOutput() {
    if (formerOutputs.size() >= mostFormerOutputs) {
        formerOutputs.erase(formerOutputs.begin());
    }
    formerOutputs.push_back(std::exchange(output, {}));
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
