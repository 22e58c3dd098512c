#pragma once

#include <Poco/Net/Context.h>

#include <string>

#include "http/options.hpp"

namespace epc::http {

/// A client context for TLS 1.2 and later that always verifies the chain. Throws Error if a file can't be used.
Poco::Net::Context::Ptr makeTlsContext(const TlsFiles& files, bool withSystemCas);

/// Why this thread's latest handshake refused a certificate; empty if it didn't. Asking clears it.
std::string takeCertificateProblem();

}  // namespace epc::http
