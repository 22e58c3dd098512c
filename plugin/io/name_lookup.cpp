#include "io/name_lookup.hpp"

#include <Poco/Net/SocketAddress.h>
#include <netdb.h>

#include <thread>

#include "io/signal_block.hpp"

namespace epc::io {
namespace {

void lookUp(const std::string& host, const Loop::Poster& post, const std::shared_ptr<NameLookup>& lookup) {
    addrinfo hints{};
    hints.ai_socktype = SOCK_STREAM;
    addrinfo* found = nullptr;
    const int result = getaddrinfo(host.c_str(), nullptr, &hints, &found);
    const std::shared_ptr<addrinfo> list(found,
                                         [](addrinfo* first) { first != nullptr ? freeaddrinfo(first) : void(); });
    post([lookup, list, result] {
        for (const addrinfo* each = list.get(); each != nullptr; each = each->ai_next) {
            lookup->addresses.push_back(Poco::Net::SocketAddress(each->ai_addr, each->ai_addrlen).host());
        }
        lookup->problem = result != 0 ? gai_strerror(result) : "";
        lookup->done = true;
        lookup->waiters.wakeAll();
    });
}

}  // namespace

std::shared_ptr<NameLookup> NameLookup::start(Loop& loop, const std::string& host) {
    auto lookup = std::make_shared<NameLookup>();
    lookup->startedAt = loop.now();
    if (Poco::Net::IPAddress literal; Poco::Net::IPAddress::tryParse(host, literal)) {
        lookup->addresses.push_back(literal);
        lookup->done = true;
        return lookup;
    }
    // The thread inherits this mask, so none of the host's signal handlers runs on it.
    sigset_t all;
    sigfillset(&all);
    const SignalBlock block(all);
    std::thread(lookUp, host, loop.poster(), lookup).detach();
    return lookup;
}

}  // namespace epc::io
