#include "flow/checkpoint_envelope.hpp"

#include <algorithm>

#include "support/digest.hpp"

namespace epc::flow {
namespace {

constexpr int format = 1;

// Hashes the content and not the text, since a host may store JSON with other spacing, escapes or member order.
void addContent(Sha256& hash, const json::Value& value) {
    std::string scratch;
    if (!value.isArray() && !value.isObject()) {
        hash.add(value.text(scratch)).add("\n");
        return;
    }
    std::vector<const json::Value*> inner;
    for (const json::Value& each : value) {
        if (each.key != "Checksum") {
            inner.push_back(&each);
        }
    }
    if (value.isObject()) {
        std::sort(inner.begin(), inner.end(), [](auto* a, auto* b) { return a->key < b->key; });
    }
    for (const json::Value* each : inner) {
        addContent(hash.add(each->key).add(":"), *each);
    }
    hash.add(";");
}

std::string checksumOf(const json::Value& checkpoint) {
    Sha256 hash;
    addContent(hash, checkpoint);
    return hash.finishAsHex().substr(0, 16);
}

}  // namespace

std::string Envelope::seal(json::Object content) const {
    content.number("Format", format).text("Kind", kind).text("Binding", binding);
    return content.text("Checksum", checksumOf(*json::Document(content.str()))).str();
}

bool Envelope::matches(const json::Value& stored) const {
    const auto version = toNumber<int>(stored["Format"].raw);
    if (version > format) {
        throw ErrorAt("Checkpoint", concat("has format ", *version, ", from a later version; this one reads ", format));
    }
    if (version != format || stored["Checksum"].text() != checksumOf(stored)) {
        refuseDamagedCheckpoint(version != format ? "it has no Format" : "its checksum doesn't match");
    }
    return stored["Kind"].text() == kind && stored["Binding"].text() == binding;
}

std::string bindingOf(const std::vector<std::string_view>& parts) {
    Sha256 hash;
    for (const std::string_view part : parts) {
        hash.add(concat(part.size(), ':')).add(part);
    }
    return hash.finishAsHex().substr(0, 32);
}

void refuseDamagedCheckpoint(std::string_view cause) {
    throw ErrorAt("Checkpoint", concat("is damaged: ", cause));
}

}  // namespace epc::flow
