#include "step/request_template.hpp"

#include <algorithm>

namespace epc::step {
namespace {

using http::Method;
using templates::compileAt;
using templates::Template;

Method methodOf(RequestType type) {
    return type > RequestType::remove ? Method::get : static_cast<Method>(type);
}

bool needsBody(Method method) {
    return method != Method::get && method != Method::remove;
}

bool isNull(const Template& value, const templates::Scope& scope) {
    const templates::Placeholder* only = value.onlyPlaceholder();
    return only != nullptr && scope.resolve(*only).isNull();
}

std::string textOf(const Pair& pair, const std::string& path) {
    if (pair.value->isArray() || pair.value->isObject()) {
        throw ErrorAt(path, concat("must be text, not ", describe(pair.value->type)));
    }
    return pair.value->text();
}

void checkHeaderName(const RequestTemplate::Setting& setting, const std::string& name, const std::string& path) {
    if (!http::isHeaderName(name)) {
        throw ErrorAt(path, concat('"', excerpt(name), "\" isn't a header's name"));
    }
    const std::string_view auth = setting.endpoint.auth ? setting.endpoint.auth->headerName() : "";
    const std::string_view ours[] = {"Host",    "Content-Length",        "Transfer-Encoding",
                                     "Upgrade", "int-parent-taskrun-id", auth};
    const bool isKeyHeader = &name == &setting.step.idempotencyHeader;
    if (std::any_of(std::begin(ours), std::end(ours), [&](auto each) { return equalsIgnoringCase(name, each); }) ||
        (!isKeyHeader && equalsIgnoringCase(name, setting.step.idempotencyHeader))) {
        throw ErrorAt(path, concat("the connector sets ", name, " itself"));
    }
}

}  // namespace

RequestTemplate::RequestTemplate(const Setting& setting) : method(methodOf(setting.step.requestType)) {
    const Step& step = setting.step;
    compilePath(setting, step.path, setting.stepPath + ".Path");
    compileQuery(setting);
    const bool hasData = step.data && !trim(*step.data).empty();
    if (needsBody(method) || (method == Method::remove && hasData)) {
        compileBody(setting,
                    {.data = step.data.value_or("${input}"),
                     .rowTemplate = step.rowTemplate,
                     .list = setting.check.bulk || step.wrapSingleRow},
                    setting.stepPath);
    } else if (hasData && trim(*step.data) != "${input}" && trim(*step.data) != "$<input>") {
        // The default is let pass, since an editor may leave it in a step whatever the request type.
        throw ErrorAt(setting.stepPath + ".Data", "a GET has no body; use QueryParams, or another RequestType");
    }
    compileHeaders(setting, {}, "");
    if (!step.idempotencyHeader.empty()) {
        checkHeaderName(setting, step.idempotencyHeader, setting.stepPath + ".IdempotencyHeader");
    }
}

RequestTemplate::RequestTemplate(const Setting& setting, const FollowUp& request, const std::string& path)
    : method(request.method) {
    if (!request.url.empty() && !request.path.empty()) {
        throw ErrorAt(path, "takes Path or Url, not both");
    }
    if (request.data && method == Method::get) {
        throw ErrorAt(path + ".Data", "a GET has no body; set Method");
    }
    compilePath(setting, request.path, path + ".Path");
    if (!request.url.empty()) {
        link_ = compileAt(path + ".Url", request.url, Template::url);
        note(setting, *link_, path + ".Url");
    }
    if (request.data || needsBody(method)) {
        compileBody(setting, {.data = request.data.value_or("")}, path);
    }
    compileHeaders(setting, request.headers, path + ".Headers");
}

void RequestTemplate::note(const Setting& setting, const Template& compiled, const std::string& path, bool perRow) {
    setting.check(compiled, path, perRow);
    for (const auto& hole : compiled.holes) {
        readsInput = readsInput || hole.placeholder.readsInput();
        readsNamed = readsNamed || hole.placeholder.source == templates::Placeholder::Source::named;
    }
}

void RequestTemplate::compilePath(const Setting& setting, const std::string& text, const std::string& path) {
    // A workflow makes no request of its own.
    if (setting.step.requestType != RequestType::workflow && setting.endpoint.auth &&
        setting.endpoint.auth->secret[method].empty()) {
        throw ErrorAt("Endpoint.Auth.Secret", concat("names no secret for ", toLower(nameOf(method))));
    }
    base_ = parseUrlAt("Endpoint.Url", setting.endpoint.url);
    const size_t mark = base_.target.find('?');
    basePath_ = base_.target.substr(0, mark);
    baseQuery_ = mark != std::string::npos ? base_.target.substr(mark + 1) : "";
    if (text.starts_with("http://") || text.starts_with("https://")) {
        throw ErrorAt(path, "is appended to the endpoint's URL, so it can't be a URL itself");
    }
    if (!text.empty() && !text.starts_with('?')) {
        basePath_.resize(basePath_.size() - (basePath_.ends_with('/') ? 1 : 0));
        basePath_ += text.starts_with('/') ? "" : "/";
    }
    path_ = compileAt(path, text, Template::path);
    note(setting, path_, path);
}

void RequestTemplate::compileQuery(const Setting& setting) {
    size_t index = 0;
    for (const Pair& pair : setting.step.queryParams) {
        const std::string path = concat(setting.stepPath, ".QueryParams[", index++, "].value");
        if (!pair.value->isNull()) {
            query_.push_back(
                {http::percentEncoded(pair.key), compileAt(path, textOf(pair, path), Template::queryValue)});
            note(setting, query_.back().value, path);
        }
    }
}

void RequestTemplate::addHeaders(const Setting& setting, const std::vector<Pair>& headers, const std::string& path) {
    for (const Pair& pair : headers) {
        std::erase_if(headers_, [&](const Entry& earlier) { return equalsIgnoringCase(earlier.key, pair.key); });
    }
    size_t index = 0;
    for (const Pair& pair : headers) {
        const std::string entry = concat(path, '[', index++, ']');
        checkHeaderName(setting, pair.key, entry + ".key");
        if (!pair.value->isNull()) {
            headers_.push_back(
                {pair.key, compileAt(entry + ".value", textOf(pair, entry + ".value"), Template::header)});
            note(setting, headers_.back().value, entry + ".value");
        }
    }
}

void RequestTemplate::compileHeaders(const Setting& setting, const std::vector<Pair>& own, const std::string& ownPath) {
    addHeaders(setting, setting.endpoint.headers, "Endpoint.Headers");
    addHeaders(setting, setting.step.headers, setting.stepPath + ".Headers");
    addHeaders(setting, own, ownPath);
    const auto unlessSet = [&](std::string_view name, std::string_view value) {
        const auto named = [&](const Entry& entry) { return equalsIgnoringCase(entry.key, name); };
        return std::any_of(headers_.begin(), headers_.end(), named) ? "" : concat(name, ": ", value, "\r\n");
    };
    openHeaders_ = unlessSet("User-Agent", "endpoint-connector") + unlessSet("Accept", "*/*") +
                   unlessSet("Accept-Encoding", "gzip, deflate");
    if (body) {
        bodyHeaders_ = unlessSet("Content-Type", body->xml ? "application/xml" : "application/json");
    }
}

void RequestTemplate::compileBody(const Setting& setting, templates::BodyTemplate::Source source,
                                  const std::string& path) {
    const Step& step = setting.step;
    source.xml = step.dataContentType.value_or(setting.endpoint.contentType) == ContentType::xml;
    source.xmlHeader = step.xmlHeader;
    source.xmlFooter = step.xmlFooter;
    body.emplace(source, path);
    for (const Template& piece : body->frame) {
        note(setting, piece, path + ".Data");
    }
    if (!body->gaps.empty()) {
        note(setting, body->item, path + (source.rowTemplate ? ".RowTemplate" : ".Data"), source.list);
    }
}

void RequestTemplate::renderHead(const templates::Scope& scope, Call& call) const {
    call.method = method;
    call.hasBody = body.has_value();
    call.openHeaders = openHeaders_;
    call.bodyHeaders = bodyHeaders_;

    std::string& target = call.url.target;
    if (link_) {
        std::string link;
        if (const templates::Placeholder* whole = link_->onlyPlaceholder()) {
            const json::Value& value = scope.resolve(*whole);
            link = value.isString() ? value.text() : throw Error(concat(whole->spelling, ": a URL must be text"));
        } else {
            link_->render(link, scope);
        }
        call.url = base_.resolve(link);
    } else {
        call.url.origin = base_.origin;
        target = basePath_;
        path_.render(target, scope);
        const auto separate = [&] { target += target.find('?') == std::string::npos ? '?' : '&'; };
        if (!baseQuery_.empty()) {
            separate();
            target += baseQuery_;
        }
        for (const Entry& parameter : query_) {
            if (!isNull(parameter.value, scope)) {
                separate();
                append(target, parameter.key, '=');
                parameter.value.render(target, scope);
            }
        }
    }

    call.headers.clear();
    for (const Entry& header : headers_) {
        if (!isNull(header.value, scope)) {
            append(call.headers, header.key, ": ");
            header.value.render(call.headers, scope);
            call.headers += "\r\n";
        }
    }
}

void RequestTemplate::render(const templates::Scope& scope, Call& call, std::string_view tempDirectory) const {
    renderHead(scope, call);
    if (body) {
        templates::BodyWriter writer(*body, tempDirectory);
        writer.begin(scope, call.body);
        writer.add(scope);
        writer.finish();
    }
}

}  // namespace epc::step
