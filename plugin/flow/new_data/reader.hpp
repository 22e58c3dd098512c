#pragma once

#include "flow/errand.hpp"
#include "flow/new_data/checkpoint.hpp"
#include "flow/new_data/page.hpp"

namespace epc::flow {

/// One run of getnewdata: delivers each record that the checkpoint doesn't cover, once.
class NewDataReader {
public:
    /// Reads the run's checkpoint. Throws ErrorAt.
    explicit NewDataReader(Context& context);

    io::Task<Verdict> run(Errand& errand);
    /// Whether the run has written any output row.
    bool foundAny() const { return foundAny_; }

private:
    /// Ends the reading early, with its verdict.
    struct Ended {
        Verdict verdict;
    };

    io::Task<> readAll();
    io::Task<bool> isTheEnd(const std::vector<Window::Record>& ties);
    io::Task<> fetch(std::optional<Instant> since, size_t size);
    void aim(const std::optional<Instant>& since, size_t size);
    void deliverPage();
    void writeRecords(const std::vector<const json::Value*>& records);
    void raiseFloor();
    void saveIfDue();
    void save();
    [[noreturn]] void fail(const std::string& cause) const;
    [[noreturn]] void failOnCap(size_t cap) const;

    Context& context_;
    const step::CallPlan& plan_;
    const step::NewData& settings_;
    http::Url url_;
    NewDataCheckpoint checkpoint_;
    Window& window_ = checkpoint_.window;

    Errand* errand_ = nullptr;
    Page page_;
    /// The page's new records as an array. Kept for its memory.
    std::string list_;
    /// Every record older than this has been seen by this run.
    std::optional<Instant> cursor_;
    std::optional<Window::RunTimes> times_;
    double startedAt_ = 0;
    size_t longestPage_ = 0;
    uint64_t pages_ = 0;
    int64_t delivered_ = 0;
    size_t unsaved_ = 0;
    bool foundAny_ = false;
};

}  // namespace epc::flow
