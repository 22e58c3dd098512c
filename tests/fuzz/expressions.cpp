// Options, source, the response's body, a row.
#include "expression/expression.hpp"
#include "expression/json_path.hpp"
#include "fuzz.hpp"

using namespace epc;
using namespace epc::fuzz;

namespace {

class Answer : public expression::Inputs {
public:
    Answer(std::string body, std::string_view row) : body_(std::move(body)) {
        if (succeeds([&] { row_.parse(row); })) {
            values_.setMembers(row_.value());
            scope_.row = &row_;
        }
    }

    int status() override { return 200; }
    std::string_view payload() override { return body_; }
    const json::Value& payloadJson() override {
        return document_->isNull() && !body_.empty() ? document_.parse(body_) : *document_;
    }
    const json::Value& headers() override { return *headers_; }
    int64_t iteration() override { return 1; }
    const templates::Scope& scope() override { return scope_; }
    std::string mask(std::string_view text) override { return std::string(text); }

private:
    std::string body_;
    json::Document document_;
    json::Document headers_{R"({"location": ["/jobs/7"], "link": ["a", "b"]})"};
    rows::Row row_;
    templates::Values values_;
    templates::Scope scope_{nullptr, nullptr, &values_, &values_, &values_};
};

void checkExpression(std::string_view source, Answer& answer) {
    const expression::Expression compiled(source);
    std::string result;
    if (succeeds([&] { result = compiled.evaluate(answer); })) {
        require(isJsonLine(result), "a result is one line of JSON", result);
    }
    std::string truth;
    succeeds([&] { truth = compiled.test(answer) ? "true" : "false"; });
    requireSame(truth, result == "true" || result == "false" ? result : "", "a condition agrees with its value");
    require(succeeds([&] { compiled.valuesRead(answer); }), "the values read can always be shown");
}

void checkPath(std::string_view source, const json::Value& root) {
    std::vector<const json::Value*> matches;
    expression::JsonPath(source).select(root, matches);
    for (const json::Value* match : matches) {
        require(match >= &root && match < &root + root.span, "a match lies in the document");
    }
}

void checkCondition(std::string_view source, const json::Value& root) {
    const expression::JsonPathCondition condition(source);
    const std::vector<std::string> names = condition.rootNames();
    require(std::is_sorted(names.begin(), names.end()), "the root's names are sorted");
    condition.test(root);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    Input input(data, size);
    const std::string source = input.textField();
    std::string body = input.textField();
    Answer answer(std::move(body), input.field());
    try {
        if (input.has('p')) {
            checkPath(source, answer.payloadJson());
        } else if (input.has('c')) {
            checkCondition(source, answer.payloadJson());
        } else {
            checkExpression(source, answer);
        }
    } catch (const Error& error) {
        require(*error.what() != '\0', "a refusal names its cause");
    }
    return 0;
}
