#include "platform/task_services.hpp"

#include <array>
#include <limits>
#include <set>

#include "platform/operations.hpp"
#include "platform/xml.hpp"

namespace epc::sim::platform {
namespace {

constexpr size_t maxRequestBytes = 4 << 20;
constexpr int64_t maxPageSize = 100'000;
constexpr int64_t maxNumber = std::numeric_limits<int64_t>::max();
constexpr std::string_view xmlType = "application/xml; charset=utf-8";

struct Call {
    TaskStore& tasks;
    const std::vector<Operation>& operations;
    const XmlElement& request;
};

int64_t numberIn(const XmlElement& element, int64_t maximum) {
    const auto number = toNumber<int64_t>(trim(element.text));
    if (!number || *number < 0 || *number > maximum) {
        throw Refusal(400, concat('<', element.name, "> must be a whole number from 0 to ", maximum, ", not \"",
                                  excerpt(element.text), '"'));
    }
    return *number;
}

Pairs parametersOf(const XmlElement& request) {
    const XmlElement* list = request.find("parameters");
    if (list == nullptr) {
        return {};
    }
    list->allowOnly({"parameter"});
    Pairs parameters;
    std::set<std::string_view> names;
    for (const XmlElement& parameter : list->children) {
        const auto& attributes = parameter.attributes;
        if (!attributes.contains("name") || !attributes.contains("value")) {
            throw Refusal(400, "<parameter> needs the attributes name and value");
        }
        if (!names.insert(attributes.at("name")).second) {
            throw Refusal(400, concat("the parameter \"", excerpt(attributes.at("name")), "\" is given twice"));
        }
        parameters.emplace_back(attributes.at("name"), attributes.at("value"));
    }
    return parameters;
}

const Operation& operationIn(const XmlElement& element, Operation::Kind kind, const Call& call) {
    const Operation& operation = requireNamed(call.operations, trim(element.text), "operation");
    if (operation.kind != kind) {
        throw Refusal(400, concat('"', operation.name, "\" is ",
                                  kind == Operation::Kind::load ? "an export operation: use invokeExportOperation"
                                                                : "a load operation: use invokeLoadOperation"));
    }
    return operation;
}

std::string enqueue(const Call& call, TaskRequest request) {
    request.parameters = parametersOf(call.request);
    return xmlElement("taskId", concat(call.tasks.enqueue(request).id));
}

template <Operation::Kind kind>
std::string invokeOne(const Call& call) {
    call.request.allowOnly({"name", "parameters"});
    const Operation& operation = operationIn(call.request.require("name"), kind, call);
    return enqueue(call, {typeIdOf(operation), {operation.name}});
}

std::string invokeMultiLoad(const Call& call) {
    call.request.allowOnly({"operations", "parameters"});
    const XmlElement& list = call.request.require("operations");
    list.allowOnly({"operation"});
    if (list.children.empty()) {
        throw Refusal(400, "<operations> needs an <operation>");
    }
    TaskRequest request{"multiLoad"};
    for (const XmlElement& element : list.children) {
        const Operation& operation = operationIn(element, Operation::Kind::load, call);
        append(request.typeId, request.operations.empty() ? '.' : '+', typeIdOf(operation));
        request.operations.push_back(operation.name);
    }
    return enqueue(call, std::move(request));
}

std::string summaryOf(const Task& task) {
    return xmlElement("id", concat(task.id)) + xmlText("typeId", task.typeId) + xmlText("status", task.status);
}

std::string getTasks(const Call& call) {
    call.request.allowOnly({"offset", "count"});
    const auto numberOr = [&](std::string_view name, int64_t usual, int64_t most) {
        const XmlElement* given = call.request.find(name);
        return given == nullptr || (trim(given->text).empty() && given->children.empty()) ? usual
                                                                                          : numberIn(*given, most);
    };
    const int64_t page = numberOr("offset", 0, maxNumber / maxPageSize);
    const int64_t pageSize = numberOr("count", 50, maxPageSize);
    std::string list;
    for (const Task& task : call.tasks.latest(page * pageSize, pageSize)) {
        list += xmlElement("task", summaryOf(task));
    }
    return xmlElement("tasks", list);
}

std::optional<Task> taskOf(const Call& call) {
    call.request.allowOnly({"taskId"});
    return call.tasks.find(numberIn(call.request.require("taskId"), maxNumber));
}

std::string causeElement(std::string_view message) {
    return message.empty() ? "" : xmlText("message", message);
}

std::string getTaskStatus(const Call& call) {
    std::optional<Task> task = taskOf(call);
    if (!task) {
        return "<id></id><typeId></typeId><status>NOT_FOUND</status><eventHandlerTasks></eventHandlerTasks>";
    }
    std::string handlers;
    for (const HandlerTask& handler : call.tasks.handlersOf(task->id)) {
        handlers += xmlElement("task", xmlText("name", handler.name) + xmlElement("id", concat(handler.id)) +
                                           xmlText("state", handler.state) + causeElement(handler.message));
    }
    return summaryOf(*task) + xmlElement("eventHandlerTasks", handlers) +
           (task->status == "FINISHED_OK" ? "" : causeElement(task->message));
}

std::string abortTask(const Call& call) {
    if (const std::optional<Task> task = taskOf(call)) {
        call.tasks.abort(*task);
    }
    return getTaskStatus(call);
}

struct Service {
    std::string_view name;
    /// Returns the content of the answer's root element.
    std::string (*answer)(const Call&);
};

constexpr std::array services = {
    Service{"invokeLoadOperation", invokeOne<Operation::Kind::load>},
    Service{"invokeMultiLoadOperation", invokeMultiLoad},
    Service{"invokeExportOperation", invokeOne<Operation::Kind::exportData>},
    Service{"getTasks", getTasks},
    Service{"getTaskStatus", getTaskStatus},
    Service{"abortTask", abortTask},
};

}  // namespace

bool isForTaskServices(const Request& request) {
    return request.segments.size() == 2 && request.segments[0] == "xmlRpcOverHttp";
}

Response serveTaskService(TaskStore& tasks, const std::vector<Operation>& operations, const Request& request) {
    const Service& service = requireNamed(services, request.segments[1], "service");
    if (request.method != "POST") {
        request.refuseMethod("POST");
    }
    const XmlElement root = parseXml(request.readBody(maxRequestBytes));
    if (root.name != service.name) {
        throw Refusal(400, concat("the root element must be <", service.name, ">, not <", excerpt(root.name), '>'));
    }
    return {200, xmlElement(concat(service.name, "Response"), service.answer({tasks, operations, root})), xmlType};
}

Response xmlFault(const Refusal& refusal) {
    const std::string content = xmlElement("code", concat(refusal.status)) + xmlText("message", refusal.what());
    return {refusal.status, xmlElement("fault", content), xmlType, refusal.headers};
}

}  // namespace epc::sim::platform
