#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "endpoint_connector.h"
#include "io/loop.hpp"
#include "support/error.hpp"

namespace epc::flow {
struct Session;
class Run;
}  // namespace epc::flow

namespace epc::exports {

/// A call that breaks the ABI's rules.
class Misuse : public Error {
public:
    Misuse(epc_status status, const std::string& cause) : Error(cause), status(status) {}
    epc_status status;
};

}  // namespace epc::exports

/// The states of endpoint_connector.h. Its functions throw, and their arguments have been checked.
struct epc_handle {
public:
    epc_handle();
    ~epc_handle();

    void configure(std::string_view message);
    uint64_t start(std::string_view message);
    void next(uint32_t timeoutMs, epc_event& event);
    void feed(const epc_input& input);
    void answer(uint64_t id, bool failed, std::string_view text);
    void cancel(uint64_t run);

    std::string lastError;

private:
    void expectRunning(bool running, std::string_view call) const;

    epc::io::Loop loop_;
    const epc::io::Loop::Poster post_ = loop_.poster();
    std::unique_ptr<epc::flow::Session> session_;
    std::unique_ptr<epc::flow::Run> run_;
    /// END's data, which must outlive its session.
    std::string end_;
    std::atomic<uint64_t> latestRun_ = 0;
    std::atomic<uint64_t> cancelledRun_ = 0;
};
