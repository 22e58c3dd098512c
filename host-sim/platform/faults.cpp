#include "platform/faults.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "platform/pause.hpp"
#include "platform/platform.hpp"
#include "support/settings.hpp"

namespace epc::sim::platform {

struct FaultsFile {
    std::vector<FaultRule> rules;
};

static settings::Settings declare(FaultHeader& header) {
    using namespace settings;
    return {{"key", text(header.key), "The header's name.", required},
            {"value", text(header.value), "The header's value.", required}};
}

static settings::Settings declare(FaultRule& rule) {
    using namespace settings;
    return {
        {"Method", text(rule.method), "The method to match, in any letter case; * for all."},
        {"Path", text(rule.path), "The path to match, as it is sent and without the query; * stands for any text."},
        {"Skip", integer(rule.skip, 0), "How many matching requests are left alone at first."},
        {"Every", integer(rule.every, 1), "After those, every Nth matching request is hit."},
        {"Count", integer(rule.count, 1), "How many requests are hit at most. Without it there is no end."},
        {"Status", integer(rule.status, 200, 599), "Answers with this status instead of carrying the request out."},
        {"Body", data(rule.body), "The body that goes with Status: text as it is, any other value as JSON."},
        {"Store", flag(rule.store), "Carries the request out before answering with Status."},
        {"Headers", objects(rule.headers), "Headers to add to the answer. They can replace Date and Content-Type."},
        {"Delay", number(rule.delay, 0, 86'400), "Seconds to hold the answer back, after the request is carried out."},
        {"Connection", choice(rule.delivery, {"intact", "cut-body", "lost-answer", "reset"}),
         "cut-body closes halfway through the answer; lost-answer closes with no answer, after the request is carried "
         "out; reset resets the connection without carrying it out."},
    };
}

static settings::Settings declare(FaultsFile& file) {
    return {
        {"Rules", settings::objects(file.rules), "The first rule that hits a request applies.", settings::required}};
}

namespace {

void checkHeader(const FaultHeader& header, const std::string& path) {
    const auto fitsName = [](char c) { return c > ' ' && c <= '~' && c != ':'; };
    if (header.key.empty() || !std::all_of(header.key.begin(), header.key.end(), fitsName)) {
        throw ErrorAt(path + ".key", "isn't a header's name");
    }
    if (equalsIgnoringCase(header.key, "Content-Length") || equalsIgnoringCase(header.key, "Transfer-Encoding")) {
        throw ErrorAt(path + ".key", R"(is set by the platform; to cut a body, write "Connection": "cut-body")");
    }
    if (header.value.find_first_of("\r\n") != std::string::npos) {
        throw ErrorAt(path + ".value", "can't hold a line break");
    }
}

void checkRule(const FaultRule& rule, const std::string& path) {
    if (!rule.path.starts_with('/') && !rule.path.starts_with('*')) {
        throw ErrorAt(path + ".Path", "must start with / or *, as in /api/endpoint/acme/sales/* or */orders");
    }
    if (!rule.status && (rule.store || !rule.body->isNull())) {
        throw ErrorAt(path + (rule.store ? ".Store" : ".Body"), "needs a Status");
    }
    if (!rule.status && rule.headers.empty() && rule.delay == 0 && rule.delivery == Delivery::whole) {
        throw ErrorAt(path, "has no effect: give it a Status, Headers, a Delay or a Connection");
    }
    for (size_t index = 0; index < rule.headers.size(); ++index) {
        checkHeader(rule.headers[index], concat(path, ".Headers[", index, ']'));
    }
}

std::vector<FaultRule> readRules(const json::Value& value) {
    FaultsFile file;
    if (!value.isNull()) {
        settings::read(declare(file), value, "Faults");
    }
    for (size_t index = 0; index < file.rules.size(); ++index) {
        checkRule(file.rules[index], concat("Faults.Rules[", index, ']'));
    }
    return std::move(file.rules);
}

bool matches(const FaultRule& rule, const Request& request) {
    return (rule.method == "*" || equalsIgnoringCase(rule.method, request.method)) &&
           ::fnmatch(rule.path.c_str(), request.path.c_str(), 0) == 0;
}

/// `number` counts the rule's matching requests from 1.
bool hits(const FaultRule& rule, int64_t number) {
    const int64_t afterSkipped = number - rule.skip;
    return afterSkipped > 0 && afterSkipped % rule.every == 0 &&
           (!rule.count || afterSkipped / rule.every <= *rule.count);
}

Response scriptedAnswer(int status, const json::Value& body) {
    if (body.isNull()) {
        return jsonError({status, concat("status ", status, " is scripted in the faults file")});
    }
    Response response{status, body.text()};
    if (body.isString()) {
        response.contentType = "text/plain; charset=utf-8";
    }
    return response;
}

}  // namespace

Faults::Faults(const json::Value& file) : rules_(readRules(file)), matches_(rules_.size()) {}

const FaultRule* Faults::ruleFor(const Request& request) {
    const FaultRule* first = nullptr;
    for (size_t index = 0; index < rules_.size(); ++index) {
        if (matches(rules_[index], request) && hits(rules_[index], ++matches_[index]) && first == nullptr) {
            first = &rules_[index];
        }
    }
    return first;
}

Response Faults::answer(const Request& request, const std::function<Response()>& usualAnswer) {
    const FaultRule* rule = ruleFor(request);
    if (rule == nullptr) {
        return usualAnswer();
    }
    Response response;
    if (rule->delivery != Delivery::reset && (!rule->status || rule->store)) {
        response = usualAnswer();
    } else {
        request.readBody(maxBodyBytes);
    }
    if (rule->status) {
        response = scriptedAnswer(static_cast<int>(*rule->status), *rule->body);
    }
    for (const FaultHeader& header : rule->headers) {
        response.headers.emplace_back(header.key, header.value);
    }
    pauseFor(std::chrono::duration<double>(rule->delay), request.stop);
    response.delivery = request.stop.stop_requested() ? Delivery::lostAnswer : rule->delivery;
    return response;
}

std::string faultsSchema() {
    return settings::schemaDocument<FaultsFile>("Faults of the embedded platform");
}

}  // namespace epc::sim::platform
