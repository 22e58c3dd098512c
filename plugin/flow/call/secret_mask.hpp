#pragma once

#include <deque>
#include <memory>
#include <string>

namespace re2 {
class RE2;
}

namespace epc::flow {

/// Hides secrets in text, however a server may have encoded them in quoting a request.
class SecretMask {
public:
    static constexpr std::string_view replacement = "***";
    static constexpr size_t longestSecret = 16 << 10;

    SecretMask();
    ~SecretMask();

    /// Of the `passing` ones, such as OAuth2 tokens, only the latest few are remembered.
    void add(std::string_view secret, bool passing = false);
    bool empty() const { return secrets_.empty(); }
    /// How many bytes a secret may take up, once encoded.
    size_t longestForm() const { return empty() ? 0 : 32 * secrets_.front().text.size(); }
    std::string operator()(std::string_view text) const;

private:
    struct Secret {
        std::string text;
        mutable std::unique_ptr<re2::RE2> pattern;
    };

    /// The longest first, since one may hold another.
    std::deque<Secret> secrets_;
    std::deque<std::string> passing_;
};

}  // namespace epc::flow
