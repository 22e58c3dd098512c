// The rules of endpoint_connector.h: states, arguments, cancel, destroy and threads.
#include <future>
#include <set>

#include "endpoint_connector.hpp"
#include "host.hpp"

using namespace epc;
using namespace epc::test;

namespace {

const std::string withInput = R"({"HasInput":true})";
const std::string rowTwo = R"({"ID":2})";

std::string lastErrorCode(epc_handle* handle) {
    uint64_t size = 0;
    const char* error = library().last_error(handle, &size);
    return size > 0 ? json::Document(std::string_view(error, size))["Code"].text() : "none";
}

std::string statusAtEnd(host::Connector& connector) {
    while (true) {
        if (const host::Event event = connector.next(20); event.kind == EPC_EVENT_END) {
            return json::Document(event.bytes())["Status"].text();
        }
    }
}

epc_status feedNothing(epc_handle* handle) {
    const epc_input input{sizeof(epc_input)};
    return library().feed(handle, &input);
}

Reply refuseRowTwo(const Request& request) {
    return reply(request.body == rowTwo ? 400 : 200, "{}");
}

/// A run that has every kind of event.
Job eventfulJob(const Server& server) {
    return {.step = R"("Concurrency": 2, "ErrorHandling": {"Functional": {"AcceptanceNumber": -1, "RetryNumber": 1,
                       "RetryOn": [400]}})",
            .url = server.url(),
            .rows = numberedRows(6),
            .endpoint = R"("Auth": {"Type": "bearer", "Secret": "token"})",
            .start = R"("Resumable": true, "RawContent": true)",
            .secrets = {{"token", "s3cret"}}};
}

/// Serves a started run's events until `stopsAt` says so. Returns whether the run ended first.
bool serve(host::Connector& connector, const Job& job, const std::function<bool(const host::Event&)>& stopsAt) {
    while (true) {
        const host::Event event = connector.next(20);
        if (event.kind == EPC_EVENT_END) {
            return true;
        }
        if (stopsAt(event)) {
            return false;
        }
        if (event.kind == EPC_EVENT_NEED_INPUT) {
            connector.feed(*job.rows, EPC_INPUT_END);
        } else if (event.kind == EPC_EVENT_ASK) {
            connector.answer(event.id, "s3cret");
        }
    }
}

}  // namespace

TEST_CASE("the library gives its version and description with no handle") {
    CHECK(library().abi_version() >> 16 == EPC_ABI_MAJOR);
    const json::Document description(library().description());
    CHECK(description["Abi"].text() == concat(EPC_ABI_MAJOR, '.', library().abi_version() & 0xFFFF));
    CHECK(library().description().data() == library().description().data());
    CHECK(lastErrorCode(nullptr) == "none");
}

TEST_CASE("a call in the wrong state is refused and changes nothing") {
    const host::Library& epc = library();
    Server server;
    const std::string configuration = Job{.url = server.url()}.configuration();
    host::Connector connector(epc);
    epc_handle* handle = connector.handle();
    const auto expectNoRun = [&] {
        epc_event event{sizeof event};
        CHECK(epc.next(handle, 0, &event) == EPC_WRONG_STATE);
        CHECK(feedNothing(handle) == EPC_WRONG_STATE);
        CHECK(epc.answer(handle, 1, 0, "", 0) == EPC_WRONG_STATE);
        CHECK(lastErrorCode(handle) == "wrong-state");
        CHECK(epc.cancel(handle, 1) == EPC_OK);
    };

    CHECK(lastErrorCode(handle) == "none");
    expectNoRun();
    CHECK(epc.start(handle, nullptr, 0, nullptr) == EPC_WRONG_STATE);
    CHECK(epc.configure(handle, "{}", 2) == EPC_REFUSED);
    CHECK(epc.start(handle, nullptr, 0, nullptr) == EPC_WRONG_STATE);

    connector.configure(configuration);
    expectNoRun();
    CHECK(epc.configure(handle, "[", 1) == EPC_REFUSED);
    CHECK(epc.start(handle, "[", 1, nullptr) == EPC_REFUSED);
    CHECK(lastErrorCode(handle) == "invalid");

    CHECK(connector.start(withInput) == 1);
    CHECK(epc.configure(handle, configuration.data(), configuration.size()) == EPC_WRONG_STATE);
    CHECK(epc.start(handle, nullptr, 0, nullptr) == EPC_WRONG_STATE);
    connector.feed(numberedRows(1), EPC_INPUT_END);
    CHECK(feedNothing(handle) == EPC_WRONG_STATE);
    CHECK(statusAtEnd(connector) == "FinishedSuccess");
    expectNoRun();

    CHECK(connector.start() == 2);
    CHECK(feedNothing(handle) == EPC_WRONG_STATE);
    CHECK(statusAtEnd(connector) == "FinishedSuccess");
    CHECK(server.count() == 2);
}

TEST_CASE("a null handle or result pointer is refused") {
    const host::Library& epc = library();
    epc_event event{sizeof event};
    CHECK(epc.create(nullptr) == EPC_BAD_ARGUMENT);
    CHECK(epc.configure(nullptr, "{}", 2) == EPC_BAD_ARGUMENT);
    CHECK(epc.start(nullptr, "{}", 2, nullptr) == EPC_BAD_ARGUMENT);
    CHECK(epc.next(nullptr, 0, &event) == EPC_BAD_ARGUMENT);
    CHECK(feedNothing(nullptr) == EPC_BAD_ARGUMENT);
    CHECK(epc.answer(nullptr, 1, 0, "", 0) == EPC_BAD_ARGUMENT);
    CHECK(epc.cancel(nullptr, 1) == EPC_BAD_ARGUMENT);
    CHECK(epc.describe(nullptr) == nullptr);
    CHECK(epc.last_error(host::Connector(epc).handle(), nullptr) == nullptr);
    epc.destroy(nullptr);
}

TEST_CASE("null pointers, short structs, unknown IDs and unknown flags are refused and change nothing") {
    const host::Library& epc = library();
    Server server;
    Handle configured({.url = server.url()});
    epc_handle* handle = configured.connector().handle();
    CHECK(epc.configure(handle, nullptr, 2) == EPC_BAD_ARGUMENT);
    CHECK(epc.configure(handle, nullptr, 0) == EPC_REFUSED);
    CHECK(epc.start(handle, nullptr, 2, nullptr) == EPC_BAD_ARGUMENT);
    configured.connector().start(withInput);

    CHECK(epc.next(handle, 0, nullptr) == EPC_BAD_ARGUMENT);
    CHECK(epc.feed(handle, nullptr) == EPC_BAD_ARGUMENT);
    for (const uint32_t size : {0U, 8U, uint32_t{sizeof(epc_input) - 1}}) {
        const epc_input input{size, EPC_INPUT_END, "{}", 2};
        CHECK(epc.feed(handle, &input) == EPC_BAD_ARGUMENT);
    }
    for (const uint32_t size : {0U, 8U, uint32_t{sizeof(epc_event) - 1}}) {
        epc_event event{size, 99};
        CHECK(epc.next(handle, 0, &event) == EPC_BAD_ARGUMENT);
        CHECK(event.kind == 99);
    }
    constexpr uint32_t size = sizeof(epc_input);
    for (const epc_input& input :
         {epc_input{size, EPC_INPUT_END, nullptr, 2}, epc_input{size, 1U << 31, "{}", 2},
          epc_input{size, 0, "{}", 2, 0, nullptr, 1}, epc_input{size, 0, "{}", 2, 0, "\n", 1}}) {
        CHECK(epc.feed(handle, &input) == EPC_BAD_ARGUMENT);
    }
    CHECK(epc.answer(handle, 0, 0, "", 0) == EPC_BAD_ARGUMENT);
    CHECK(epc.answer(handle, 1, 0, "", 0) == EPC_BAD_ARGUMENT);
    CHECK(lastErrorCode(handle) == "bad-argument");

    CHECK(feedNothing(handle) == EPC_OK);
    configured.connector().feed(numberedRows(1), EPC_INPUT_END);
    CHECK(statusAtEnd(configured.connector()) == "FinishedSuccess");
    CHECK(server.bodies() == Lines{R"({"ID":1})"});
}

TEST_CASE("the longer structs of a later minor version are taken, and their ends left alone") {
    Server server;
    Handle configured({.url = server.url()});
    epc_handle* handle = configured.connector().handle();
    configured.connector().start(withInput);
    const struct {
        epc_input known;
        uint64_t added;
    } input{{sizeof input, EPC_INPUT_END, "{}", 2}, 0};
    REQUIRE(library().feed(handle, &input.known) == EPC_OK);
    struct {
        epc_event known;
        uint64_t added;
    } event{{sizeof event}, 42};
    while (event.known.kind != EPC_EVENT_END) {
        REQUIRE(library().next(handle, 20, &event.known) == EPC_OK);
        CHECK(event.known.size == sizeof event);
        CHECK(event.added == 42);
    }
    CHECK(server.count() == 1);
}

TEST_CASE("the library copies what it is given, and END's bytes outlive the next start") {
    Server server;
    Handle configured({.url = server.url()});
    host::Connector& connector = configured.connector();
    connector.start(withInput);
    std::string rows = numberedRows(1);
    connector.feed(rows, EPC_INPUT_END);
    rows.assign(rows.size(), 'x');
    host::Event event{};
    while ((event = connector.next(20)).kind != EPC_EVENT_END) {
    }
    connector.configure(Job{}.configuration());
    connector.start();
    CHECK(json::Document(event.bytes())["Status"].text() == "FinishedSuccess");
    CHECK(server.bodies() == Lines{R"({"ID":1})"});
}

TEST_CASE("after a cancel at any event, each row has one fate and the handle runs again") {
    const bool resumable = GENERATE(false, true);
    for (size_t target = 1;; ++target) {
        CAPTURE(resumable, target);
        Server server(refuseRowTwo);
        Job job = eventfulJob(server);
        job.start = resumable ? job.start : "";
        size_t seen = 0;
        job.onEvent = [&](const epc_event&, const auto& cancel) { ++seen == target ? cancel() : void(); };
        Handle handle(job);
        const Result result = handle.run(job);

        const auto count = [&](const char* fate) { return std::stoul(result.end["Rows"][fate].text()); };
        CHECK(count("Delivered") + count("Rejected") + count("Unknown") + count("NotSent") == 6);
        size_t named = 0;
        for (const Reject& reject : result.rejects) {
            named += reject.rowCount;
        }
        CHECK(named == count("Rejected") + count("Unknown") + (resumable ? 0 : count("NotSent")));
        Lines taken = server.bodies();
        std::erase(taken, rowTwo);
        CHECK(taken.size() >= count("Delivered"));
        CHECK(taken.size() <= count("Delivered") + count("Unknown"));
        CHECK((count("NotSent") == 0 || result.status() == "FailedCancelledByUser"));
        CHECK((target > 1 || count("NotSent") > 0));

        job.onEvent = nullptr;
        CHECK(handle.run(job).counts() == "5/1/0/0");
        if (seen < target) {
            break;
        }
    }
}

TEST_CASE("a handle can be destroyed or its run cancelled at any event, with that event left unanswered") {
    const bool destroys = GENERATE(true, false);
    std::set<uint32_t> kinds;
    Server server(refuseRowTwo);
    const Job job = eventfulJob(server);
    for (size_t target = 0;; ++target) {
        CAPTURE(destroys, target);
        Handle handle(job);
        const uint64_t run = handle.connector().start(concat(R"({"HasInput":true,)", job.start, '}'));
        size_t seen = 0;
        const auto isTarget = [&](const host::Event& event) {
            kinds.insert(event.kind);
            return ++seen == target;
        };
        if (target > 0 && serve(handle.connector(), job, isTarget)) {
            break;
        }
        if (!destroys) {
            handle.connector().cancel(run);
            CHECK_THAT(statusAtEnd(handle.connector()), Contains("CancelledByUser") || Contains("FinishedWithErrors"));
        }
    }
    kinds.erase(EPC_EVENT_IDLE);
    CHECK(kinds == std::set<uint32_t>{EPC_EVENT_NEED_INPUT, EPC_EVENT_ASK, EPC_EVENT_OUTPUT, EPC_EVENT_REJECT,
                                      EPC_EVENT_CHECKPOINT, EPC_EVENT_LOG, EPC_EVENT_CONTENT});
}

TEST_CASE("a handle can be destroyed while it waits for an answer that never comes") {
    Server server({Reply{"HTTP/1.1 200 OK\r\n", Reply::Then::stall}});
    Handle handle({.url = server.url()});
    handle.connector().start();
    while (server.count() == 0) {
        REQUIRE(handle.connector().next(5).kind != EPC_EVENT_END);
    }
}

TEST_CASE("a cancel that names another run is ignored") {
    Server server;
    Handle handle({.url = server.url()});
    host::Connector& connector = handle.connector();
    const uint64_t first = connector.start();
    connector.cancel(first + 1);
    CHECK(statusAtEnd(connector) == "FinishedSuccess");
    connector.cancel(first);

    connector.start();
    for (const uint64_t other : {uint64_t{0}, first, first + 2, UINT64_MAX}) {
        connector.cancel(other);
    }
    CHECK(statusAtEnd(connector) == "FinishedSuccess");

    connector.cancel(connector.start());
    connector.cancel(first);
    CHECK(statusAtEnd(connector) == "FailedCancelledByUser");
    CHECK(server.count() == 2);
}

// Catch2's checks are for one thread, so these threads only hand back what they saw.

TEST_CASE("many handles on many threads keep to themselves", "[threads]") {
    constexpr size_t threadCount = 8;
    constexpr size_t handlesEach = 10;
    Server server([](const Request& request) { return reply(200, request.target + request.body); }, true);
    const auto work = [&](size_t thread) {
        std::string seen;
        for (size_t count = 0; count < handlesEach; ++count) {
            library().description();
            const Job job{.step = R"("OutputFormat": "Text", "Concurrency": 3)",
                          .url = concat("http://localhost", server.url("/").substr(16), thread),
                          .rows = numberedRows(5)};
            Handle handle(job);
            handle.connector().start(withInput);
            serve(handle.connector(), job, [&](const host::Event& event) {
                seen += event.kind == EPC_EVENT_OUTPUT ? event.bytes() : "";
                return false;
            });
        }
        return seen;
    };
    std::vector<std::future<std::string>> threads;
    for (size_t thread = 0; thread < threadCount; ++thread) {
        threads.push_back(std::async(std::launch::async, work, thread));
    }
    for (size_t thread = 0; thread < threadCount; ++thread) {
        const std::string output = threads[thread].get();
        size_t row = 0;
        for (std::string_view rest = output; !rest.empty(); ++row) {
            CHECK(json::Document(takeLine(rest))["ContentText"].text() ==
                  concat('/', thread, R"({"ID":)", row % 5 + 1, '}'));
        }
        CHECK(row == handlesEach * 5);
    }
}

TEST_CASE("each call on a handle may come from another thread", "[threads]") {
    Server server(refuseRowTwo);
    const Job job = eventfulJob(server);
    const auto elsewhere = [](auto call) { return std::async(std::launch::async, call).get(); };
    auto handle = elsewhere([&] { return std::make_unique<Handle>(job); });
    host::Connector& connector = handle->connector();
    elsewhere([&] { connector.start(withInput); });
    elsewhere([&] { connector.feed(*job.rows, EPC_INPUT_END); });
    host::Event event{};
    while ((event = elsewhere([&] { return connector.next(0); })).kind != EPC_EVENT_END) {
        if (event.kind == EPC_EVENT_ASK) {
            elsewhere([&] { connector.answer(event.id, "s3cret"); });
        }
    }
    CHECK(json::Document(event.bytes())["Rows"]["Delivered"].raw == "5");
    elsewhere([&] { handle.reset(); });
}

TEST_CASE("a cancel from another thread ends a wait inside epc_next", "[threads]") {
    std::promise<void> arrived;
    Server server([&](const Request&) {
        arrived.set_value();
        return Reply{"", Reply::Then::stall};
    });
    Handle handle({.step = R"("Timeout": 86400)", .url = server.url()});
    const uint64_t run = handle.connector().start();
    const std::jthread canceller([&] {
        arrived.get_future().wait();
        handle.connector().cancel(run);
    });
    host::Event event{};
    while ((event = handle.connector().next(UINT32_MAX)).kind != EPC_EVENT_END) {
    }
    CHECK(json::Document(event.bytes())["Status"].text() == "FailedCancelledByUser");
    CHECK(json::Document(event.bytes())["Rows"]["Unknown"].raw == "1");
}

TEST_CASE("late cancels from another thread never hit the next run", "[threads]") {
    Server server;
    Handle handle({.url = server.url()});
    std::atomic<uint64_t> ended = 0;
    const std::jthread canceller([&](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
            handle.connector().cancel(ended);
            std::this_thread::yield();
        }
    });
    for (int count = 0; count < 200; ++count) {
        const uint64_t run = handle.connector().start();
        REQUIRE(statusAtEnd(handle.connector()) == "FinishedSuccess");
        ended = run;
    }
}
