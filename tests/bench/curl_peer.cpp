// The benchmark's job with libcurl and simdjson: post each row through a template, and write each answer as a row.
// usage: curl_peer URL ROWS IN_FLIGHT CA_FILE
#include <curl/curl.h>
#include <openssl/evp.h>
#include <simdjson.h>

#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

namespace {

struct Call {
    CURL* curl = curl_easy_init();
    std::string body;
    std::string headers;
    std::string answer;
};

size_t onBody(char* bytes, size_t, size_t size, void* call) {
    static_cast<Call*>(call)->answer.append(bytes, size);
    return size;
}

size_t onHeader(char* bytes, size_t, size_t size, void* call) {
    const std::string_view line(bytes, size - 2);
    if (const size_t colon = line.find(": "); colon != std::string_view::npos) {
        std::string& out = static_cast<Call*>(call)->headers;
        out.append(out.empty() ? "" : ",").append(R"({"Key":")").append(line.substr(0, colon)).append(R"(","Value":")");
        for (const char c : line.substr(colon + 2)) {
            if (c == '"' || c == '\\') {
                out += '\\';
            }
            out += c;
        }
        out += "\"}";
    }
    return size;
}

class Rows {
public:
    explicit Rows(const char* path) : file_(path) {}

    bool prepare(Call& call) {
        if (!std::getline(file_, line_)) {
            return false;
        }
        line_.reserve(line_.size() + simdjson::SIMDJSON_PADDING);
        simdjson::ondemand::document row = parser_.iterate(line_.data(), line_.size(), line_.capacity());
        const auto cell = [&](const char* name) { return row[name].raw_json_token().value(); };
        call.body.assign(R"({"customer":)").append(cell("ID")).append(R"(,"name":)").append(cell("Name"));
        call.body.append(R"(,"email":)").append(cell("Email")).append(R"(,"amount":)").append(cell("Amount"));
        call.body.append(R"(,"note":)").append(cell("Note")).append(R"(,"source":"bench"})");
        call.headers.clear();
        call.answer.clear();
        curl_easy_setopt(call.curl, CURLOPT_POSTFIELDS, call.body.data());
        curl_easy_setopt(call.curl, CURLOPT_POSTFIELDSIZE, static_cast<long>(call.body.size()));
        return true;
    }

private:
    std::ifstream file_;
    std::string line_;
    simdjson::ondemand::parser parser_;
};

void writeRow(const Call& call, CURLcode result) {
    long status = 0;
    curl_easy_getinfo(call.curl, CURLINFO_RESPONSE_CODE, &status);
    if (result != CURLE_OK || status / 100 != 2) {
        throw std::runtime_error(result != CURLE_OK ? curl_easy_strerror(result) : call.answer);
    }
    std::string content((call.answer.size() + 2) / 3 * 4, '\0');
    EVP_EncodeBlock(reinterpret_cast<unsigned char*>(content.data()),
                    reinterpret_cast<const unsigned char*>(call.answer.data()), static_cast<int>(call.answer.size()));
    std::printf(
        "{\"StatusCode\":\"%ld\",\"Headers\":[%s],\"Content\":\"%s\",\"ContentText\":null,\"ContentJSON\":null}\n",
        status, call.headers.c_str(), content.c_str());
}

void runTogether(std::vector<Call>& calls, Rows& rows) {
    CURLM* multi = curl_multi_init();
    size_t active = 0;
    const auto start = [&](Call& call) {
        if (rows.prepare(call)) {
            curl_multi_add_handle(multi, call.curl);
            ++active;
        }
    };
    for (Call& call : calls) {
        start(call);
    }
    while (active > 0) {
        int count = 0;
        curl_multi_perform(multi, &count);
        bool anyEnded = false;
        while (const CURLMsg* message = curl_multi_info_read(multi, &count)) {
            Call* call = nullptr;
            curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &call);
            writeRow(*call, message->data.result);
            curl_multi_remove_handle(multi, call->curl);
            --active;
            start(*call);
            anyEnded = true;
        }
        if (!anyEnded) {
            curl_multi_poll(multi, nullptr, 0, 1000, nullptr);
        }
    }
}

}  // namespace

int main(int count, char** arguments) {
    if (count != 5) {
        return 2;
    }
    Rows rows(arguments[2]);
    std::vector<Call> calls(std::stoul(arguments[3]));
    const curl_slist* headers = curl_slist_append(nullptr, "Content-Type: application/json");
    for (Call& call : calls) {
        curl_easy_setopt(call.curl, CURLOPT_URL, arguments[1]);
        curl_easy_setopt(call.curl, CURLOPT_CAINFO, arguments[4]);
        curl_easy_setopt(call.curl, CURLOPT_HTTPHEADER, headers);
        curl_easy_setopt(call.curl, CURLOPT_NOSIGNAL, 1L);
        curl_easy_setopt(call.curl, CURLOPT_TIMEOUT, 100L);
        curl_easy_setopt(call.curl, CURLOPT_WRITEFUNCTION, onBody);
        curl_easy_setopt(call.curl, CURLOPT_WRITEDATA, &call);
        curl_easy_setopt(call.curl, CURLOPT_HEADERFUNCTION, onHeader);
        curl_easy_setopt(call.curl, CURLOPT_HEADERDATA, &call);
        curl_easy_setopt(call.curl, CURLOPT_PRIVATE, &call);
    }
    if (calls.size() > 1) {
        runTogether(calls, rows);
    }
    while (rows.prepare(calls.front())) {
        writeRow(calls.front(), curl_easy_perform(calls.front().curl));
    }
}
