// A resumable load, as a host sees it. A crash is a host that goes on from a checkpoint other than the last.
#include "record_api.hpp"

using namespace epc;
using namespace epc::test;

namespace {

Job load(const Server& server, size_t rows, const std::string& step = "", const std::string& checkpoint = "null") {
    return {.step = step,
            .url = server.url(),
            .rows = numberedRows(rows),
            .endpoint = R"("Identity": "fixture")",
            .start = R"("Resumable": true, "OperationId": "op", "Checkpoint":)" + checkpoint};
}

Job inBulk(Job job) {
    job.bulk = true;
    return job;
}

std::string member(const std::string& checkpoint, std::string_view name) {
    return std::string(json::Document(checkpoint)[name].raw);
}

/// The keys of the requests after the first `skipped`, sorted.
Lines keysAfter(const Server& server, size_t skipped) {
    Lines keys;
    for (const Request& request : server.requests()) {
        if (request.number > skipped) {
            keys.push_back(request.header("Key").value_or(""));
        }
    }
    return sorted(keys);
}

const std::string keyed = R"("IdempotencyHeader": "Key", "Concurrency": 2)";

}  // namespace

TEST_CASE("no row is sent before a stored checkpoint has reserved it") {
    std::atomic<uint64_t> lastReserved = 0;
    Server server([&](const Request& request) {
        return reply(std::stoul(json::Document(request.body)["ID"].text()) <= lastReserved ? 200 : 400);
    });
    Job job = load(server, 300, R"("Concurrency": 8)");
    job.onEvent = [&](const epc_event& event, const auto&) {
        if (event.kind == EPC_EVENT_CHECKPOINT) {
            std::this_thread::yield();
            lastReserved = event.first_row + event.row_count - 1;
        }
    };
    const Result result = run(job);
    CHECK(result.counts() == "300/0/0/0");
    CHECK(member(result.checkpoints.back(), "Settled") == "[[1,300]]");
    CHECK(member(result.checkpoints.back(), "Reserved") == "[]");
}

TEST_CASE("after a crash, reserved rows are unknown, use no budget, and aren't sent again") {
    Server server;
    const std::string crashed = run(load(server, 2, R"("Concurrency": 2)")).checkpoints.front();
    REQUIRE(member(crashed, "Reserved") == "[[1,2]]");
    const Result result = run(load(server, 5, "", crashed));
    CHECK(result.status() == "FinishedWithErrors");
    CHECK(result.counts() == "3/0/2/0");
    CHECK(result.rejects.at(0).kind == "crash");
    CHECK(server.count() == 5);
}

TEST_CASE("after a crash, an idempotent row is sent again with its key, and stays unknown if that fails") {
    Server server({reply(200), reply(200), reply(400)});
    const std::string crashed = run(load(server, 2, keyed)).checkpoints.front();
    const Result result =
        run(load(server, 2, keyed + R"(, "ErrorHandling": {"Functional": {"AcceptanceNumber": -1}})", crashed));
    CHECK(keysAfter(server, 0) == Lines{"op-1", "op-1", "op-2", "op-2"});
    CHECK(result.counts() == "0/0/2/0");
}

TEST_CASE("a short batch keeps its rows and its key, however many crashes and added rows follow") {
    Server server;
    const std::string step = keyed + R"(, "Batch": {"MaxRows": 4})";
    const std::string first = run(inBulk(load(server, 2, step))).checkpoints.front();
    const std::string second = run(inBulk(load(server, 4, step, first))).checkpoints.front();
    CHECK(member(second, "Reserved") == "[[1,2],[3,4]]");
    const size_t before = server.count();
    CHECK(run(inBulk(load(server, 9, step, second))).counts() == "9/0/0/0");
    CHECK(keysAfter(server, before) == Lines{"op-1-2", "op-3-4", "op-5-8", "op-9-9"});
}

TEST_CASE("a failed run names no row that is still to be sent, and the next run sends those") {
    Server server({reply(200), reply(400), reply(200)});
    const Result failed = run(load(server, 5));
    CHECK(failed.counts() == "1/1/0/3");
    CHECK(failed.rejects.size() == 1);
    CHECK_FALSE(failed.end["Complete"].isTrue());

    Job rest = load(server, 5, "", failed.checkpoints.back());
    if (GENERATE(false, true)) {
        rest.rows = rest.rows->substr(numberedRows(2).size());
        rest.start += R"(, "FirstRow": 3)";
    }
    const Result resumed = run(rest);
    CHECK(resumed.counts() == "3/0/0/0");
    CHECK(resumed.end["Complete"].isTrue());
    CHECK(server.count() == 5);
    CHECK(server.bodies().back() == R"({"ID":5})");
}

TEST_CASE("the bulk call of an empty input is made once, and rows can follow it") {
    Server server;
    const std::string finished = run(inBulk(load(server, 0))).checkpoints.back();
    CHECK(run(inBulk(load(server, 0, "", finished))).status() == "NothingToProcess");
    CHECK(run(inBulk(load(server, 1, "", finished))).counts() == "1/0/0/0");
    CHECK(server.bodies() == Lines{"[]", R"([{"ID":1}])"});
}

TEST_CASE("a load's checkpoint is bound to what decides its requests, and to nothing else") {
    Server server;
    const std::string crashed = run(load(server, 3)).checkpoints.front();
    for (const char* step :
         {R"("Data": "[${input}]")", R"("Path": "/other")", R"("RequestType": "put")", R"("IdempotencyHeader": "Key")",
          R"("Parameters": {"a": 1})", R"("WrapSingleRow": true)"}) {
        CHECK_THAT(refusalOf(load(server, 3, step, crashed)), Contains("another endpoint, template"));
    }
    CHECK_THAT(refusalOf(inBulk(load(server, 3, "", crashed))), Contains("batching"));
    CHECK(refusalOf(load(server, 3, R"("Timeout": 500, "Concurrency": 4)", crashed)) == "accepted");

    Job skipping = load(server, 3, "", crashed);
    skipping.start += R"(, "FirstRow": 2)";
    CHECK_THAT(refusalOf(skipping), Contains("FirstRow: must be at most 1"));
    CHECK_THAT(refusalOf(Subscriber{server.url(), crashed}.job()), Contains("is that of a load"));
    CHECK_THAT(refusalOf(load(server, 3, "", fixture("format-1/new-data-checkpoint.json"))),
               Contains("is that of getnewdata"));
}

TEST_CASE("a load's checkpoint of format 1 still opens: its job is polled, not submitted again") {
    Server server({reply(200, R"({"ID": "new", "Status": "done"})")});
    const json::Document step(fixture("format-1/load-step.json"));
    const std::string members(step->raw.substr(1, step->raw.size() - 2));
    const Result result = run(load(server, 4, members, fixture("format-1/load-checkpoint.json")));
    CHECK(server.targets() == Lines{"/job-2", "/", "/new"});
    CHECK(server.bodies().at(1) == R"({"ID":4})");
    CHECK(result.counts() == "2/0/1/0");
}
