#include "flow/new_data/checkpoint.hpp"

#include <cstring>
#include <utility>

#include "flow/checkpoint_envelope.hpp"

namespace epc::flow {
namespace {

constexpr std::string_view kind = "new-data";

// "Remembered" is the Base64 of the records in order. Each is its seconds after the record before it (the first, after
// the start of year 0) and its nanoseconds, both as LEB128, and then the 16 bytes of its ID's hash.
constexpr int64_t yearZero = -62'167'219'200 - 86'400;

void appendVarying(std::string& out, uint64_t number) {
    for (; number >= 0x80; number >>= 7) {
        out += static_cast<char>(number | 0x80);
    }
    out += static_cast<char>(number);
}

std::string_view take(std::string_view& bytes, size_t count) {
    if (bytes.size() < count) {
        throw Error("Remembered is cut short");
    }
    return std::exchange(bytes, bytes.substr(count)).substr(0, count);
}

uint64_t takeVarying(std::string_view& bytes) {
    uint64_t number = 0;
    for (unsigned shift = 0, byte = 0x80; (byte & 0x80) != 0 && shift < 42; shift += 7) {
        byte = static_cast<unsigned char>(take(bytes, 1).front());
        number |= uint64_t{byte & 0x7F} << shift;
    }
    return number;
}

std::string pack(const std::set<Window::Record>& records) {
    std::string bytes;
    int64_t previous = yearZero;
    for (const Window::Record& record : records) {
        appendVarying(bytes, static_cast<uint64_t>(record.time.seconds - std::exchange(previous, record.time.seconds)));
        appendVarying(bytes, static_cast<uint64_t>(record.time.nanos));
        bytes.append(reinterpret_cast<const char*>(record.id.data()), sizeof record.id);
    }
    return toBase64(bytes);
}

void unpack(std::string_view text, std::set<Window::Record>& records) {
    const std::string decoded = fromBase64(text);
    Window::Record record{{yearZero}};
    for (std::string_view bytes = decoded; !bytes.empty();) {
        record.time.seconds += static_cast<int64_t>(takeVarying(bytes));
        const uint64_t nanos = takeVarying(bytes);
        if (nanos >= 1'000'000'000 || !record.time.hasFourDigitYear()) {
            throw Error("Remembered holds an impossible time");
        }
        record.time.nanos = static_cast<int32_t>(nanos);
        std::memcpy(record.id.data(), take(bytes, sizeof record.id).data(), sizeof record.id);
        records.insert(records.end(), record);
    }
}

std::optional<Instant> instantAt(const json::Value& object, std::string_view key, Notation& notation) {
    if (object[key].isNull()) {
        return std::nullopt;
    }
    const auto instant = notation.read(object[key].text());
    return instant ? instant : throw Error(concat(key, " isn't a timestamp"));
}

std::string isoOrNothing(const std::optional<Instant>& instant) {
    return instant ? formatIso(*instant) : "";
}

/// A text that gives the notation back. After a rewind, `time` may be too early for an epoch to do that.
std::string exampleOf(const Notation& notation, Instant time) {
    constexpr Instant year2000{946'684'800};
    Notation read;
    const bool givesItBack = read.read(notation.write(time)) && read.kind == notation.kind;
    return notation.write(givesItBack ? time : year2000);
}

}  // namespace

void NewDataCheckpoint::read(const json::Value& stored) {
    const bool isVendors = stored.size == 1 && stored.find("LastRead") != nullptr;
    if (!isVendors && !Envelope{kind, binding}.matches(stored)) {
        throw ForeignCheckpoint(stored["Kind"].text() != kind
                                    ? "is that of a load, not of getnewdata"
                                    : concat("was made for ", excerpt(stored["Source"].text(), 200),
                                             ", and this step has another URL, query or record paths"));
    }
    try {
        const json::Value& lastRead = stored["LastRead"];
        if (!lastRead.isNull() && (!lastRead["IDs"].isArray() || lastRead["Received"].isNull())) {
            throw Error("LastRead needs IDs and Received");
        }
        window.newest = instantAt(lastRead, "Received", notation);
        for (const json::Value& id : lastRead["IDs"]) {
            window.newestIds.push_back(id.isString() || id.isNumber() ? id.text()
                                                                      : throw Error("an ID isn't text or a number"));
        }
        if (isVendors) {
            window.floor = window.newest;
            Sha256 hasher;
            for (const std::string& id : window.newestIds) {
                window.remembered.insert(Window::recordOf(*window.newest, id, hasher));
            }
            return;
        }
        window.floor = instantAt(stored, "Floor", notation);
        window.newestSeenAt = instantAt(stored, "SeenAt", notation);
        instantAt(stored, "Notation", notation);
        unpack(stored["Remembered"].text(), window.remembered);
    } catch (const Error& error) {
        refuseDamagedCheckpoint(error.what());
    }
}

std::string NewDataCheckpoint::write() const {
    json::Array ids;
    for (const std::string& id : window.newestIds) {
        ids.text(id);
    }
    const std::optional<Instant> sample = window.newest ? window.newest : window.floor;
    json::Object content;
    content
        .raw("LastRead", window.newest
                             ? json::Object().raw("IDs", ids.str()).text("Received", formatIso(*window.newest)).str()
                             : "null")
        .text("Source", source)
        .textOrNull("Floor", isoOrNothing(window.floor))
        .textOrNull("SeenAt", isoOrNothing(window.newestSeenAt))
        .textOrNull("Notation", sample ? exampleOf(notation, *sample) : "")
        .text("Remembered", pack(window.remembered));
    return Envelope{kind, binding}.seal(std::move(content));
}

}  // namespace epc::flow
