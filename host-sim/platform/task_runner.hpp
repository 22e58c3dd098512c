#pragma once

#include <thread>

#include "platform/task_store.hpp"

namespace epc::sim::platform {

/// Whether any process, this one included, runs the folder's tasks.
bool hasTaskRunner(const Database& database);

/// Runs the queued tasks on one thread, and their event handlers on another. Of the processes that share a folder,
/// one does so; the others stand by to take over.
class TaskRunner {
public:
    /// Unless another process has the lock, what a crash left behind is marked as such by the time this returns.
    TaskRunner(TaskStore& tasks, const Options& options);

private:
    bool tryToLock();
    void work(const std::stop_token& stop);
    void runTasks(const std::stop_token& stop);
    void run(const Task& task, const std::stop_token& platformStop);
    JobResult runJobs(const Task& task, std::stop_source& stop, std::string& outputChecksum);
    void runPublications(const std::stop_token& stop);
    void publish(const HandlerTask& work, const std::stop_token& stop);

    TaskStore& tasks_;
    const Options& options_;
    File lock_;
    std::jthread thread_;
};

}  // namespace epc::sim::platform
