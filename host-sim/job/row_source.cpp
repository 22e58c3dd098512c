#include "job/row_source.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <deque>
#include <filesystem>
#include <utility>

#include "agent/environment.hpp"
#include "job/summary.hpp"
#include "support/json_writer.hpp"

namespace epc::sim {
namespace {

File openInput(const std::string& path) {
    return path == "-" ? File::duplicate(STDIN_FILENO, "standard input") : File(path, O_RDONLY);
}

File copyOf(File& pipe) {
    File copy = File::temporary(tempDirectory());
    pipe.forEachPiece([&](std::string_view piece) { copy.write(piece); });
    return copy;
}

class FileRows final : public RowSource {
public:
    FileRows(File input, const InputOptions& options) {
        file = File::duplicate(input.descriptor(), input.name());
        reader_ = openRows(std::move(input), options);
        schema = reader_->schema;
        textCells = reader_->textCells;
        decimal = reader_->decimal;
    }

    bool read(Chunk& chunk) override { return reader_->read(chunk); }

private:
    std::unique_ptr<RowReader> reader_;
};

/// The part of another step's output that its state covers.
class FollowedRows final : public RowSource {
public:
    FollowedRows(const std::string& statePath, const FileMark& mark) {
        file = File(mark.path, O_RDONLY);
        if (!mark.holdsFor(file)) {
            throw Error(concat("--follow: ", file.name(), " is shorter than ", statePath, " says, or was replaced"));
        }
        left_ = mark.length;
    }

    bool read(Chunk& chunk) override {
        chunk = {};
        char buffer[64 << 10];
        while (chunk.count == 0 && left_ > 0) {
            const size_t count = file.readSome(buffer, std::min<uint64_t>(sizeof buffer, left_));
            if (count == 0) {
                throw Error(file.name() + " got shorter while it was read");
            }
            left_ -= count;
            for (std::string_view rest(buffer, count); !rest.empty();) {
                const std::string_view piece = takeLine(rest);
                line_ += piece;
                if (piece.end() != buffer + count || left_ == 0) {
                    endLine(chunk);
                }
            }
        }
        return chunk.count > 0;
    }

    bool seek(uint64_t offset) override {
        file.seek(offset);
        left_ -= std::min(offset, left_);
        return true;
    }

private:
    void endLine(Chunk& chunk) {
        if (!trim(line_).empty()) {
            append(chunk.lines, line_, '\n');
            ++chunk.count;
        }
        line_.clear();
    }

    uint64_t left_ = 0;
    std::string line_;
};

/// The rows in a rejects file.
class ReplayedRows final : public RowSource {
public:
    ReplayedRows(File input, const InputOptions& options, bool includeUnknown)
        : rejects_(std::move(input), options), includeUnknown_(includeUnknown) {
        file = std::move(rejects_.file);
        fill();
    }

    bool read(Chunk& chunk) override {
        fill();
        if (ready_.empty()) {
            return false;
        }
        chunk = std::move(ready_.front());
        ready_.pop_front();
        return true;
    }

private:
    void fill() {
        for (Chunk lines; ready_.empty() && !ended_;) {
            ended_ = !rejects_.read(lines);
            for (std::string_view rest = lines.lines; !ended_ && !rest.empty();) {
                take(takeLine(rest));
            }
        }
        if (ended_) {
            releaseBadRows();
        }
    }

    void take(std::string_view line) {
        ++count_;
        const auto refuse = [&](std::string_view cause) {
            return Error(concat("--replay: ", file.name(), ", reject ", count_, ": ", cause));
        };
        try {
            reject_.parse(line, 2 * deepestRow);
        } catch (const SyntaxError& error) {
            throw refuse(error.what());
        }
        const std::string outcome = reject_["Outcome"].text();
        if (countIn(reject_["Row"]) == 0 || reject_->find("Input") == nullptr ||
            (outcome != "rejected" && outcome != "unknown" && outcome != "not-sent")) {
            throw refuse("it needs Row, Outcome and Input, as --rejects writes them");
        }
        if (const json::Value& format = reject_["Format"]; count_ == 1 && !format.isNull()) {
            schema = format["Schema"].isNull() ? "" : format["Schema"].raw;
            textCells = format["TextCells"].isTrue();
            decimal = format["Decimal"].isNull() ? "" : format["Decimal"].text();
        }
        if (outcome == "unknown" && !includeUnknown_) {
            ++unknownLeftOut;
            return;
        }
        Chunk row = rowOf(*reject_);
        // A bad row had no part in the call around it, which must be replayed whole for its key to hold.
        if (row.key.empty() && !openKey_.empty() && reject_["Error"]["Kind"].text() == "input") {
            badRows_.push_back(std::move(row));
            return;
        }
        if (std::exchange(openKey_, row.key) != row.key) {
            releaseBadRows();
        }
        add(std::move(row));
    }

    static Chunk rowOf(const json::Value& reject) {
        Chunk row{{"", 1}, countIn(reject["Row"]), reject["Key"].isString() ? reject["Key"].text() : ""};
        const json::Value& input = reject["Input"];
        try {
            // A row that didn't parse is text, and may have been mended as text.
            json::appendOnOneLine(row.lines,
                                  input.isString() ? json::Document(input.text(), deepestRow)->raw : input.raw);
        } catch (const SyntaxError&) {
            row.lines = input.raw;
            row.problem = "its Input is still text that isn't a row; replace that with the row's JSON object";
        }
        row.lines += '\n';
        return row;
    }

    void add(Chunk row) {
        Chunk* last = ready_.empty() ? nullptr : &ready_.back();
        if (last != nullptr && last->problem.empty() && row.problem.empty() && last->key == row.key &&
            last->label + last->count == row.label) {
            last->lines += row.lines;
            ++last->count;
        } else {
            ready_.push_back(std::move(row));
        }
    }

    void releaseBadRows() {
        for (Chunk& row : std::exchange(badRows_, {})) {
            add(std::move(row));
        }
    }

    static constexpr size_t deepestRow = 2048;

    FileRows rejects_;
    bool includeUnknown_;
    json::Document reject_;
    std::deque<Chunk> ready_;
    std::vector<Chunk> badRows_;
    std::string openKey_;
    uint64_t count_ = 0;
    bool ended_ = false;
};

}  // namespace

void Chunk::feedTo(host::Connector& connector, uint32_t flags) const {
    flags |= (problem.empty() ? 0 : uint32_t{EPC_INPUT_UNREADABLE}) | (isFatal ? uint32_t{EPC_INPUT_FATAL} : 0);
    connector.feed(problem.empty() ? lines : problem, flags, label, key);
}

std::string Chunk::takeFirst(uint64_t rows) {
    std::string taken(firstLines(lines, rows));
    lines.erase(0, taken.size());
    count -= rows;
    label += label > 0 ? rows : 0;
    return taken;
}

std::unique_ptr<RowSource> RowSource::open(const JobOptions& options, const FileMark& followed, size_t maxRowBytes) {
    if (!options.follow.empty()) {
        return std::make_unique<FollowedRows>(options.follow, followed);
    }
    if (!options.replay.empty()) {
        const InputOptions withRoomForEscapes{"", std::nullopt, tempDirectory(), 8 * maxRowBytes};
        // A slip in mending a line loses its row's number, outcome and key, so the whole file is checked before any
        // of it is sent. A pipe is copied for that.
        File file = openInput(options.replay);
        if (!file.isRegular()) {
            file = copyOf(file);
        }
        const auto fromTheStart = [&] {
            file.seek(0);
            return std::make_unique<ReplayedRows>(File::duplicate(file.descriptor(), options.replay),
                                                  withRoomForEscapes, options.includeUnknown);
        };
        const std::unique_ptr<RowSource> trial = fromTheStart();
        for (Chunk chunk; trial->read(chunk);) {
        }
        return fromTheStart();
    }
    const InputOptions input{options.encoding, options.delimiter, tempDirectory(), maxRowBytes};
    if (options.inputText) {
        File file = File::temporary(tempDirectory());
        file.write(*options.inputText);
        file.seek(0);
        return std::make_unique<FileRows>(std::move(file), input);
    }
    return options.input.empty() ? nullptr : std::make_unique<FileRows>(openInput(options.input), input);
}

}  // namespace epc::sim
