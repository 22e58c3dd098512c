#include "http/url.hpp"

#include <Poco/Net/IPAddress.h>
#include <uriparser/Uri.h>

#include "support/error.hpp"
#include "support/text.hpp"

namespace epc::http {
namespace {

bool isUnreserved(char c) {
    return isLetter(c) || isDigit(c) || c == '-' || c == '.' || c == '_' || c == '~';
}

bool isHex(char c) {
    return isDigit(c) || (toLower(c) >= 'a' && toLower(c) <= 'f');
}

void appendEscape(std::string& out, char c) {
    static constexpr std::string_view hex = "0123456789ABCDEF";
    append(out, '%', hex[static_cast<unsigned char>(c) >> 4], hex[static_cast<unsigned char>(c) & 15]);
}

std::string_view view(const UriTextRangeA& range) {
    return {range.first, range.afterLast};
}

// Servers put raw brackets, spaces and accents in links, and people type them; uriparser takes only legal URLs.
std::string legalised(std::string_view text) {
    text = trim(text.substr(0, text.find('#')));
    const size_t slashes = text.find("//");
    const bool hasAuthority = slashes != std::string_view::npos && slashes == text.find_first_of("/?") &&
                              (slashes == 0 || text[slashes - 1] == ':');
    const size_t pathStart = hasAuthority ? std::min(text.find_first_of("/?", slashes + 2), text.size()) : 0;
    std::string out(text.substr(0, pathStart));
    appendAsUrl(out, text.substr(pathStart));
    return out;
}

class Uri {
public:
    explicit Uri(std::string_view text) : text_(legalised(text)) {
        const char* fault = nullptr;
        if (uriParseSingleUriExA(&uri_, text_.data(), text_.data() + text_.size(), &fault) != URI_SUCCESS) {
            throw Error(concat("it isn't a URL: see character ", fault != nullptr ? fault - text_.data() + 1 : 1));
        }
    }
    /// Points into both.
    Uri(const Uri& reference, const Uri& base) {
        if (uriAddBaseUriA(&uri_, &reference.uri_, &base.uri_) != URI_SUCCESS) {
            throw Error("it isn't a URL");
        }
    }
    Uri(const Uri&) = delete;
    ~Uri() { uriFreeUriMembersA(&uri_); }

    Url toUrl(std::string* userInfo) const {
        const std::string scheme = toLower(view(uri_.scheme));
        if ((scheme != "http" && scheme != "https") || view(uri_.hostText).empty()) {
            throw Error("a URL must start with http:// or https:// and a host");
        }
        const bool secure = scheme == "https";
        const auto port =
            toNumber<uint16_t>(view(uri_.portText).empty() ? (secure ? "443" : "80") : view(uri_.portText));
        if (port.value_or(0) == 0) {
            throw Error("a URL's port must be from 1 to 65535");
        }
        if (userInfo != nullptr) {
            *userInfo = view(uri_.userInfo);
            userInfo->resize(static_cast<size_t>(uriUnescapeInPlaceA(userInfo->data()) - userInfo->data()));
        } else if (uri_.userInfo.first != nullptr) {
            throw Error("a URL must not hold credentials; give them as the endpoint's Auth");
        }
        Url url{{secure, toLower(view(uri_.hostText)), *port}, uri_.pathHead == nullptr ? "/" : ""};
        for (const UriPathSegmentA* segment = uri_.pathHead; segment != nullptr; segment = segment->next) {
            append(url.target, '/', view(segment->text));
        }
        append(url.target, view(uri_.query).empty() ? "" : "?", view(uri_.query));
        return url;
    }

private:
    std::string text_;
    UriUriA uri_{};
};

std::string bracketed(const std::string& host) {
    return host.find(':') != std::string::npos ? concat('[', host, ']') : host;
}

}  // namespace

std::string Origin::authority() const {
    return port == (secure ? 443 : 80) ? bracketed(host) : hostAndPort();
}

std::string Origin::hostAndPort() const {
    return concat(bracketed(host), ':', port);
}

std::string Origin::str() const {
    return concat(secure ? "https://" : "http://", authority());
}

bool Origin::isLoopback() const {
    Poco::Net::IPAddress address;
    return host == "localhost" || (Poco::Net::IPAddress::tryParse(host, address) && address.isLoopback());
}

Url Url::parse(std::string_view text, std::string* userInfo) {
    return Uri(text).toUrl(userInfo);
}

Url Url::resolve(std::string_view reference) const {
    return Uri(Uri(reference), Uri(str())).toUrl(nullptr);
}

std::string Url::withoutQuery() const {
    return origin.str() + target.substr(0, target.find('?'));
}

void Url::addParameter(std::string_view name, std::string_view value) {
    target += target.find('?') == std::string::npos ? '?' : '&';
    appendPercentEncoded(target, name);
    target += '=';
    appendPercentEncoded(target, value);
}

void Url::removeParameter(std::string_view name) {
    const size_t mark = target.find('?');
    if (mark == std::string::npos) {
        return;
    }
    const std::string query = target.substr(mark + 1);
    const std::string encodedName = percentEncoded(name);
    std::vector<std::string_view> kept = split(query, '&');
    std::erase_if(kept, [&](std::string_view pair) { return pair.substr(0, pair.find('=')) == encodedName; });
    target.resize(mark);
    append(target, kept.empty() ? "" : "?", join(kept, "&"));
}

void appendPercentEncoded(std::string& out, std::string_view text) {
    for (const char c : text) {
        if (isUnreserved(c)) {
            out += c;
        } else {
            appendEscape(out, c);
        }
    }
}

std::string percentEncoded(std::string_view text) {
    std::string out;
    appendPercentEncoded(out, text);
    return out;
}

void appendAsUrl(std::string& out, std::string_view text) {
    static constexpr std::string_view delimiters = "/?:@!$&'()*+,;=";
    for (size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        const bool escape = c == '%' && at + 2 < text.size() && isHex(text[at + 1]) && isHex(text[at + 2]);
        if (isUnreserved(c) || escape || delimiters.find(c) != std::string_view::npos) {
            out += c;
        } else {
            appendEscape(out, c);
        }
    }
}

}  // namespace epc::http
