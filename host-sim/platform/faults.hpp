#pragma once

#include <atomic>

#include "platform/http.hpp"
#include "support/json.hpp"

namespace epc::sim::platform {

struct FaultHeader {
    std::string key;
    std::string value;
};

struct FaultRule {
    std::string method = "*";
    std::string path = "*";
    int64_t skip = 0;
    int64_t every = 1;
    std::optional<int64_t> count;

    std::optional<int64_t> status;
    std::vector<FaultHeader> headers;
    json::Document body;
    bool store = false;
    double delay = 0;
    Delivery delivery = Delivery::whole;
};

/// Spoils the requests that a faults file names.
class Faults {
public:
    /// Null means none. Throws ErrorAt.
    explicit Faults(const json::Value& file);

    Response answer(const Request& request, const std::function<Response()>& usualAnswer);

private:
    const FaultRule* ruleFor(const Request& request);

    std::vector<FaultRule> rules_;
    /// How many requests each rule has matched.
    std::vector<std::atomic<int64_t>> matches_;
};

}  // namespace epc::sim::platform
