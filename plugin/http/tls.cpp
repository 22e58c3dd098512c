#include "http/tls.hpp"

#include <openssl/err.h>

#include <system_error>
#include <utility>

#include "support/error.hpp"
#include "support/text.hpp"

namespace epc::http {
namespace {

thread_local int certificateProblem = X509_V_OK;

// Poco's own callback asks the process-wide SSLManager, where a host may have put a handler that accepts anything.
int verify(int accepted, X509_STORE_CTX* store) {
    if (accepted == 0) {
        certificateProblem = X509_STORE_CTX_get_error(store);
    }
    return accepted;
}

int noPassphrase(char*, int, int, void*) {
    return -1;
}

void check(int result, std::string_view setting, const std::string& file) {
    if (result == 1) {
        return;
    }
    const unsigned long code = ERR_get_error();
    ERR_clear_error();
    const char* reason = ERR_reason_error_string(code);
    throw Error(concat("Tls.", setting, ": can't use ", file, ": ",
                       ERR_SYSTEM_ERROR(code) ? std::generic_category().message(ERR_GET_REASON(code))
                                              : concat(reason != nullptr ? reason : "unreadable",
                                                       " (it must be PEM, with no passphrase)")));
}

}  // namespace

Poco::Net::Context::Ptr makeTlsContext(const TlsFiles& files, bool withSystemCas) {
    using Poco::Net::Context;
    Context::Params params;
    params.verificationMode = Context::VERIFY_STRICT;  // any other mode skips the name check on loopback
    params.loadDefaultCAs = withSystemCas;
    params.cipherList = "DEFAULT";
    Context::Ptr context = new Context(Context::TLS_CLIENT_USE, params);

    SSL_CTX* ssl = context->sslContext();
    SSL_CTX_set_verify(ssl, SSL_VERIFY_PEER, verify);
    SSL_CTX_set_default_passwd_cb(ssl, noPassphrase);
    SSL_CTX_set_min_proto_version(ssl, TLS1_2_VERSION);
    SSL_CTX_set1_groups_list(ssl, "X25519:P-256:P-384:P-521");
    SSL_CTX_set_mode(ssl, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    SSL_CTX_set_read_ahead(ssl, 1);  // one system call for a record, not two
    context->enableSessionCache();

    ERR_clear_error();
    if (!files.caFile.empty()) {
        check(SSL_CTX_load_verify_file(ssl, files.caFile.c_str()), "CaFile", files.caFile);
    }
    if (!files.certFile.empty()) {
        const std::string& keyFile = files.keyFile.empty() ? files.certFile : files.keyFile;
        check(SSL_CTX_use_certificate_chain_file(ssl, files.certFile.c_str()), "CertFile", files.certFile);
        check(SSL_CTX_use_PrivateKey_file(ssl, keyFile.c_str(), SSL_FILETYPE_PEM), "KeyFile", keyFile);
        check(SSL_CTX_check_private_key(ssl), "KeyFile", keyFile);
    }
    return context;
}

std::string takeCertificateProblem() {
    const int problem = std::exchange(certificateProblem, X509_V_OK);
    return problem == X509_V_OK ? "" : X509_verify_cert_error_string(problem);
}

}  // namespace epc::http
