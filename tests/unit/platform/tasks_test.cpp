#include <fcntl.h>

#include <catch2/catch.hpp>
#include <filesystem>
#include <thread>

#include "harness.hpp"

using namespace epc;
using namespace epc::sim::platform;
using namespace epc::sim::platform::test;
using Catch::Contains;
using Catch::StartsWith;

namespace {

const std::string boundPath = "/api/endpoint/acme/jobs/";

/// The text of each element of that name, joined by spaces.
std::string textOf(std::string_view xml, std::string_view name) {
    const std::string opening = concat('<', name, '>');
    std::vector<std::string_view> texts;
    for (size_t at = 0; (at = xml.find(opening, at)) != std::string_view::npos;) {
        at += opening.size();
        texts.push_back(xml.substr(at, xml.find('<', at) - at));
    }
    return join(texts, " ");
}

/// Calls the task services as curl does.
struct Services : Client {
    using Client::Client;

    Answer call(const std::string& service, const std::string& xml) {
        return send("POST", "/xmlRpcOverHttp/" + service, xml, {{"Content-Type", "application/x-www-form-urlencoded"}});
    }
    std::string ask(const std::string& service, const std::string& content) {
        return call(service, concat('<', service, '>', content, "</", service, '>')).body;
    }
    std::string load(const std::string& name) {
        return textOf(ask("invokeLoadOperation", "<name>" + name + "</name>"), "taskId");
    }
    std::string abort(const std::string& id) { return ask("abortTask", "<taskId>" + id + "</taskId>"); }
    std::string details(const std::string& id) { return ask("getTaskStatus", "<taskId>" + id + "</taskId>"); }
    /// The task's status, then its handlers' states.
    std::string progress(const std::string& id) {
        const std::string xml = details(id);
        return std::string(trim(textOf(xml, "status") + " " + textOf(xml, "state")));
    }
    bool reaches(const std::string& id, const std::string& wanted) {
        return eventually([&] { return progress(id) == wanted; });
    }
};

/// Jobs and handlers that are steered and watched through files, so that they also work in a child process.
struct Scene {
    std::string pathOf(const std::string& name) const { return folder.path + "/" + name; }
    bool exists(const std::string& name) const { return std::filesystem::exists(pathOf(name)); }
    void note(const std::string& name, const std::string& text = "") const {
        File(pathOf(name), O_WRONLY | O_CREAT | O_APPEND).write(text);
    }
    std::string read(const std::string& name) const { return File(pathOf(name), O_RDONLY).readAll(); }
    void remove(const std::string& name) const { std::filesystem::remove(pathOf(name)); }

    JobResult runJob(const Job& job) const {
        std::string line = job.operation;
        for (const auto& [name, value] : job.parameters) {
            append(line, ' ', name, '=', value);
        }
        note("jobs", line + "\n");
        job.output(concat("{\"Task\":", job.taskId, "}\n{\"Input\":"));
        if (job.operation == "fails") {
            throw Error("bad <&> \x01");
        }
        if (job.operation == "waits") {
            eventually([&] { return job.stop.stop_requested() && !exists("hold-job"); });
            return {false, "cancelled"};
        }
        job.output(job.input.value_or("null") + "}");
        return {true, "2 rows"};
    }

    EventHandler handler(const std::string& name) const {
        return {name, [this, name](const std::string& file, const std::string& id, const std::stop_token& stop) {
                    note(name + "-ids", id + "\n");
                    eventually([&] { return stop.stop_requested() || !exists("hold-" + name); });
                    if (stop.stop_requested() || exists("refuse-" + name)) {
                        return JobResult{false, "not sent"};
                    }
                    note(name, File(file, O_RDONLY).readAll());
                    return JobResult{true};
                }};
    }

    Options options(bool runsTasks = true) const {
        Options options{
            .directory = folder.path,
            .endpoints = {{"acme/jobs/now", {}, "crm_in"},
                          {"acme/jobs/fails", {}, "fails"},
                          {"acme/jobs/later", {}, "waits", true}},
            .operations =
                {{"crm_in"}, {"crm_full"}, {"life_full"}, {"fails"}, {"waits"}, {"full", Operation::Kind::exportData}},
            .eventHandlers = {handler("first"), handler("second")}};
        if (runsTasks) {
            options.runJob = [this](const Job& job) { return runJob(job); };
        }
        return options;
    }

    Folder folder;
};

struct Started {
    explicit Started(Options options) : platform(std::move(options)) { platform.startTasks(); }

    Platform platform;
    Services services{platform.url()};
};

struct Serving : Scene, Started {
    Serving() : Started(options()) {}
};

const std::string allPublished = "FINISHED_OK PUBLISHED PUBLISHED";
const std::string rowsOfTask1 = "{\"Task\":1}\n{\"Input\":null}\n";

}  // namespace

TEST_CASE_METHOD(Serving, "Invoked operations run in order, with their parameters, and are listed latest first") {
    const Answer first = services.call("invokeLoadOperation", R"(<invokeLoadOperation>
        <name>crm_in</name>   <!-- a comment -->
        <parameters><parameter name="suffix" value="'; -- &lt;&amp;>"/></parameters></invokeLoadOperation>)");
    CHECK(first.body == "<invokeLoadOperationResponse><taskId>1</taskId></invokeLoadOperationResponse>");
    CHECK_THAT(first.headers.at("Content-Type"), StartsWith("application/xml"));
    services.ask("invokeMultiLoadOperation",
                 "<operations><operation>crm_full</operation><operation>life_full</operation></operations>"
                 R"(<parameters><parameter name="a" value="1" /></parameters>)");
    services.ask("invokeExportOperation", "<name>full</name><parameters/>");
    REQUIRE(services.reaches("3", allPublished));
    CHECK(read("jobs") == "crm_in suffix='; -- <&>\ncrm_full a=1\nlife_full a=1\nfull\n");
    CHECK_THAT(read("second"), StartsWith(rowsOfTask1 + "{\"Task\":2}\n{\"Input\":null}\n{\"Task\":2}\n"));
    CHECK(read("first-ids") != read("second-ids"));

    CHECK(textOf(services.ask("getTasks", ""), "typeId") ==
          "batchExport.full multiLoad.batchLoad.crm_full+batchLoad.life_full batchLoad.crm_in");
    CHECK(textOf(services.ask("getTasks", "<count>2</count>"), "id") == "3 2");
    CHECK(services.ask("getTasks", "<offset>1</offset><count>2</count>") ==
          "<getTasksResponse><tasks><task><id>1</id><typeId>batchLoad.crm_in</typeId><status>FINISHED_OK</status>"
          "</task></tasks></getTasksResponse>");
    CHECK(services.details("1") ==
          "<getTaskStatusResponse><id>1</id><typeId>batchLoad.crm_in</typeId><status>FINISHED_OK</status>"
          "<eventHandlerTasks><task><name>first</name><id>1</id><state>PUBLISHED</state></task>"
          "<task><name>second</name><id>2</id><state>PUBLISHED</state></task></eventHandlerTasks>"
          "</getTaskStatusResponse>");
    CHECK(services.progress("202") == "NOT_FOUND");
}

TEST_CASE_METHOD(Serving, "A wrong request gets a fault with its cause, and queues nothing") {
    const auto [service, xml, cause] = GENERATE(table<std::string, std::string, std::string>({
        {"getTasks", "<getTasks>\n<count></getTasks>", "malformed: line 2, column 10: Tag mismatch<"},
        {"getTasks", "", "malformed"},
        {"getTasks", "<?xml version='1.0' encoding='nope'?><getTasks/>", "malformed"},
        {"getTasks", "<!DOCTYPE getTasks [<!ENTITY a 'b'>]><getTasks/>", "DOCTYPE"},
        {"getTasks", "<getTaskStatus/>", "root element must be"},
        {"getTasks", "<getTasks><cuont/></getTasks>", R"(did you mean "count")"},
        {"getTasks", "<getTasks><count>-1</count></getTasks>", "from 0 to 100000"},
        {"getTasks", "<getTasks><count/><count/></getTasks>", "twice"},
        {"getTasks", "<a><a><a><a><a><a><a><a><a><a><a><a><a><a><a><a><a>", "limit of 16"},
        {"getTask", "<getTask/>", R"(no service "getTask"; did you mean "getTasks")"},
        {"abortTask", "<abortTask/>", "needs &lt;taskId&gt;"},
        {"invokeLoadOperation", "<invokeLoadOperation><name>crm</name></invokeLoadOperation>", "no operation \"crm\""},
        {"invokeLoadOperation", "<invokeLoadOperation><name>full</name></invokeLoadOperation>", "is an export"},
        {"invokeLoadOperation",
         "<invokeLoadOperation><name>crm_in</name><parameters><parameter/></parameters></invokeLoadOperation>",
         "name and value"},
        {"invokeMultiLoadOperation", "<invokeMultiLoadOperation><operations/></invokeMultiLoadOperation>", "needs an"},
    }));
    const Answer answer = services.call(service, xml);
    CHECK(answer.status / 100 == 4);
    CHECK_THAT(answer.body, StartsWith("<fault>") && Contains(cause));
    CHECK(services.progress("1") == "NOT_FOUND");
}

TEST_CASE_METHOD(Serving, "A failed operation ends its task and publishes nothing") {
    services.ask("invokeMultiLoadOperation",
                 "<operations><operation>fails</operation><operation>crm_in</operation></operations>");
    REQUIRE(services.reaches("1", "FINISHED_FAILURE"));
    CHECK(textOf(services.details("1"), "message") == "fails: bad &lt;&amp;&gt; \uFFFD");
    CHECK(read("jobs") == "fails\n");
}

TEST_CASE_METHOD(Serving, "A task is aborted at once while it waits, and through ABORTING while it runs") {
    note("hold-job");
    const std::string running = services.load("waits");
    const std::string waiting = services.load("crm_in");
    REQUIRE(eventually([&] { return exists("jobs"); }));
    CHECK(services.progress(running) == "RUNNING RECEIVING RECEIVING");
    CHECK(services.progress(waiting) == "WAITING");
    CHECK(textOf(services.abort(waiting), "status") == "ABORTED");
    CHECK(textOf(services.abort(running), "status") == "ABORTING");
    remove("hold-job");
    CHECK(services.reaches(running, "ABORTED"));

    const std::string finished = services.load("crm_full");
    REQUIRE(services.reaches(finished, allPublished));
    CHECK(textOf(services.abort(finished), "status") == "FINISHED_OK");
    CHECK(textOf(services.abort("99"), "status") == "NOT_FOUND");
    CHECK(read("jobs") == "waits\ncrm_full\n");
}

TEST_CASE_METHOD(Serving, "Stored events that were changed or removed are CORRUPTED, and aren't published") {
    note("hold-first");
    const std::string guid = services.post(boundPath + "now", "")["ID"];
    REQUIRE(services.reaches("1", "FINISHED_OK PUBLISHING READY"));
    const std::string other = services.post(boundPath + "now", "")["ID"];
    note("tasks/" + guid + ".jsonl", "{}\n");
    remove("tasks/" + other + ".jsonl");
    remove("hold-first");
    CHECK(services.reaches("1", "FINISHED_OK PUBLISHED CORRUPTED"));
    CHECK(services.reaches("2", "FINISHED_OK CORRUPTED CORRUPTED"));
    CHECK_FALSE(exists("second"));
    CHECK_THAT(services.get(boundPath + "now/" + guid)["Error"], Contains("fails its checksum"));
}

TEST_CASE_METHOD(Scene, "After SIGKILL, the running task has failed, waiting ones run, and publishing resumes") {
    note("hold-first");
    ChildPlatform child(options());
    Services before(child.url);
    for (const char* operation : {"crm_in", "waits", "crm_full"}) {
        before.load(operation);
    }
    REQUIRE(before.reaches("2", "RUNNING RECEIVING RECEIVING"));
    REQUIRE(eventually([&] { return exists("first-ids") && !read("first-ids").empty(); }));
    child.kill();
    const std::string operationId = read("first-ids");
    remove("hold-first");

    Started after(options());
    CHECK(after.services.progress("1") == "FINISHED_OK CRASHED_PUBLISHING READY");
    CHECK(after.services.progress("2") == "FINISHED_FAILURE CRASHED_RECEIVING CRASHED_RECEIVING");
    CHECK(after.services.reaches("3", allPublished));
    CHECK(after.services.progress("1") == allPublished);
    CHECK_THAT(read("first-ids"), StartsWith(operationId + operationId));
    CHECK(read("first") == rowsOfTask1 + "{\"Task\":3}\n{\"Input\":null}\n");
}

TEST_CASE_METHOD(Scene, "A stop fails the running task, and the next start repeats a failed publication") {
    note("refuse-first");
    std::optional<Started> started(options());
    started->services.load("crm_in");
    started->services.load("waits");
    REQUIRE(started->services.reaches("1", "FINISHED_OK CRASHED_PUBLISHING PUBLISHED"));
    REQUIRE(started->services.reaches("2", "RUNNING RECEIVING RECEIVING"));
    CHECK(textOf(started->services.details("1"), "message") == "not sent");
    remove("refuse-first");
    started.emplace(options());
    CHECK(started->services.progress("2") == "FINISHED_FAILURE");
    CHECK_THAT(started->services.details("2"), Contains("the platform stopped"));
    CHECK(started->services.reaches("1", allPublished));
    CHECK(read("second") == rowsOfTask1);
}

TEST_CASE_METHOD(Scene, "One process runs a folder's tasks, and another takes over from it") {
    ChildPlatform child(options());
    Started standby(options());
    Services& services = standby.services;
    const std::string aborted = services.load("waits");
    const std::string interrupted = services.load("waits");
    const std::string last = services.load("crm_in");
    REQUIRE(services.reaches(aborted, "RUNNING RECEIVING RECEIVING"));
    services.abort(aborted);
    CHECK(services.reaches(aborted, "ABORTED"));
    REQUIRE(services.reaches(interrupted, "RUNNING RECEIVING RECEIVING"));
    CHECK(services.progress(last) == "WAITING");
    child.kill();
    CHECK(services.reaches(last, allPublished));
    CHECK(services.progress(interrupted) == "FINISHED_FAILURE CRASHED_RECEIVING CRASHED_RECEIVING");
}

TEST_CASE_METHOD(Scene, "SIGKILL under 16 writers loses no acknowledged task") {
    ChildPlatform child(options(false));
    const auto acknowledged = writeUntilKilled(child, [](Client& client) {
        const std::string xml = "<invokeLoadOperation><name>crm_in</name></invokeLoadOperation>";
        return textOf(client.post("/xmlRpcOverHttp/invokeLoadOperation", xml).body, "taskId");
    });
    REQUIRE(acknowledged.size() >= 500);
    Started after(options(false));
    for (const std::string& id : acknowledged) {
        REQUIRE(after.services.progress(id) == "WAITING");
    }
    CHECK(split(textOf(after.services.ask("getTasks", ""), "id"), ' ').size() == 50);
}

TEST_CASE_METHOD(Serving, "A bound endpoint answers with its task's rows") {
    const std::string input = concat("[1.50,\"", std::string(600'000, 'x'), "\"]");
    const Answer done = services.post(boundPath + "now", input);
    CHECK(done["Status"] == "FinishedSuccess");
    CHECK(done["Message"] == "2 rows");
    CHECK(done["Link"] == platform.url() + boundPath + "now/" + done["ID"]);
    CHECK((done["Result"] == R"([{"Task":1},{"Input":)" + input + "}]"));
    CHECK((services.get(boundPath + "now/" + done["ID"]).body == done.body));
    CHECK(folder.countFiles("tasks") == 1);

    const Answer failed = services.post(boundPath + "fails", "{}");
    CHECK(failed["Status"] == "FailedConnector");
    CHECK(failed["Result"] == R"([{"Task":2}])");
    CHECK(services.get(boundPath + "now/" + failed["ID"]).status == 404);
    CHECK(services.post(boundPath + "now", "nonsense").status == 400);
    CHECK(services.get(boundPath + "now").status == 405);
}

TEST_CASE_METHOD(Serving, "An asynchronous endpoint is polled and cancelled by ID") {
    const Answer scheduled = services.post(boundPath + "later", "{}");
    CHECK(scheduled["Status"] == "Scheduled");
    CHECK(scheduled["Result"] == "null");
    const std::string task = boundPath + "later/" + scheduled["ID"];
    CHECK(eventually([&] { return services.get(task)["Status"] == "InProgress"; }));
    CHECK(services.send("DELETE", task).status == 200);
    CHECK(eventually([&] { return services.get(task)["Status"] == "FailedCancelledByUser"; }));
}

TEST_CASE_METHOD(Scene, "A bound endpoint doesn't wait for a task that no process would run") {
    Started queueOnly(options(false));
    CHECK_THAT(queueOnly.services.post(boundPath + "now", "{}")["Message"], StartsWith("no process"));
    const Started runner(options());
    CHECK(queueOnly.services.post(boundPath + "now", "{}")["Status"] == "FinishedSuccess");
}

TEST_CASE_METHOD(Scene, "Names that don't add up are refused at the start") {
    CHECK_THROWS_WITH(
        Platform({.directory = folder.path, .endpoints = {{"a/b/c", {}, "lod"}}, .operations = {{"load"}}}),
        R"(endpoint a/b/c: there is no operation "lod"; did you mean "load"?)");
    CHECK_THROWS_WITH(Platform({.directory = folder.path, .operations = {{"a"}, {"a"}}}), Contains("given twice"));
}

TEST_CASE_METHOD(Scene, "A database of format 1 opens with its records and tasks") {
    folder.runSql(File(FIXTURE_FOLDER "/format-1.sql", O_RDONLY).readAll());
    Started started(options());
    CHECK(started.platform.identity() == "a6dac3a0-c84b-4dd2-9724-36bd9372422a");
    started.services.post("/api/endpoint/acme/sales/orders", "[3]");
    CHECK(started.services.list("/api/endpoint/acme/sales/orders") ==
          std::vector<std::string>{R"({"Net": 40.10})", R"("<a>'; --</a>")", "[3]"});
    CHECK(started.services.progress("1") == "FINISHED_OK PUBLISHED");
    CHECK(started.services.reaches("2", allPublished));
    CHECK(read("jobs") == "crm_full day=7\n");
}
