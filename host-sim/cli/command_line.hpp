#pragma once

#include <functional>
#include <string>
#include <vector>

namespace epc::sim {

using Arguments = std::vector<std::string>;

/// One command's flags, each declared once for both parsing and --help.
class CommandLine {
public:
    using Take = std::function<void(const std::string& value)>;

    CommandLine(std::string usage, std::string about) : usage_(std::move(usage)), about_(std::move(about)) {}

    CommandLine& flag(std::string name, bool& target, std::string help);
    CommandLine& option(std::string name, std::string valueName, std::string& target, std::string help);
    CommandLine& option(std::string name, std::string valueName, Take take, std::string help, bool repeatable = false);

    /// Returns the arguments that aren't flags. Throws Error, or HelpShown.
    Arguments parse(const Arguments& arguments, size_t fewest, size_t most) const;

    struct HelpShown {};

private:
    struct Entry {
        std::string name;
        std::string valueName;
        Take take;
        std::string help;
        bool repeatable;
    };

    std::string usage_;
    std::string about_;
    std::vector<Entry> entries_;
};

/// Throws Error unless the text is a whole number in the range.
unsigned numberFor(std::string_view flag, const std::string& text, unsigned minimum, unsigned maximum);

}  // namespace epc::sim
