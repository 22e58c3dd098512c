#include "agent/environment.hpp"

#include <Poco/Environment.h>
#include <Poco/Exception.h>
#include <Poco/URI.h>
#include <fcntl.h>

#include <algorithm>

#include "support/error.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

namespace epc::sim {
namespace {

std::string eitherCase(const std::string& lower, const std::string& upper) {
    const std::string value = environmentVariable(lower);
    return value.empty() ? environmentVariable(upper) : value;
}

bool isExempt(const Poco::URI& url, std::string_view entry) {
    const std::string host = toLower(url.getHost());
    entry.remove_prefix(entry.starts_with("*.") ? 2 : entry.starts_with('.') ? 1 : 0);
    const std::string domain = toLower(entry);
    const auto within = [&](const std::string& name) { return name == domain || name.ends_with("." + domain); };
    return domain == "*" || (!domain.empty() && (within(host) || within(concat(host, ':', url.getPort()))));
}

}  // namespace

std::string environmentVariable(const std::string& name) {
    return Poco::Environment::get(name, "");
}

const std::string& tempDirectory() {
    static const std::string directory = environmentVariable("TMPDIR").empty() ? "/tmp" : environmentVariable("TMPDIR");
    return directory;
}

std::string proxyFor(const std::string& url) try {
    // Only scheme and authority: the plugin judges the rest, and more leniently.
    const Poco::URI parsed(url.substr(0, url.find_first_of("/?#", url.find("//") + 2)));
    // HTTP_PROXY is left out, as curl leaves it: a web server sets it from a request's header.
    const std::string proxy =
        parsed.getScheme() == "https" ? eitherCase("https_proxy", "HTTPS_PROXY") : environmentVariable("http_proxy");
    const std::string exempt = eitherCase("no_proxy", "NO_PROXY");
    const std::vector<std::string_view> entries = split(exempt, ',');
    if (proxy.empty() ||
        std::any_of(entries.begin(), entries.end(), [&](auto entry) { return isExempt(parsed, trim(entry)); })) {
        return "";
    }
    return proxy.find("://") == std::string::npos ? "http://" + proxy : proxy;
} catch (const Poco::SyntaxException&) {
    return "";
}

bool isSecretName(std::string_view name) {
    return name.starts_with("env:") || name.starts_with("file:");
}

std::string resolveSecret(const std::string& name, const std::filesystem::path& folder) {
    if (!isSecretName(name)) {
        throw Error("a secret's name must be env:NAME or file:PATH");
    }
    const std::string rest = name.substr(name.find(':') + 1);
    if (name.starts_with("env:")) {
        const std::string value = environmentVariable(rest);
        return value.empty() ? throw Error(concat("the environment variable ", rest, " is empty or not set")) : value;
    }
    try {
        std::string content(withoutBom(File(folder / rest, O_RDONLY).readAll()));
        content.resize(content.find_last_not_of("\r\n") + 1);
        return content;
    } catch (const std::system_error& error) {
        throw Error(error.what());
    }
}

}  // namespace epc::sim
