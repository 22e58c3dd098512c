#include "platform/bound_endpoint.hpp"

#include "platform/operations.hpp"
#include "platform/task_output.hpp"
#include "platform/task_runner.hpp"

namespace epc::sim::platform {
namespace {

std::string_view endpointStatusOf(const Task& task) {
    static const std::map<std::string, std::string_view> names = {{"WAITING", "Scheduled"},
                                                                  {"RUNNING", "InProgress"},
                                                                  {"ABORTING", "InProgress"},
                                                                  {"FINISHED_OK", "FinishedSuccess"},
                                                                  {"FINISHED_FAILURE", "FailedConnector"},
                                                                  {"ABORTED", "FailedCancelledByUser"}};
    return names.at(task.status);
}

// In the client's own spelling of the host, since it sends credentials to one origin only.
std::string linkTo(const Task& task, const Request& request) {
    std::vector<std::string_view> segments = split(request.path, '/');
    std::erase(segments, "");
    segments.resize(EndpointTarget::segmentCount);
    const auto host = request.header("Host");
    return concat(host ? "http://" : "", host.value_or(""), '/', join(segments, "/"), '/', task.guid);
}

Response describe(TaskStore& tasks, const Task& task, const Request& request) {
    std::string start = json::Object()
                            .text("ID", task.guid)
                            .text("Status", endpointStatusOf(task))
                            .text("Link", linkTo(task, request))
                            .textOrNull("Message", task.message)
                            .raw("Result", "")
                            .str();
    start.pop_back();  // the closing brace follows the rows
    return {.body = std::move(start), .writeRest = [&tasks, task](BodyBuffer& out) {
                task.hasEnded() ? writeRows(tasks.database(), task, out) : append(out.text, "null");
                out.text += '}';
            }};
}

Task submit(TaskStore& tasks, const Options& options, const Endpoint& endpoint, const Request& request) {
    const Operation& operation = requireNamed(options.operations, endpoint.operation, "operation");
    TaskRequest wanted{.typeId = typeIdOf(operation), .operations = {operation.name}, .endpoint = endpoint.path};
    if (std::string body = request.readBody(maxBodyBytes); !body.empty()) {
        requireJson(body);
        wanted.input = std::move(body);
    }
    Task task = tasks.enqueue(wanted);
    if (endpoint.asynchronous) {
        return task;
    }
    const auto nobodyRunsIt = [&] { return !options.runJob && !hasTaskRunner(tasks.database()); };
    tasks.waitUntil(task.id, request.stop, [&](const Task& now) { return now.hasEnded() || nobodyRunsIt(); });
    task = tasks.get(task.id);
    if (!task.hasEnded()) {
        task.message = "no process is running this folder's tasks";
    }
    return task;
}

}  // namespace

Response serveBoundEndpoint(TaskStore& tasks, const Options& options, const Endpoint& endpoint, const Request& request,
                            const EndpointTarget& target) {
    if (target.id.empty()) {
        if (request.method != "POST") {
            request.refuseMethod("POST");
        }
        return describe(tasks, submit(tasks, options, endpoint, request), request);
    }
    if (request.method != "GET" && request.method != "DELETE") {
        request.refuseMethod("GET, DELETE");
    }
    std::optional<Task> task = tasks.find(target);
    if (!task) {
        throw Refusal(404, concat(endpoint.path, " has no task ", excerpt(target.id)));
    }
    if (request.method == "DELETE") {
        tasks.abort(*task);
        task = tasks.get(task->id);
    }
    return describe(tasks, *task, request);
}

}  // namespace epc::sim::platform
