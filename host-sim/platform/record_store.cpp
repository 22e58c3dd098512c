#include "platform/record_store.hpp"

#include <Poco/UUIDGenerator.h>
#include <fcntl.h>

#include "support/digest.hpp"

namespace epc::sim::platform {
namespace {

constexpr int64_t ticksPerSecond = 10'000'000;
constexpr int32_t nanosPerTick = 100;

/// A larger body goes into a file, so that it never keeps the database from other requests.
constexpr size_t largestInDatabase = 1 << 20;

std::string_view bytesForDatabase(const RecordBody& body) {
    return body.bytes.size() <= largestInDatabase ? body.bytes : std::string_view();
}

/// A repeated request gets the ID that it got before, so its key needn't be stored.
std::string idFor(const Database& database, const std::string& endpoint, std::string_view key, const RecordBody& body) {
    const std::string name = Sha256().add(json::quote(endpoint)).add(key).add("\n").add(body.bytes).finishAsHex();
    return Poco::UUIDGenerator().createFromName(Poco::UUID(database.identity()), name).toString();
}

int64_t firstTickFrom(Instant instant) {
    return instant.seconds * ticksPerSecond + (instant.nanos + nanosPerTick - 1) / nanosPerTick;
}

std::string formatTicks(int64_t ticks) {
    static const IsoNotation notation{.fractionDigits = 7};
    return formatIso({ticks / ticksPerSecond, static_cast<int32_t>(ticks % ticksPerSecond) * nanosPerTick}, notation);
}

/// Writes a record in two steps, since a body in a file must be sent without holding the database.
class RecordWriter {
public:
    RecordWriter(const Database& database, BodyBuffer& out) : database_(database), out_(out) {}

    /// Takes a row of: created, id, is_json, file, body.
    void start(const Query& row) {
        isJson_ = row.number(2) != 0;
        append(out_.text, R"({"ID":")", row.view(1), R"(","Created":")", formatTicks(row.number(0)), R"(","Data":)",
               isJson_ ? "" : "\"");
        if (row.view(3).empty()) {
            appendData(row.view(4));
            appendEnd();
        } else {
            file_ = File(database_.pathOf(row.view(3)), O_RDONLY);
        }
    }

    bool mustSend() const { return file_.isOpen() || out_.text.size() >= BodyBuffer::pieceSize; }

    void send() {
        if (file_.isOpen()) {
            file_.forEachPiece([this](std::string_view piece) {
                appendData(piece);
                out_.sendIfLarge();
            });
            appendEnd();
            file_ = {};
        }
        out_.sendIfLarge();
    }

private:
    void appendData(std::string_view bytes) {
        isJson_ ? append(out_.text, bytes) : json::appendEscaped(out_.text, bytes);
    }
    void appendEnd() { out_.text += isJson_ ? "}" : "\"}"; }

    const Database& database_;
    BodyBuffer& out_;
    bool isJson_ = true;
    File file_;
};

}  // namespace

std::string RecordStore::saveIfLarge(const RecordBody& body) {
    if (body.bytes.size() <= largestInDatabase) {
        return "";
    }
    std::string name = "bodies/" + randomUuid();
    try {
        File file = database_.createFile(name);
        file.write(body.bytes);
        file.sync();
    } catch (const std::exception&) {
        database_.removeFile(name);
        throw;
    }
    return name;
}

std::string RecordStore::add(const std::string& endpoint, const RecordBody& body, std::string_view key) {
    std::string id = key.empty() ? randomUuid() : idFor(database_, endpoint, key, body);
    const std::string file = saveIfLarge(body);
    bool isNew = false;
    // The time is taken inside the transaction, and passes every earlier one, so records become visible in order.
    database_.write([&](Sqlite& sql) {
        isNew = sql.run(
            "INSERT INTO records (created, endpoint, id, is_json, file, body) VALUES "
            "(max(?, coalesce((SELECT seq + 1 FROM sqlite_sequence WHERE name = 'records'), 0)), ?, ?, ?, ?, ?) "
            "ON CONFLICT (id) DO NOTHING",
            firstTickFrom(Instant::now()), endpoint, id, body.isJson, file, bytesForDatabase(body));
    });
    if (!isNew && !file.empty()) {
        database_.removeFile(file);
    }
    return id;
}

bool RecordStore::replace(const EndpointTarget& target, const RecordBody& body) {
    const std::string file = saveIfLarge(body);
    return change(target, file, [&](Sqlite& sql) {
        sql.run("UPDATE records SET is_json = ?, file = ?, body = ? WHERE id = ?", body.isJson, file,
                bytesForDatabase(body), target.id);
    });
}

bool RecordStore::remove(const EndpointTarget& target) {
    return change(target, "", [&](Sqlite& sql) { sql.run("DELETE FROM records WHERE id = ?", target.id); });
}

// Does the work if the record exists, and removes the file that is then of no use.
bool RecordStore::change(const EndpointTarget& target, const std::string& newFile,
                         const std::function<void(Sqlite&)>& work) {
    std::optional<std::string> oldFile;
    database_.write([&](Sqlite& sql) {
        if (Query row = sql.query("SELECT file FROM records WHERE id = ? AND endpoint = ?", target.id, target.endpoint);
            row.next()) {
            oldFile = row.text(0);
        }
        if (oldFile) {
            work(sql);
        }
    });
    if (const std::string unused = oldFile.value_or(newFile); !unused.empty()) {
        database_.removeFile(unused);
    }
    return oldFile.has_value();
}

bool RecordStore::writeOne(const EndpointTarget& target, BodyBuffer& out) {
    RecordWriter writer(database_, out);
    const bool found = database_.read([&](Sqlite& sql) {
        Query row = sql.query("SELECT created, id, is_json, file, body FROM records WHERE id = ? AND endpoint = ?",
                              target.id, target.endpoint);
        if (!row.next()) {
            return false;
        }
        writer.start(row);
        return true;
    });
    writer.send();
    return found;
}

void RecordStore::writeList(const std::string& endpoint, Instant since, int64_t limit, BodyBuffer& out) {
    RecordWriter writer(database_, out);
    int64_t from = firstTickFrom(since);
    int64_t written = 0;
    // A piece at a time, so that a slow reader holds nothing.
    const auto readPiece = [&](Sqlite& sql) {
        Query row = sql.query(
            "SELECT created, id, is_json, file, body FROM records INDEXED BY records_by_endpoint "
            "WHERE endpoint = ? AND created >= ? ORDER BY created",
            endpoint, from);
        while (!writer.mustSend() && written < limit && row.next()) {
            out.text += written++ == 0 ? "" : ",";
            writer.start(row);
            from = row.number(0) + 1;
        }
        return writer.mustSend();
    };
    out.text += '[';
    while (database_.read(readPiece)) {
        writer.send();
    }
    out.text += ']';
}

}  // namespace epc::sim::platform
