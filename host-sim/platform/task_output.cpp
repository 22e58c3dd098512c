#include "platform/task_output.hpp"

#include <fcntl.h>

#include <system_error>
#include <utility>

#include "support/digest.hpp"

namespace epc::sim::platform {
namespace {

std::string checksumOf(const std::string& path) {
    Sha256 hash;
    File file(path, O_RDONLY);
    file.forEachPiece([&](std::string_view piece) { hash.add(piece); });
    return hash.finishAsHex();
}

}  // namespace

void OutputWriter::write(std::string_view piece) {
    file_.write(piece);
    if (const size_t lineFeed = piece.rfind('\n'); lineFeed != std::string_view::npos) {
        wholeLinesSize_ = size_ + lineFeed + 1;
    }
    size_ += piece.size();
}

void OutputWriter::endJob(bool succeeded) {
    if (!succeeded) {
        file_.truncate(wholeLinesSize_);
    } else if (size_ > wholeLinesSize_) {
        write("\n");
    }
}

std::string OutputWriter::seal() {
    file_.sync();
    return checksumOf(file_.name());
}

std::optional<std::string> findDamage(const Database& database, const Task& task) {
    try {
        if (checksumOf(database.pathOf(task.outputFile())) == task.outputChecksum) {
            return std::nullopt;
        }
        return concat("the stored output ", task.outputFile(), " fails its checksum");
    } catch (const std::system_error& error) {
        return concat("the stored output ", task.outputFile(), " can't be read: ", error.code().message());
    }
}

void writeRows(const Database& database, const Task& task, BodyBuffer& out) {
    if (task.outputChecksum.empty()) {
        out.text += "[]";
        return;
    }
    if (const auto damage = findDamage(database, task)) {
        throw Error(*damage);
    }
    out.text += '[';
    std::string_view separator;
    bool hasRows = false;
    File file(database.pathOf(task.outputFile()), O_RDONLY);
    file.forEachPiece([&](std::string_view piece) {
        while (!piece.empty()) {
            const size_t available = piece.size();
            const std::string_view part = takeLine(piece);
            if (!part.empty()) {
                append(out.text, std::exchange(separator, ""), part);
                hasRows = true;
            }
            if (const bool lineEnded = part.size() < available; lineEnded && hasRows) {
                separator = ",";
            }
        }
        out.sendIfLarge();
    });
    out.text += ']';
}

}  // namespace epc::sim::platform
