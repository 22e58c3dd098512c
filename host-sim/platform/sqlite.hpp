// A thin layer on SQLite's C API. Each failure is an Error that names the database and the cause.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

struct sqlite3;
struct sqlite3_stmt;

namespace epc::sim::platform {

/// One use of a prepared statement.
class Query {
public:
    explicit Query(sqlite3_stmt* statement);

    /// Text isn't copied, so it must outlive the query.
    void bind(std::string_view text);
    void bind(int64_t number);

    /// Steps to the next row, if there is one.
    bool next();
    int64_t number(int column) const;
    /// Valid until the next step.
    std::string_view view(int column) const;
    std::string text(int column) const { return std::string(view(column)); }

private:
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
    int bound_ = 0;
};

/// A connection, for one thread at a time.
class Sqlite {
public:
    explicit Sqlite(const std::string& path);

    /// `sql` is a literal: it is prepared once, and found again by its address.
    template <class... Values>
    Query query(const char* sql, const Values&... values) {
        Query query(prepared(sql));
        (query.bind(values), ...);
        return query;
    }

    /// Runs a statement that returns no rows, and says whether it changed any.
    template <class... Values>
    bool run(const char* sql, const Values&... values) {
        query(sql, values...).next();
        return changedRows();
    }

    void runScript(const std::string& sql);
    int64_t lastRowId() const;
    /// Ends the open transaction, if there is one.
    void rollBack();

private:
    sqlite3_stmt* prepared(const char* sql);
    bool changedRows() const;

    std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
    std::unordered_map<const char*, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> statements_;
};

}  // namespace epc::sim::platform
