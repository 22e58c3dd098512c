#include "harness.hpp"

#include <Poco/Net/HTTPClientSession.h>
#include <Poco/Net/HTTPRequest.h>
#include <Poco/Net/HTTPResponse.h>
#include <Poco/StreamCopier.h>
#include <Poco/URI.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <mutex>
#include <thread>

#include "platform/sqlite.hpp"
#include "support/digest.hpp"

namespace epc::sim::platform::test {
namespace {

Poco::Net::SocketAddress addressOf(const std::string& url) {
    return Poco::Net::SocketAddress(Poco::URI(url).getAuthority());
}

}  // namespace

Folder::Folder() : path(std::filesystem::temp_directory_path() / ("epc-platform-" + randomUuid())) {
    std::filesystem::create_directory(path);
}

Folder::~Folder() {
    std::filesystem::remove_all(path);
}

void Folder::runSql(const std::string& sql) const {
    Sqlite(path + "/platform.db").runScript(sql);
}

size_t Folder::countFiles(const std::string& subfolder) const {
    return static_cast<size_t>(std::distance(std::filesystem::directory_iterator(path + "/" + subfolder), {}));
}

Client::Client(const std::string& url) : session_(std::make_unique<Poco::Net::HTTPClientSession>(addressOf(url))) {
    session_->setKeepAlive(true);
}

Client::~Client() = default;

Answer Client::send(const std::string& method, const std::string& target, const std::string& body,
                    const Headers& headers) {
    Poco::Net::HTTPRequest request(method, target, "HTTP/1.1");
    request.setContentLength(static_cast<std::streamsize>(body.size()));
    for (const auto& [name, value] : headers) {
        request.set(name, value);
    }
    session_->sendRequest(request) << body;
    Poco::Net::HTTPResponse response;
    Answer answer;
    Poco::StreamCopier::copyToString(session_->receiveResponse(response), answer.body);
    answer.status = response.getStatus();
    answer.headers.insert(response.begin(), response.end());
    return answer;
}

std::vector<std::string> Client::list(const std::string& target, std::string_view member) {
    const json::Document records(get(target).body);
    std::vector<std::string> values;
    for (const json::Value& record : *records) {
        values.emplace_back(record[member].raw);
    }
    return values;
}

RawClient::RawClient(const std::string& url, std::string_view bytes) {
    Poco::Net::StreamSocket socket(addressOf(url));
    socket.setReceiveTimeout({30, 0});
    socket_ = File::duplicate(socket.impl()->sockfd(), "the connection");
    send(bytes);
}

std::string RawClient::receiveSome() {
    char buffer[4096];
    return {buffer, socket_.readSome(buffer, sizeof buffer)};
}

std::string RawClient::finish() {
    ::shutdown(socket_.descriptor(), SHUT_WR);
    return socket_.readAll();
}

ChildPlatform::ChildPlatform(Options options) {
    int ends[2];
    if (::pipe(ends) != 0 || (child_ = ::fork()) < 0) {
        throw Error("can't start a child process");
    }
    if (child_ == 0) {
        ::prctl(PR_SET_PDEATHSIG, SIGKILL);
        try {
            Platform platform(std::move(options));
            platform.startTasks();
            File::duplicate(ends[1], "the pipe").write(platform.url());
            ::close(ends[1]);
            ::pause();
        } catch (const std::exception&) {
            // The parent finds no URL.
        }
        ::_exit(1);
    }
    ::close(ends[1]);
    url = File::duplicate(ends[0], "the pipe").readAll();
    ::close(ends[0]);
}

void ChildPlatform::kill() {
    if (child_ > 0) {
        ::kill(child_, SIGKILL);
        ::waitpid(std::exchange(child_, 0), nullptr, 0);
    }
}

bool eventually(const std::function<bool()>& condition) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    while (!condition()) {
        if (std::chrono::steady_clock::now() > deadline) {
            return false;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return true;
}

std::vector<std::string> writeUntilKilled(ChildPlatform& platform, const std::function<std::string(Client&)>& write) {
    std::mutex mutex;
    std::vector<std::string> acknowledged;
    std::vector<std::jthread> writers(16);
    for (std::jthread& writer : writers) {
        writer = std::jthread([&] {
            try {
                for (Client client(platform.url);;) {
                    std::string result = write(client);
                    const std::lock_guard lock(mutex);
                    acknowledged.push_back(std::move(result));
                }
            } catch (const std::exception&) {
                // The platform is gone.
            }
        });
    }
    eventually([&] {
        const std::lock_guard lock(mutex);
        return acknowledged.size() >= 500;
    });
    platform.kill();
    writers.clear();
    return acknowledged;
}

}  // namespace epc::sim::platform::test
