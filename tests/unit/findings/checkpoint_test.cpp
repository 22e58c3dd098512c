#include "flow/new_data/checkpoint.hpp"

#include <catch2/catch.hpp>

#include "flow/checkpoint_envelope.hpp"
#include "flow/context.hpp"
#include "flow/load/ledger.hpp"

using namespace epc;
using Catch::Contains;

namespace {

flow::NewDataCheckpoint readNewData(std::string_view text) {
    flow::NewDataCheckpoint checkpoint{"source", "binding"};
    checkpoint.read(*json::Document(text));
    return checkpoint;
}

std::string vendors(std::string_view received) {
    return concat(R"({"LastRead": {"IDs": [], "Received": )", received, "}}");
}

std::string rewriteLoad(std::string_view text) {
    io::Loop loop;
    flow::Session session(loop, step::readConfiguration(R"({"Step": {}, "Endpoint": {"Url": "http://example.test"}})"));
    flow::Context context(session, concat(R"({"Resumable": true, "Checkpoint": )", text, '}'));
    flow::Ledger(context).publish(context.outbox, {});
    epc_event event{};
    REQUIRE(context.outbox.take(event, 0, true));
    return {event.data, event.data_size};
}

}  // namespace

TEST_CASE("a checkpoint keeps its epoch notation however far it is rewound") {
    const std::string received = GENERATE("1792746900", "1792746900123");
    const Instant time = parseIso(GENERATE("0001-01-01", "1970-01-01", "1972-01-01")).value();
    flow::NewDataCheckpoint checkpoint = readNewData(vendors(received));
    checkpoint.window.rewind(time);
    const flow::NewDataCheckpoint again = readNewData(checkpoint.write());
    CHECK(again.window.newest == time);
    CHECK(again.notation.kind == checkpoint.notation.kind);
}

TEST_CASE("a time that couldn't be written back is refused") {
    CHECK_THROWS_WITH(readNewData(vendors(R"("9999-12-31T23:59:59-01:00")")), Contains("damaged"));
    CHECK_THROWS_WITH(readNewData(vendors(R"("0000-01-01T00:00:00+01:00")")), Contains("damaged"));
    const json::Object tooManyNanos = json::Object().text("Remembered", "gKMF/////w9hYWFhYWFhYWFhYWFhYWFh");
    CHECK_THROWS_WITH(readNewData(flow::Envelope{"new-data", "binding"}.seal(tooManyNanos)), Contains("impossible"));
}

TEST_CASE("a load's checkpoint with an impossible range is refused") {
    const std::string binding = json::Document(rewriteLoad("null"))["Binding"].text();
    const auto settled = [&](std::string_view ranges) {
        return flow::Envelope{"load", binding}.seal(json::Object().raw("Settled", ranges).number("BadRow", 0));
    };
    CHECK_THAT(rewriteLoad(settled("[[2,5]]")), Contains("[[2,5]]"));
    CHECK_THROWS_WITH(rewriteLoad(settled(GENERATE("[[5,2]]", "[[-1,2]]", "[[1,18446744073709551615]]"))),
                      Contains("damaged"));
}
