#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace epc::http {

struct Origin {
    bool secure = false;
    /// In lower case; an IPv6 address has no brackets.
    std::string host;
    uint16_t port = 0;

    /// As the Host header has it: without the scheme's own port.
    std::string authority() const;
    std::string hostAndPort() const;
    std::string str() const;
    bool isLoopback() const;
    bool operator==(const Origin&) const = default;
};

struct Url {
    Origin origin;
    /// The path and query, percent-encoded.
    std::string target;

    /// Reads an http or https URL. Throws Error if it has credentials, unless `userInfo` takes them, decoded.
    static Url parse(std::string_view text, std::string* userInfo = nullptr);
    /// Follows a link, which may be relative. Throws Error.
    Url resolve(std::string_view reference) const;

    std::string str() const { return origin.str() + target; }
    /// For messages: a query may hold a key.
    std::string withoutQuery() const;

    void addParameter(std::string_view name, std::string_view value);
    void removeParameter(std::string_view name);
};

/// Encodes all but letters, digits and `-._~`.
void appendPercentEncoded(std::string& out, std::string_view text);
std::string percentEncoded(std::string_view text);

/// Encodes only what can't stand in a path or query, and leaves `%XX` alone.
void appendAsUrl(std::string& out, std::string_view text);

}  // namespace epc::http
