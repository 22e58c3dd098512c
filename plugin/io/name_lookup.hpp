#pragma once

#include <Poco/Net/IPAddress.h>

#include <memory>
#include <string>
#include <vector>

#include "io/waiting.hpp"

namespace epc::io {

/// The addresses of one host name, shared by all who connect to it.
struct NameLookup {
    /// An IP literal is done at once. A name is looked up on a thread that nobody ever waits for, since the system's
    /// resolver can be neither timed out nor cancelled.
    static std::shared_ptr<NameLookup> start(Loop& loop, const std::string& host);

    bool done = false;
    WaitList waiters;
    std::vector<Poco::Net::IPAddress> addresses;
    /// Why there are none.
    std::string problem;
    double startedAt = 0;
};

}  // namespace epc::io
