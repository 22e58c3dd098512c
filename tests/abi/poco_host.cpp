// A host that uses Poco's TLS itself. It prints whether its own GET works, the plugin's END, and the first again.
// usage: poco_host PLUGIN CONFIGURATION PORT accept-all|strict
#include <Poco/Net/AcceptCertificateHandler.h>
#include <Poco/Net/HTTPRequest.h>
#include <Poco/Net/HTTPResponse.h>
#include <Poco/Net/HTTPSClientSession.h>
#include <Poco/Net/RejectCertificateHandler.h>
#include <Poco/Net/SSLManager.h>

#include <iostream>

#include "one_run.hpp"

using namespace Poco::Net;

namespace {

bool ownGetWorks(uint16_t port) try {
    HTTPSClientSession session("127.0.0.1", port);
    HTTPRequest request(HTTPRequest::HTTP_GET, "/tls");
    session.sendRequest(request);
    HTTPResponse response;
    session.receiveResponse(response);
    return response.getStatus() == HTTPResponse::HTTP_OK;
} catch (const Poco::Exception&) {
    return false;
}

}  // namespace

int main(int, char** arguments) {
    const auto port = static_cast<uint16_t>(std::stoi(arguments[3]));
    initializeSSL();
    const Context::Ptr context = new Context(Context::TLS_CLIENT_USE, "", Context::VERIFY_RELAXED);
    const SSLManager::InvalidCertificateHandlerPtr handler =
        std::string_view(arguments[4]) == "accept-all"
            ? static_cast<InvalidCertificateHandler*>(new AcceptCertificateHandler(false))
            : new RejectCertificateHandler(false);
    SSLManager& manager = SSLManager::instance();
    manager.initializeClient(nullptr, handler, context);

    std::cout << std::boolalpha << ownGetWorks(port) << '\n';
    std::cout << oneRun(arguments[1], arguments[2]) << '\n';
    std::cout << ownGetWorks(port) << '\n';
    const bool isUnchanged = manager.defaultClientContext() == context && manager.clientCertificateHandler() == handler;
    uninitializeSSL();
    return isUnchanged ? 0 : 1;
}
