// An API that lists records by `since` and `limit`, on a clock that the test sets, and a host that reads it.
#pragma once

#include <random>

#include "host.hpp"

namespace epc::test {

/// Times are milliseconds after 2026-10-23T08:00:00Z. Change it only between runs, or from `interfere`.
class RecordApi {
public:
    struct Record {
        std::string id;
        int64_t stamp;
        int64_t visibleAt;
    };
    enum class Notation { dotNet, zoned, epochSeconds, epochMilliseconds };

    /// Adds `count` records that are visible from now on, or from `visibleAt`. IDs count from "1".
    void add(int64_t stamp, size_t count = 1, int64_t visibleAt = INT64_MIN);
    std::string write(int64_t stamp) const;

    /// Oldest first.
    std::vector<Record> records;
    int64_t now = 0;
    Notation notation = Notation::dotNet;
    size_t cap = SIZE_MAX;
    bool cutsSinceToSeconds = false;
    bool shufflesTies = true;
    /// Sees each request first, and may answer it.
    std::function<std::optional<Reply>()> interfere;
    size_t listed = 0;

private:
    Reply list(const Request& request);
    int64_t read(const std::string& since) const;

    std::minstd_rand random_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): each test must repeat exactly

public:
    /// Last, so that it stops first.
    Server server{[this](const Request& request) { return list(request); }};
};

/// Runs getnewdata again and again, each time from the checkpoint of the run before.
struct Subscriber {
    /// `settings` are further members of the step.
    Job job(const std::string& settings = "") const;
    /// Returns the IDs delivered, sorted.
    Lines read(const std::string& settings = "");

    std::string url;
    std::string checkpoint = "{}";
    Result last;
};

/// "first" to "last", sorted as text.
Lines ids(size_t first, size_t last);
Lines sorted(Lines lines);

/// The content of a file in tests/fixtures.
std::string fixture(const std::string& name);

}  // namespace epc::test
