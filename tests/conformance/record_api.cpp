#include "record_api.hpp"

#include <fcntl.h>

#include <cmath>
#include <ctime>

#include "support/file.hpp"

namespace epc::test {
namespace {

constexpr int64_t origin = 1'792'742'400'000;
constexpr int64_t zoneOffset = 19'800'000;

// On the C library, so that a fault in the project's own time code can't cancel itself out.
std::string format(const char* pattern, int64_t time) {
    const time_t seconds = (origin + time) / 1000;
    tm civil{};
    char text[64];
    return {text, std::strftime(text, sizeof text, pattern, ::gmtime_r(&seconds, &civil))};
}

}  // namespace

void RecordApi::add(int64_t stamp, size_t count, int64_t visibleAt) {
    const auto after =
        std::partition_point(records.begin(), records.end(), [&](const Record& each) { return each.stamp <= stamp; });
    size_t id = records.size();
    std::generate_n(records.insert(after, count, {}), count, [&] { return Record{concat(++id), stamp, visibleAt}; });
}

std::string RecordApi::write(int64_t stamp) const {
    const std::string fraction = concat(1000 + (origin + stamp) % 1000).substr(1);
    switch (notation) {
        case Notation::dotNet:
            return concat('"', format("%FT%T.", stamp), fraction, "0000Z\"");
        case Notation::zoned:
            return concat('"', format("%FT%T.", stamp + zoneOffset), fraction, "+05:30\"");
        case Notation::epochSeconds:
            return concat((origin + stamp) / 1000, '.', fraction);
        default:
            return concat(origin + stamp);
    }
}

/// Takes only its own notation. Anything else is a time that no record reaches, so the test finds records missing.
int64_t RecordApi::read(const std::string& since) const {
    if (notation == Notation::epochSeconds || notation == Notation::epochMilliseconds) {
        return std::llround(std::strtod(since.c_str(), nullptr) * (notation == Notation::epochSeconds ? 1000 : 1)) -
               origin;
    }
    const bool isZoned = notation == Notation::zoned;
    tm civil{};
    const char* fraction = ::strptime(since.c_str(), "%FT%T", &civil);
    if (fraction == nullptr || !since.ends_with(isZoned ? "+05:30" : "Z")) {
        return INT32_MAX;
    }
    const int64_t milliseconds = *fraction == '.' ? std::llround(std::strtod(fraction, nullptr) * 1000) : 0;
    return ::timegm(&civil) * 1000 + milliseconds - origin - (isZoned ? zoneOffset : 0);
}

Reply RecordApi::list(const Request& request) {
    if (const std::optional<Reply> other = interfere ? interfere() : std::nullopt) {
        return *other;
    }
    int64_t since = request.parameter("since") ? read(*request.parameter("since")) : -origin;
    since -= cutsSinceToSeconds ? (origin + since) % 1000 : 0;
    const size_t limit = std::min<size_t>(cap, std::stoul(request.parameter("limit").value_or("0")));

    std::vector<const Record*> page;
    auto next =
        std::partition_point(records.begin(), records.end(), [&](const Record& each) { return each.stamp < since; });
    while (next != records.end() && page.size() < limit) {
        const auto before = static_cast<ptrdiff_t>(page.size());
        for (const int64_t stamp = next->stamp; next != records.end() && next->stamp == stamp; ++next) {
            if (next->visibleAt <= now) {
                page.push_back(&*next);
            }
        }
        if (shufflesTies) {
            std::shuffle(page.begin() + before, page.end(), random_);
        }
    }
    page.resize(std::min(page.size(), limit));
    listed += page.size();
    json::Array body;
    for (const Record* record : page) {
        body.raw(concat(R"({"ID":")", record->id, R"(","Created":)", write(record->stamp), '}'));
    }
    return reply(200, body.str(), format("Date: %a, %d %b %Y %T GMT\r\n", now));
}

Job Subscriber::job(const std::string& settings) const {
    return {.step = concat(R"("RequestType": "getnewdata", "Emit": "records")", settings.empty() ? "" : ",", settings),
            .url = url,
            .start = R"("Checkpoint":)" + checkpoint};
}

Lines Subscriber::read(const std::string& settings) {
    last = run(job(settings));
    checkpoint = last.checkpoints.empty() ? checkpoint : last.checkpoints.back();
    return sorted(last.column("ID"));
}

Lines ids(size_t first, size_t last) {
    Lines all;
    for (size_t id = first; id <= last; ++id) {
        all.push_back(concat(id));
    }
    return sorted(all);
}

Lines sorted(Lines lines) {
    std::sort(lines.begin(), lines.end());
    return lines;
}

std::string fixture(const std::string& name) {
    return File(EPC_FIXTURES "/" + name, O_RDONLY).readAll();
}

}  // namespace epc::test
