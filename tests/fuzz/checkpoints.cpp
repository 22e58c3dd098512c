// Options, a checkpoint without its envelope, a time to rewind to. It is sealed here, to get past the checksum.
#include "flow/checkpoint_envelope.hpp"
#include "flow/context.hpp"
#include "flow/load/ledger.hpp"
#include "flow/new_data/checkpoint.hpp"
#include "fuzz.hpp"

using namespace epc;
using namespace epc::fuzz;

namespace {

std::string sealed(std::string_view text, const flow::Envelope& envelope) {
    const json::Document document(text);
    json::Object content;
    for (const json::Value& member : *document) {
        content.raw(member.key, member.raw);
    }
    return envelope.seal(std::move(content));
}

/// Writing what was read gives a checkpoint that is read as the same.
template <class Rewrite>
void checkRoundTrip(const std::string& written, Rewrite rewrite) {
    std::string again;
    require(succeeds([&] { again = rewrite(written); }), "a checkpoint that we wrote can be read", written);
    requireSame(written, again, "a checkpoint keeps its content");
}

constexpr std::string_view newDataBinding = "binding";

flow::NewDataCheckpoint readNewData(std::string_view text) {
    flow::NewDataCheckpoint checkpoint{"source", std::string(newDataBinding)};
    checkpoint.read(*json::Document(text));
    return checkpoint;
}

void checkNewData(std::string_view text, std::optional<Instant> time) {
    const auto rewrite = [](std::string_view stored) { return readNewData(stored).write(); };
    flow::NewDataCheckpoint checkpoint = readNewData(text);
    checkRoundTrip(checkpoint.write(), rewrite);
    if (time) {
        flow::Window& window = checkpoint.window;
        window.raiseFloor({*time, 1, 2, window.newest, window.newestSeenAt}, 60, *time);
        checkRoundTrip(checkpoint.write(), rewrite);
        window.rewind(*time);
        checkRoundTrip(checkpoint.write(), rewrite);
    }
}

/// No run is started, so nothing is sent.
std::string rewriteLoad(std::string_view text) {
    static io::Loop loop;
    static flow::Session session(
        loop, step::readConfiguration(R"({"Step": {}, "Endpoint": {"Url": "http://example.test"}})"));
    flow::Context context(session, R"({"OperationId": "id", "Resumable": true})");
    context.options.checkpoint.parse(text);
    flow::Ledger(context).publish(context.outbox, {});
    epc_event event{};
    require(context.outbox.take(event, 0, true), "a ledger is published");
    return {event.data, event.data_size};
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    static const std::string loadBinding = json::Document(rewriteLoad("null"))["Binding"].text();
    Input input(data, size);
    const std::string_view text = input.field();
    const bool isLoad = input.has('l');
    const flow::Envelope envelope{isLoad ? "load" : "new-data",
                                  isLoad ? std::string_view(loadBinding) : newDataBinding};
    succeeds([&] {
        const std::string stored = input.has('s') ? sealed(text, envelope) : std::string(text);
        if (isLoad) {
            checkRoundTrip(rewriteLoad(stored), rewriteLoad);
        } else {
            checkNewData(stored, parseIso(input.field()));
        }
    });
    return 0;
}
