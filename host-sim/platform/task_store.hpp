// Tasks and their event handlers in the database: every change of a status or state is here.
#pragma once

#include "platform/changes.hpp"
#include "platform/database.hpp"
#include "platform/http.hpp"
#include "platform/platform.hpp"

namespace epc::sim::platform {

struct TaskRequest {
    std::string typeId;
    std::vector<std::string> operations;
    Pairs parameters;
    /// The bound endpoint that asked, and what was posted to it.
    std::string endpoint;
    std::optional<std::string> input;
};

struct Task {
    int64_t id = 0;
    std::string guid;
    std::string typeId;
    /// WAITING, RUNNING, ABORTING, FINISHED_OK, FINISHED_FAILURE or ABORTED.
    std::string status;
    std::string message;
    /// Empty if no output was kept.
    std::string outputChecksum;

    bool hasEnded() const { return status.starts_with("FINISHED") || status == "ABORTED"; }
    std::string inputFile() const { return "tasks/" + guid + ".input.json"; }
    std::string outputFile() const { return "tasks/" + guid + ".jsonl"; }
};

/// One event handler's work on one task.
struct HandlerTask {
    int64_t id = 0;
    int64_t taskId = 0;
    std::string name;
    std::string state;
    std::string message;
};

class TaskStore {
public:
    explicit TaskStore(Database& database) : database_(database) {}

    Database& database() { return database_; }

    Task enqueue(const TaskRequest& request);
    /// Ends a waiting task, marks a running one, and leaves any other as it is.
    void abort(const Task& task);

    std::optional<Task> find(int64_t id);
    std::optional<Task> find(const EndpointTarget& target);
    /// For a task that is known to exist.
    Task get(int64_t id);
    std::vector<Task> latest(int64_t skipped, int64_t count);
    std::vector<HandlerTask> handlersOf(int64_t taskId);
    TaskRequest requestOf(const Task& task);
    /// Returns false if told to stop.
    bool waitUntil(int64_t id, const std::stop_token& stop, const std::function<bool(const Task&)>& condition);

    // The rest is for the process that holds the task lock.

    /// Waits for the oldest waiting task, and marks it as running. Returns nothing if told to stop.
    std::optional<Task> startNext(const std::vector<EventHandler>& handlers, const std::stop_token& stop);
    void finish(const Task& task, const JobResult& result, const std::string& outputChecksum);
    void endInterruptedTasks();

    /// Marks the publications that were under way as crashed, and returns all that have crashed.
    std::vector<HandlerTask> findCrashedPublications();
    /// Waits for the oldest one that is ready. Returns nothing if told to stop.
    std::optional<HandlerTask> nextPublication(const std::stop_token& stop);
    void setState(const HandlerTask& handler, std::string_view state, std::string_view message = "");

private:
    template <class Row, class... Values>
    std::vector<Row> select(const char* sql, const Values&... values);
    void announceEnd(const Task& task);

    Database& database_;
    Changes changes_;
};

}  // namespace epc::sim::platform
