#include "flow/output_row.hpp"

#include "flow/call/caller.hpp"
#include "flow/records.hpp"

namespace epc::flow {
namespace {

using step::OutputFormat;

void writePair(std::string& out, std::string_view key, std::string_view value, bool isFirst) {
    std::string escaped;
    if (!json::isPlain(value)) {
        json::appendEscaped(escaped, headerText(value));
        value = escaped;
    }
    append(out, isFirst ? R"({"Key":")" : R"(,{"Key":")", key, R"(","Value":")", value, "\"}");
}

/// All but the closing brace. With no format, all content members are null. The body must be valid in the format.
void writeRow(Answer& answer, std::optional<OutputFormat> format, Output& out) {
    append(out.text, R"({"StatusCode":")", answer.status(), R"(","Headers":[)");
    const http::Headers& headers = answer.response.headers;
    for (size_t index = 0; index < headers.size(); ++index) {
        writePair(out.text, headers[index].name, headers[index].value, index == 0);
    }
    if (format == OutputFormat::base64) {
        out.text += R"(],"Content":")";
        out.add(answer.response.body, Output::Form::base64);
        out.text += R"(","ContentText":null,"ContentJSON":null)";
    } else if (format == OutputFormat::text) {
        out.text += R"(],"Content":null,"ContentText":")";
        out.add(answer.text(), Output::Form::escaped);
        out.text += R"(","ContentJSON":null)";
    } else {
        out.text += R"(],"Content":null,"ContentText":null,"ContentJSON":)";
        if (format && answer.isLong()) {
            out.add(answer.checkedLongJson(), Output::Form::plain);
        } else {
            const std::string_view content = format ? trim(answer.checkedJson()) : "";
            json::appendOnOneLine(out.text, content.empty() ? "null" : content);
        }
    }
}

void endRow(const step::Step& step, const CallInfo& call, int64_t attempts, Output& out) {
    if (step.includeCall) {
        append(out.text, R"(,"Call":{"Row":)", call.row, R"(,"Count":)", call.count, R"(,"Attempts":)", attempts, '}');
    }
    out.text += "}\n";
    out.spill();
}

/// Throws Error unless the body is valid in the format.
void check(Answer& answer, OutputFormat format) {
    answer.checkUnpacked();
    if (format == OutputFormat::text) {
        answer.text();
    } else if (format == OutputFormat::json && answer.isLong()) {
        answer.checkedLongJson();
    } else if (format == OutputFormat::json) {
        answer.checkedJson();
    }
}

}  // namespace

void writeOutput(Context& context, const step::CallPlan& plan, Answer& answer, const CallInfo& call, bool rawContent,
                 Output& out) {
    const step::Step& step = plan.step;
    // An error page or a redirect tends to quote the request. A success is the user's data, and stays as it is.
    if (!answer.response.isSuccess() && !context.session.secrets.empty()) {
        answer.maskAll();
    } else if (context.session.authenticator.usesQuery()) {
        answer.maskHeaders();  // Location and Link repeat the query
    }
    std::optional<OutputFormat> format = step.outputFormat;
    try {
        if (rawContent) {
            format.reset();
            out.add(answer.response.body, Output::Form::content, call.page);
        } else if (step.emit == step::Emit::records && answer.response.isSuccess()) {
            return writeRecords(plan, answer, out);
        } else {
            check(answer, *format);
        }
    } catch (const Error& error) {
        ++context.flawedAnswers;
        context.log("error", concat("row ", call.row, ": ", error.what(), "; it is kept in Content, as Base64"));
        format = OutputFormat::base64;
    }
    writeRow(answer, format, out);
    endRow(step, call, answer.attempts, out);
}

void writeWorkflowRow(const step::Step& step, std::string_view outputs, const CallInfo& call, Output& out) {
    append(out.text, R"({"StatusCode":"200","Headers":[],"Content":null,"ContentText":null,"ContentJSON":)", outputs);
    endRow(step, call, 1, out);
}

std::string rejectedResponse(Context& context, Answer& answer) {
    constexpr uint64_t longestBody = 64 << 10;
    answer.maskAll(longestBody);
    OutputFormat format = context.plan().step().outputFormat;
    try {
        check(answer, format);
    } catch (const Error&) {
        format = OutputFormat::base64;
    }
    Output out(context.tempDirectory());
    writeRow(answer, format, out);
    return out.str() + '}';
}

void writeRehearsal(const Context& context, step::Call& call, const CallRules& rules, const CallInfo& info,
                    Output& out) {
    const Credential credential = context.session.authenticator.masked();
    std::string url = context.session.secrets(call.url.str());
    if (!credential.queryToken.empty()) {
        append(url, url.find('?') == std::string::npos ? '?' : '&', Credential::queryName, '=', credential.queryToken);
    }
    append(out.text, R"({"Row":)", info.row, R"(,"Count":)", info.count, R"(,"Method":")", nameOf(call.method),
           R"(","Url":)", json::quote(url), R"(,"Headers":[)");
    std::string headers = concat(call.openHeaders, call.bodyHeaders);
    appendHomeHeaders(headers, context, call, rules, credential);
    headers = context.session.secrets(headers);
    for (std::string_view rest = headers; !rest.empty();) {
        const std::string_view line = takeLine(rest);
        const size_t colon = line.find(':');
        writePair(out.text, line.substr(0, colon), trim(line.substr(colon + 1)), line.data() == headers.data());
    }
    out.text += call.hasBody ? R"(],"Body":")" : R"(],"Body":null)";
    out.add(call.body, Output::Form::escaped);
    out.text += call.hasBody ? "\"}\n" : "}\n";
}

}  // namespace epc::flow
