// What the user writes in a step. step_settings.cpp says what each key means.
#pragma once

#include "http/message.hpp"
#include "support/settings.hpp"

namespace epc::step {

/// The first five are http::Method's.
enum class RequestType { post, get, put, patch, remove, getNewData, workflow };
enum class OutputFormat { base64, text, json };
enum class ContentType { json, xml };
enum class Emit { calls, records };
enum class Backoff { fixed, linear, exponential };

struct Pair {
    std::string key;
    json::Document value;
};

struct Batch {
    std::optional<int64_t> maxRows;
    std::optional<int64_t> maxBytes;
};

struct Budget {
    int64_t acceptanceNumber = 1;
};

struct Retries : Budget {
    std::optional<int64_t> retryNumber;
    double retryDelay = 1000;
    Backoff retryLogic = Backoff::fixed;
    double maxDelay = 300'000;
    bool jitter = false;
};

struct FunctionalRetries : Retries {
    std::optional<std::vector<int64_t>> retryOn;
};

struct ErrorHandling {
    FunctionalRetries functional;
    Retries technical;
    Budget input;
};

struct NewData {
    int64_t pageSize = 1000;
    double lookback = 60;
    std::string start;
    std::string sinceParam = "since";
    std::string limitParam = "limit";
    std::string idPath = "$.ID";
    std::string timestampPath = "$.Created";
};

/// A request that follows the step's own.
struct FollowUp {
    http::Method method = http::Method::get;
    std::string path;
    std::string url;
    std::vector<Pair> headers;
    std::optional<std::string> data;
};

struct ResultRequest : FollowUp {
    json::Document expressions;
};

struct Polling {
    json::Document expressions;
    FollowUp request;
    std::string condition;
    double interval = 5;
    double timeout = 3600;
    Backoff backoff = Backoff::fixed;
    std::optional<double> maxInterval;
    std::optional<ResultRequest> result;
    std::optional<FollowUp> termination;
};

struct Paging {
    std::string nextUrl;
    std::string next;
    std::string param;
    std::string whileCondition;
    std::optional<int64_t> maxPages;
};

struct TaskDefinition {
    enum class Type { loop, rest, script };

    std::optional<Type> type;
    std::string name;
    std::string description;
    std::optional<int64_t> sequence;
    json::Document inputParams;
    int64_t retryCount = 0;
    Backoff retryLogic = Backoff::fixed;
    double retryDelaySeconds = 0;
    std::optional<double> timeoutSeconds;
    std::string loopCondition;
    json::Document loopOver;
    std::optional<double> loopDelaySeconds;
    int64_t maxIterations = 10'000;
};

struct Workflow {
    json::Document inputParams;
    std::vector<TaskDefinition> taskDefs;
};

/// The keys with which the host picks the endpoint. The plugin only checks their form.
struct EndpointChoice {
    std::string companyId;
    std::string endpointId;
    std::string endpointCopyId;
    bool sameCompany = false;
    std::string name;
};

struct Step {
    EndpointChoice endpoint;
    RequestType requestType = RequestType::post;
    std::optional<std::string> data;
    double timeout = 100;
    OutputFormat outputFormat = OutputFormat::base64;
    std::string outputEncoding;
    bool throwOnNonSuccess = true;
    std::vector<Pair> queryParams;
    std::vector<Pair> headers;
    std::optional<int64_t> limit;
    std::string path;
    std::optional<ContentType> dataContentType;
    std::string xmlHeader = "<rows>";
    std::string xmlFooter = "</rows>";
    std::optional<std::string> rowTemplate;
    bool wrapSingleRow = false;
    bool skipEmpty = false;
    int64_t concurrency = 1;
    std::optional<double> rateLimit;
    std::optional<Batch> batch;
    Emit emit = Emit::calls;
    std::string recordsPath = "$";
    bool includeCall = false;
    json::Document parameters;
    NewData newData;
    ErrorHandling errorHandling;
    bool idempotent = false;
    std::string idempotencyHeader;
    std::string successCondition;
    std::optional<Polling> polling;
    std::optional<Paging> paging;
    std::optional<Workflow> workflow;
};

settings::Settings declare(Pair& pair);
settings::Settings declare(Batch& batch);
settings::Settings declare(Budget& budget);
settings::Settings declare(Retries& retries);
settings::Settings declare(FunctionalRetries& retries);
settings::Settings declare(ErrorHandling& handling);
settings::Settings declare(NewData& newData);
settings::Settings declare(FollowUp& request);
settings::Settings declare(ResultRequest& request);
settings::Settings declare(Polling& polling);
settings::Settings declare(Paging& paging);
settings::Settings declare(TaskDefinition& task);
settings::Settings declare(Workflow& workflow);
settings::Settings declare(Step& step);

}  // namespace epc::step
