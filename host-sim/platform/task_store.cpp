#include "platform/task_store.hpp"

#include <fcntl.h>

#include "support/digest.hpp"

namespace epc::sim::platform {
namespace {

// Any other topic is a task's ID.
constexpr int64_t queueTopic = -1;
constexpr int64_t publicationTopic = -2;

// The tables' first columns stand in the order of these structs' members.
void readRow(const Query& row, Task& task) {
    task = {row.number(0), row.text(1), row.text(2), row.text(3), row.text(4), row.text(5)};
}

void readRow(const Query& row, HandlerTask& handler) {
    handler = {row.number(0), row.number(1), row.text(2), row.text(3), row.text(4)};
}

void readRow(const Query& row, std::string& text) {
    text = row.view(0);
}

template <class Row>
std::optional<Row> firstOf(std::vector<Row> rows) {
    return rows.empty() ? std::nullopt : std::optional(std::move(rows.front()));
}

std::string toJson(const TaskRequest& request) {
    json::Array operations;
    for (const std::string& name : request.operations) {
        operations.text(name);
    }
    json::Object parameters;
    for (const auto& [name, value] : request.parameters) {
        parameters.text(name, value);
    }
    return json::Object()
        .raw("Operations", operations.str())
        .object("Parameters", parameters)
        .flag("HasInput", request.input.has_value())
        .str();
}

}  // namespace

template <class Row, class... Values>
std::vector<Row> TaskStore::select(const char* sql, const Values&... values) {
    return database_.read([&](Sqlite& connection) {
        std::vector<Row> rows;
        for (Query row = connection.query(sql, values...); row.next();) {
            readRow(row, rows.emplace_back());
        }
        return rows;
    });
}

Task TaskStore::enqueue(const TaskRequest& request) {
    Task task{.guid = randomUuid(), .typeId = request.typeId, .status = "WAITING"};
    if (request.input) {
        database_.createFile(task.inputFile()).write(*request.input);
    }
    const std::string json = toJson(request);
    database_.write([&](Sqlite& sql) {
        sql.run("INSERT INTO tasks (guid, type_id, status, endpoint, request) VALUES (?, ?, ?, ?, ?)", task.guid,
                task.typeId, task.status, request.endpoint, json);
        task.id = sql.lastRowId();
    });
    changes_.announce(queueTopic);
    return task;
}

void TaskStore::abort(const Task& task) {
    bool ended = false;
    database_.write([&](Sqlite& sql) {
        ended = sql.run(
            "UPDATE tasks SET status = 'ABORTED', message = 'aborted before it started' "
            "WHERE id = ? AND status = 'WAITING'",
            task.id);
        sql.run("UPDATE tasks SET status = 'ABORTING' WHERE id = ? AND status = 'RUNNING'", task.id);
    });
    ended ? announceEnd(task) : changes_.announce(task.id);
}

void TaskStore::announceEnd(const Task& task) {
    database_.removeFile(task.inputFile());
    changes_.announce(task.id);
}

std::optional<Task> TaskStore::find(int64_t id) {
    return firstOf(select<Task>("SELECT * FROM tasks WHERE id = ?", id));
}

std::optional<Task> TaskStore::find(const EndpointTarget& target) {
    return firstOf(select<Task>("SELECT * FROM tasks WHERE guid = ? AND endpoint = ?", target.id, target.endpoint));
}

Task TaskStore::get(int64_t id) {
    if (std::optional<Task> task = find(id)) {
        return std::move(*task);
    }
    throw Error(concat("task ", id, " is missing from the database"));
}

std::vector<Task> TaskStore::latest(int64_t skipped, int64_t count) {
    return select<Task>("SELECT * FROM tasks ORDER BY id DESC LIMIT ? OFFSET ?", count, skipped);
}

std::vector<HandlerTask> TaskStore::handlersOf(int64_t taskId) {
    return select<HandlerTask>("SELECT * FROM handler_tasks WHERE task = ? ORDER BY id", taskId);
}

TaskRequest TaskStore::requestOf(const Task& task) {
    const json::Document stored(select<std::string>("SELECT request FROM tasks WHERE id = ?", task.id).at(0));
    TaskRequest request;
    for (const json::Value& name : stored["Operations"]) {
        request.operations.push_back(name.text());
    }
    for (const json::Value& parameter : stored["Parameters"]) {
        request.parameters.emplace_back(parameter.key, parameter.text());
    }
    if (stored["HasInput"].isTrue()) {
        request.input = File(database_.pathOf(task.inputFile()), O_RDONLY).readAll();
    }
    return request;
}

bool TaskStore::waitUntil(int64_t id, const std::stop_token& stop, const std::function<bool(const Task&)>& condition) {
    return changes_.waitUntil(id, stop, [&] { return condition(get(id)); });
}

std::optional<Task> TaskStore::startNext(const std::vector<EventHandler>& handlers, const std::stop_token& stop) {
    std::optional<Task> next;
    const auto start = [&](Sqlite& sql) {
        if (!sql.run("UPDATE tasks SET status = 'RUNNING' WHERE id = ? AND status = 'WAITING'", next->id)) {
            next.reset();  // aborted just now
            return;
        }
        for (const EventHandler& handler : handlers) {
            sql.run("INSERT INTO handler_tasks (task, name, state) VALUES (?, ?, 'RECEIVING')", next->id, handler.name);
        }
    };
    changes_.waitUntil(queueTopic, stop, [&] {
        next = firstOf(select<Task>("SELECT * FROM tasks WHERE status = 'WAITING' ORDER BY id LIMIT 1"));
        if (next) {
            database_.write(start);
        }
        return next.has_value();
    });
    return next;
}

void TaskStore::finish(const Task& task, const JobResult& result, const std::string& outputChecksum) {
    database_.write([&](Sqlite& sql) {
        sql.run(
            "UPDATE tasks SET message = ?, output_checksum = ?, status = CASE WHEN ? THEN 'FINISHED_OK' "
            "WHEN status = 'ABORTING' THEN 'ABORTED' ELSE 'FINISHED_FAILURE' END WHERE id = ?",
            result.message, outputChecksum, result.succeeded, task.id);
        sql.run(result.succeeded ? "UPDATE handler_tasks SET state = 'READY' WHERE task = ?"
                                 : "DELETE FROM handler_tasks WHERE task = ?",
                task.id);
    });
    announceEnd(task);
    changes_.announce(publicationTopic);
}

void TaskStore::endInterruptedTasks() {
    for (const Task& task : select<Task>("SELECT * FROM tasks WHERE status IN ('RUNNING', 'ABORTING')")) {
        database_.removeFile(task.outputFile());
        database_.write([&](Sqlite& sql) {
            sql.run(
                "UPDATE tasks SET status = iif(status = 'ABORTING', 'ABORTED', 'FINISHED_FAILURE'), "
                "message = 'the platform crashed while the task was running' WHERE id = ?",
                task.id);
            sql.run("UPDATE handler_tasks SET state = 'CRASHED_RECEIVING' WHERE task = ?", task.id);
        });
        announceEnd(task);
    }
}

std::vector<HandlerTask> TaskStore::findCrashedPublications() {
    database_.write([](Sqlite& sql) {
        sql.run("UPDATE handler_tasks SET state = 'CRASHED_PUBLISHING' WHERE state = 'PUBLISHING'");
    });
    return select<HandlerTask>("SELECT * FROM handler_tasks WHERE state = 'CRASHED_PUBLISHING' ORDER BY id");
}

std::optional<HandlerTask> TaskStore::nextPublication(const std::stop_token& stop) {
    std::optional<HandlerTask> next;
    changes_.waitUntil(publicationTopic, stop, [&] {
        next = firstOf(select<HandlerTask>("SELECT * FROM handler_tasks WHERE state = 'READY' ORDER BY id LIMIT 1"));
        return next.has_value();
    });
    return next;
}

void TaskStore::setState(const HandlerTask& handler, std::string_view state, std::string_view message) {
    database_.write([&](Sqlite& sql) {
        sql.run("UPDATE handler_tasks SET state = ?, message = ? WHERE id = ?", state, message, handler.id);
    });
}

}  // namespace epc::sim::platform
