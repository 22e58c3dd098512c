#pragma once

#include "step/endpoint_settings.hpp"
#include "step/placeholder_check.hpp"
#include "template/body.hpp"

namespace epc::step {

/// A request with its placeholders filled in, short of the credential.
struct Call {
    explicit Call(std::string_view tempDirectory) : body(tempDirectory) {}

    http::Method method = http::Method::get;
    http::Url url;
    /// Lines for the endpoint's origin only.
    std::string headers;
    /// Lines for any origin, and those that describe the body.
    std::string_view openHeaders;
    std::string_view bodyHeaders;
    bool hasBody = false;
    Spool body;
};

/// Turns a scope into a Call. Compiling throws ErrorAt, and rendering Error.
class RequestTemplate {
public:
    /// What all of a step's requests share.
    struct Setting {
        const Endpoint& endpoint;
        const Step& step;
        const std::string& stepPath;
        const PlaceholderCheck& check;
    };

    /// The step's own request.
    explicit RequestTemplate(const Setting& setting);
    RequestTemplate(const Setting& setting, const FollowUp& request, const std::string& path);

    /// Fills in all but the body.
    void renderHead(const templates::Scope& scope, Call& call) const;
    /// Also the body, from the scope's one row.
    void render(const templates::Scope& scope, Call& call, std::string_view tempDirectory) const;

    http::Method method;
    std::optional<templates::BodyTemplate> body;
    /// Whether any part reads the input, and whether any reads #{name}.
    bool readsInput = false;
    bool readsNamed = false;

private:
    struct Entry {
        std::string key;
        templates::Template value;
    };

    void compilePath(const Setting& setting, const std::string& text, const std::string& path);
    void compileQuery(const Setting& setting);
    void compileHeaders(const Setting& setting, const std::vector<Pair>& own, const std::string& ownPath);
    void addHeaders(const Setting& setting, const std::vector<Pair>& headers, const std::string& path);
    void compileBody(const Setting& setting, templates::BodyTemplate::Source source, const std::string& path);
    void note(const Setting& setting, const templates::Template& compiled, const std::string& path,
              bool perRow = false);

    http::Url base_;
    std::string basePath_;
    std::string baseQuery_;
    std::optional<templates::Template> link_;
    templates::Template path_;
    std::vector<Entry> query_;
    std::vector<Entry> headers_;
    std::string openHeaders_;
    std::string bodyHeaders_;
};

}  // namespace epc::step
