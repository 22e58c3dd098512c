#pragma once

#include "expression/expression.hpp"
#include "flow/call/secret_mask.hpp"
#include "http/message.hpp"
#include "step/configuration.hpp"

namespace epc::flow {

/// A response, decoded and parsed no more than once, and only if someone asks.
class Answer final : public expression::Inputs {
public:
    Answer(const step::Host& host, const SecretMask& secrets);

    /// Forgets what was derived from the response, before another takes its place.
    void reset();
    /// Clears the body. See Spool::allowInMemory().
    void allowInMemory(size_t bytes);
    /// Puts JSON that is known to be valid in the body's place.
    void replaceBody(std::string_view json);
    /// Hides secrets in the headers; or in those and in the body, which is cut to `bodyLimit`.
    void maskHeaders();
    void maskAll(uint64_t bodyLimit = UINT64_MAX);

    /// Throws Error if the body is compressed in a way that wasn't undone.
    void checkUnpacked() const;
    /// The body as UTF-8, with no BOM. Throws Error.
    Spool& text();
    /// The same if it is JSON or blank. Throws Error.
    std::string_view checkedJson();

    /// As text(), within MaxParsedBytes.
    Spool& textToParse();
    size_t maxDepth() const { return limits_.maxDepth(); }
    /// A long body is in a file, and is best parsed in slices unless it has been parsed whole already. Throws Error.
    bool isLong() { return !textToParse().inMemory(); }
    bool isParsed() const { return isParsed_; }
    /// As checkedJson(), but in flat memory and on one line; `null` for a blank body.
    Spool& checkedLongJson();

    /// The start of the body, masked, for a message.
    std::string summary();

    int status() override { return response.status; }
    std::string_view payload() override;
    const json::Value& payloadJson() override;
    const json::Value& headers() override;
    int64_t iteration() override { return count; }
    const templates::Scope& scope() override { return *placeholders; }
    std::string mask(std::string_view shown) override { return secrets_(shown); }

    http::Response response;
    /// Set if the response came from another URL than the call's.
    std::optional<http::Url> redirectedTo;
    int64_t attempts = 0;
    /// The step's OutputEncoding.
    std::string_view charset;
    /// Which poll or page this is, from 1.
    int64_t count = 1;
    const templates::Scope* placeholders = nullptr;

private:
    void transcode(std::string_view name);
    template <class Parse>
    void parsePayload(Parse parse);

    std::string_view tempDirectory_;
    const step::Limits& limits_;
    const SecretMask& secrets_;
    Spool decoded_;
    Spool longJson_;
    Spool* text_ = nullptr;
    std::optional<std::string_view> payload_;
    /// Padded, so that `json_` needs no copy of it. Empty unless text() is in a file.
    std::string largePayload_;
    json::Document json_;
    bool isParsed_ = false;
    bool isValidJson_ = false;
    json::Document headers_;
};

/// A header's value as UTF-8. HTTP's own charset is Latin-1, but many servers send UTF-8.
std::string headerText(std::string_view value);

}  // namespace epc::flow
