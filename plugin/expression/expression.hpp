// The language of conditions and named expressions; plugin/docs/expressions.md describes it.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "template/scope.hpp"

namespace epc::expression {

/// What an expression can read. Each is asked for only when it is needed, and maybe more than once.
class Inputs {
public:
    virtual ~Inputs() = default;

    virtual int status() = 0;
    /// The body as UTF-8. May throw Error.
    virtual std::string_view payload() = 0;
    /// The body, parsed once; null if it is empty. Throws Error if it isn't JSON.
    virtual const json::Value& payloadJson() = 0;
    /// An object of arrays, with names in lower case.
    virtual const json::Value& headers() = 0;
    virtual int64_t iteration() = 0;
    virtual const templates::Scope& scope() = 0;
    /// The text with its secrets hidden. A value passes through here before it is cut short for a message.
    virtual std::string mask(std::string_view text) = 0;
};

struct Program;

class Expression {
public:
    /// Throws SyntaxError.
    explicit Expression(std::string_view source);

    /// Throws Error, which shows the values read, if evaluation fails or the result isn't true or false.
    bool test(Inputs& inputs) const;
    /// The result as JSON on one line; `null` for NULL. Throws Error, which shows the values read.
    std::string evaluate(Inputs& inputs) const;
    /// Such as `SYS.RESPONSE_STATUS = 200, ${input.ID} = 'a7'`; empty if it reads nothing. Never throws Error.
    std::string valuesRead(Inputs& inputs) const;

    bool readsBody() const;
    const std::vector<templates::Placeholder>& placeholders() const;

private:
    std::shared_ptr<const Program> program_;
};

}  // namespace epc::expression
