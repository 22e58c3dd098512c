// What the platform's tests share: a folder, HTTP clients, and a platform in a child process.
#pragma once

#include <sys/types.h>

#include "platform/platform.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

namespace Poco::Net {
class HTTPClientSession;
}

namespace epc::sim::platform::test {

using Headers = std::map<std::string, std::string>;

/// A temporary folder that is removed with its content.
struct Folder {
    Folder();
    ~Folder();
    /// Runs SQL on the platform's database, from outside the platform.
    void runSql(const std::string& sql) const;
    size_t countFiles(const std::string& subfolder) const;

    std::string path;
};

struct Answer {
    int status = 0;
    Headers headers;
    std::string body;

    /// A member of the JSON body, as text.
    std::string operator[](std::string_view name) const { return json::Document(body)[name].text(); }
};

/// One kept-alive connection.
class Client {
public:
    explicit Client(const std::string& url);
    ~Client();

    Answer send(const std::string& method, const std::string& target, const std::string& body = "",
                const Headers& headers = {});
    Answer get(const std::string& target) { return send("GET", target); }
    Answer post(const std::string& target, const std::string& body) { return send("POST", target, body); }
    /// One member of each record in a listing, as JSON.
    std::vector<std::string> list(const std::string& target, std::string_view member = "Data");

private:
    std::unique_ptr<Poco::Net::HTTPClientSession> session_;
};

/// A connection for bytes that no HTTP client would send, or would report faithfully.
class RawClient {
public:
    RawClient(const std::string& url, std::string_view bytes);
    void send(std::string_view bytes) { socket_.write(bytes); }
    std::string receiveSome();
    /// Ends the input, and reads until the platform closes. Throws std::system_error at a reset.
    std::string finish();

private:
    File socket_;
};

/// A platform in a child process, which is killed with SIGKILL at the latest when this is destroyed.
class ChildPlatform {
public:
    explicit ChildPlatform(Options options);
    ~ChildPlatform() { kill(); }
    void kill();

    std::string url;

private:
    pid_t child_ = 0;
};

/// Waits for the condition, and says whether it came true in half a minute.
bool eventually(const std::function<bool()>& condition);

/// Has 16 threads call `write`, kills the platform in the midst of it, and returns what the calls returned.
std::vector<std::string> writeUntilKilled(ChildPlatform& platform, const std::function<std::string(Client&)>& write);

}  // namespace epc::sim::platform::test
