#include "platform/task_runner.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cstdio>

#include "platform/operations.hpp"
#include "platform/pause.hpp"
#include "platform/task_output.hpp"

namespace epc::sim::platform {
namespace {

constexpr std::chrono::seconds resumeDelay(1);

File openLock(const Database& database) {
    return {database.pathOf("tasks.lock"), O_RDWR | O_CREAT};
}

template <class Attempt>
JobResult resultOf(Attempt attempt) {
    try {
        return attempt();
    } catch (const std::exception& failure) {
        return {false, failure.what()};
    }
}

// A failing database, as on a full disk, can't record its own failure, and there is no request to answer with it.
template <class Loop>
void keepRunning(const std::stop_token& stop, Loop loop) {
    while (!stop.stop_requested()) {
        try {
            loop();
        } catch (const std::exception& failure) {
            std::fprintf(stderr, "The platform's tasks are held up: %s\n", failure.what());
            pauseFor(resumeDelay, stop);
        }
    }
}

}  // namespace

bool hasTaskRunner(const Database& database) {
    return ::flock(openLock(database).descriptor(), LOCK_SH | LOCK_NB) != 0;
}

TaskRunner::TaskRunner(TaskStore& tasks, const Options& options)
    : tasks_(tasks), options_(options), lock_(openLock(tasks.database())) {
    if (tryToLock()) {
        tasks_.endInterruptedTasks();
        tasks_.findCrashedPublications();
    }
    thread_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
}

bool TaskRunner::tryToLock() {
    return ::flock(lock_.descriptor(), LOCK_EX | LOCK_NB) == 0;
}

void TaskRunner::work(const std::stop_token& stop) {
    while (!stop.stop_requested() && !tryToLock()) {
        pauseFor(Changes::pollInterval, stop);
    }
    const std::jthread publisher([&] { keepRunning(stop, [&] { runPublications(stop); }); });
    keepRunning(stop, [&] { runTasks(stop); });
}

void TaskRunner::runTasks(const std::stop_token& stop) {
    tasks_.endInterruptedTasks();
    while (const std::optional<Task> task = tasks_.startNext(options_.eventHandlers, stop)) {
        run(*task, stop);
    }
}

void TaskRunner::run(const Task& task, const std::stop_token& platformStop) {
    std::stop_source jobStop;
    const std::stop_callback stopWithPlatform(platformStop, [&] { jobStop.request_stop(); });
    const std::jthread abortWatcher([&](const std::stop_token& jobEnded) {
        keepRunning(jobEnded, [&] {
            tasks_.waitUntil(task.id, jobEnded, [&](const Task& now) {
                if (now.status == "ABORTING") {
                    jobStop.request_stop();
                }
                return false;
            });
        });
    });
    std::string outputChecksum;
    JobResult result = resultOf([&] { return runJobs(task, jobStop, outputChecksum); });
    if (!result.succeeded && platformStop.stop_requested()) {
        result.message = "the platform stopped while the task was running";
    }
    tasks_.finish(task, result, outputChecksum);
}

JobResult TaskRunner::runJobs(const Task& task, std::stop_source& stop, std::string& outputChecksum) {
    TaskRequest request = tasks_.requestOf(task);
    OutputWriter output(tasks_.database().createFile(task.outputFile()));
    std::optional<std::string> writeFailure;
    const auto write = [&](std::string_view piece) {
        try {
            output.write(piece);
        } catch (const std::exception& failure) {
            writeFailure = failure.what();
            stop.request_stop();
        }
    };
    Job job{"", std::move(request.parameters), std::move(request.input), task.id, write, stop.get_token()};
    JobResult result;
    for (const std::string& operation : request.operations) {
        job.operation = operation;
        result = resultOf([&] {
            requireNamed(options_.operations, operation, "operation");
            return stop.stop_requested() ? JobResult{false, "aborted before it started"} : options_.runJob(job);
        });
        if (writeFailure) {
            return {false, *writeFailure};
        }
        output.endJob(result.succeeded);
        if (!result.succeeded) {
            result.message.insert(0, request.operations.size() > 1 ? operation + ": " : "");
            break;
        }
    }
    outputChecksum = output.seal();
    return result;
}

void TaskRunner::runPublications(const std::stop_token& stop) {
    const std::vector<HandlerTask> crashed = tasks_.findCrashedPublications();
    if (!crashed.empty()) {
        // Long enough for a monitor to see the state.
        pauseFor(resumeDelay, stop);
    }
    for (auto work = crashed.begin(); work != crashed.end() && !stop.stop_requested(); ++work) {
        publish(*work, stop);
    }
    while (const std::optional<HandlerTask> work = tasks_.nextPublication(stop)) {
        publish(*work, stop);
    }
}

void TaskRunner::publish(const HandlerTask& work, const std::stop_token& stop) {
    const Task task = tasks_.get(work.taskId);
    if (const auto damage = findDamage(tasks_.database(), task)) {
        tasks_.setState(work, "CORRUPTED", *damage);
        return;
    }
    tasks_.setState(work, "PUBLISHING");
    const JobResult result = resultOf([&] {
        return requireNamed(options_.eventHandlers, work.name, "event handler")
            .publish(tasks_.database().pathOf(task.outputFile()), concat(task.guid, '-', work.id), stop);
    });
    if (result.succeeded) {
        tasks_.setState(work, "PUBLISHED");
    } else {
        tasks_.setState(work, "CRASHED_PUBLISHING", result.message);
    }
}

}  // namespace epc::sim::platform
