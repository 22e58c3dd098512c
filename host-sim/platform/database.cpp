#include "platform/database.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <filesystem>
#include <thread>
#include <utility>

#include "support/digest.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace epc::sim::platform {
namespace {

constexpr std::string_view databaseName = "platform.db";

// A change to the tables needs a new version, an upgrade from this one, and a fixture in tests/unit/platform.
constexpr int64_t formatVersion = 1;
constexpr std::string_view tables = R"(
CREATE TABLE platform (identity TEXT NOT NULL);
CREATE TABLE records (
    created INTEGER PRIMARY KEY AUTOINCREMENT, -- in 100 ns since 1970
    endpoint TEXT NOT NULL,
    id TEXT NOT NULL UNIQUE,
    is_json INTEGER NOT NULL,
    file TEXT NOT NULL, -- holds a large body
    body TEXT NOT NULL);
CREATE INDEX records_by_endpoint ON records (endpoint);
CREATE TABLE tasks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    guid TEXT NOT NULL UNIQUE,
    type_id TEXT NOT NULL,
    status TEXT NOT NULL,
    message TEXT NOT NULL DEFAULT '',
    output_checksum TEXT NOT NULL DEFAULT '',
    endpoint TEXT NOT NULL, -- the bound endpoint that started it
    request TEXT NOT NULL); -- JSON: Operations, Parameters, HasInput
CREATE INDEX tasks_by_status ON tasks (status);
CREATE TABLE handler_tasks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    task INTEGER NOT NULL REFERENCES tasks,
    name TEXT NOT NULL,
    state TEXT NOT NULL,
    message TEXT NOT NULL DEFAULT '');
CREATE INDEX handler_tasks_by_task ON handler_tasks (task);
CREATE INDEX handler_tasks_by_state ON handler_tasks (state);
)";

std::string createFolder(const std::string& path) {
    std::error_code error;
    std::filesystem::create_directories(path, error);
    if (error) {
        throw Error(concat("can't create the folder \"", path, "\": ", error.message()));
    }
    return std::filesystem::absolute(path);
}

int64_t numberFrom(Query query) {
    query.next();
    return query.number(0);
}

}  // namespace

Database::Database(const std::string& directory)
    : directory_(createFolder(directory)), connection_(pathOf(databaseName)) {
    prepareFormat();
    Query row = connection_.query("SELECT identity FROM platform");
    row.next();
    identity_ = row.text(0);
}

void Database::prepareFormat() {
    // SQLite doesn't wait for its turn to switch to WAL, so processes that start together queue here.
    const File folder(directory_, O_RDONLY | O_DIRECTORY);
    while (::flock(folder.descriptor(), LOCK_EX) != 0 && errno == EINTR) {
    }
    const int64_t version = numberFrom(connection_.query("PRAGMA user_version"));
    if (version > formatVersion) {
        throw Error(concat(pathOf(databaseName), " has format version ", version, ", and this host-sim reads up to ",
                           formatVersion, ": use a newer one"));
    }
    if (version == 0 && numberFrom(connection_.query("SELECT count(*) FROM sqlite_schema")) > 0) {
        throw Error(pathOf(databaseName) + " isn't a database of the platform");
    }
    // An empty database has nothing to lose, so its switch to WAL needn't wait for the disk.
    connection_.runScript(
        "PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
        "PRAGMA wal_autocheckpoint = 8000; PRAGMA cache_size = -32000");
    if (version == 0) {
        connection_.runScript(concat("BEGIN IMMEDIATE;", tables, "INSERT INTO platform VALUES ('", randomUuid(),
                                     "'); PRAGMA user_version = ", formatVersion, "; COMMIT"));
    }
}

std::string Database::pathOf(std::string_view name) const {
    return concat(directory_, '/', name);
}

File Database::createFile(std::string_view name) const {
    const std::filesystem::path path = pathOf(name);
    createFolder(path.parent_path());
    return {path, O_WRONLY | O_CREAT | O_TRUNC};
}

void Database::removeFile(std::string_view name) const {
    std::error_code ignored;  // a file that stays behind only takes room
    std::filesystem::remove(pathOf(name), ignored);
}

void Database::write(const std::function<void(Sqlite&)>& work) {
    Write own{work};
    std::unique_lock lock(queueMutex_);
    queue_.push_back(&own);
    own.woken.wait(lock, [&] { return own.done || !committing_; });
    if (!own.done) {
        committing_ = true;
        // A commit costs several times an insert, so connections that are ready to run get the chance to join it.
        lock.unlock();
        std::this_thread::yield();
        lock.lock();
        const std::vector<Write*> group = std::exchange(queue_, {});
        lock.unlock();
        const std::exception_ptr failure = commit(group);
        lock.lock();
        committing_ = false;
        for (Write* member : group) {
            member->failure = failure;
            member->done = true;
            member->woken.notify_one();
        }
        if (!queue_.empty()) {
            queue_.front()->woken.notify_one();
        }
    }
    if (own.failure) {
        std::rethrow_exception(own.failure);
    }
}

std::exception_ptr Database::commit(const std::vector<Write*>& group) {
    const std::lock_guard lock(connectionMutex_);
    try {
        connection_.run("BEGIN IMMEDIATE");
        for (const Write* member : group) {
            member->work(connection_);
        }
        connection_.run("COMMIT");
        return nullptr;
    } catch (const std::exception&) {
        connection_.rollBack();
        return std::current_exception();
    }
}

}  // namespace epc::sim::platform
