#pragma once

#include <memory>

#include "http/message.hpp"
#include "http/options.hpp"
#include "io/loop.hpp"

namespace epc::http {

/// Makes single exchanges over a pool of kept-alive connections.
class Client {
public:
    Client(io::Loop& loop, Options options);
    ~Client();

    /// Throws TransportError unless a whole answer came.
    io::Task<> exchange(io::Fiber& fiber, const Request& request, Response& response);

    /// Throws Error if the endpoint's TLS files can't be used.
    void checkTlsFiles();
    /// The requests that have left, wholly or in part.
    uint64_t requestsSent() const;

private:
    struct Pool;
    std::unique_ptr<Pool> pool_;
};

}  // namespace epc::http
