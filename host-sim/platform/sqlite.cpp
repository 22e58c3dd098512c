#include "platform/sqlite.hpp"

#include <sqlite3.h>

#include <thread>

#include "support/error.hpp"
#include "support/text.hpp"

namespace epc::sim::platform {
namespace {

void check(int result, sqlite3* connection) {
    if (result != SQLITE_OK && result != SQLITE_ROW && result != SQLITE_DONE) {
        throw Error(concat(sqlite3_db_filename(connection, "main"), ": ", sqlite3_errmsg(connection)));
    }
}

// SQLite's own handler backs off to 100 ms, and so hardly ever gets a turn beside a busy process.
int waitForOtherProcess(void* /*unused*/, int attempts) {
    constexpr std::chrono::microseconds pause(250);
    std::this_thread::sleep_for(pause);
    return attempts * pause < std::chrono::seconds(30) ? 1 : 0;
}

}  // namespace

Query::Query(sqlite3_stmt* statement) : statement_(statement, sqlite3_reset) {}

void Query::bind(std::string_view text) {
    const char* bytes = text.empty() ? "" : text.data();  // a null pointer would bind NULL
    check(sqlite3_bind_text64(statement_.get(), ++bound_, bytes, text.size(), SQLITE_STATIC, SQLITE_UTF8),
          sqlite3_db_handle(statement_.get()));
}

void Query::bind(int64_t number) {
    check(sqlite3_bind_int64(statement_.get(), ++bound_, number), sqlite3_db_handle(statement_.get()));
}

bool Query::next() {
    const int result = sqlite3_step(statement_.get());
    check(result, sqlite3_db_handle(statement_.get()));
    return result == SQLITE_ROW;
}

int64_t Query::number(int column) const {
    return sqlite3_column_int64(statement_.get(), column);
}

std::string_view Query::view(int column) const {
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
    return {bytes, static_cast<size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

Sqlite::Sqlite(const std::string& path) : connection_(nullptr, sqlite3_close) {
    sqlite3* opened = nullptr;
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    const int result = sqlite3_open_v2(path.c_str(), &opened, flags, nullptr);
    connection_.reset(opened);
    if (result != SQLITE_OK) {
        throw Error(concat(path, ": ", sqlite3_errstr(result)));
    }
    sqlite3_busy_handler(opened, waitForOtherProcess, nullptr);
}

void Sqlite::runScript(const std::string& sql) {
    check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr), connection_.get());
}

int64_t Sqlite::lastRowId() const {
    return sqlite3_last_insert_rowid(connection_.get());
}

void Sqlite::rollBack() {
    // Fails only if SQLite has rolled back already.
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

sqlite3_stmt* Sqlite::prepared(const char* sql) {
    auto& statement = statements_.try_emplace(sql, nullptr, sqlite3_finalize).first->second;
    if (!statement) {
        sqlite3_stmt* fresh = nullptr;
        check(sqlite3_prepare_v3(connection_.get(), sql, -1, SQLITE_PREPARE_PERSISTENT, &fresh, nullptr),
              connection_.get());
        statement.reset(fresh);
    }
    return statement.get();
}

bool Sqlite::changedRows() const {
    return sqlite3_changes(connection_.get()) > 0;
}

}  // namespace epc::sim::platform
