#include "cli/command_line.hpp"

#include <Poco/Util/HelpFormatter.h>
#include <Poco/Util/Option.h>
#include <Poco/Util/OptionException.h>
#include <Poco/Util/OptionProcessor.h>
#include <Poco/Util/OptionSet.h>

#include <algorithm>
#include <iostream>

#include "support/error.hpp"
#include "support/text.hpp"

namespace epc::sim {

CommandLine& CommandLine::flag(std::string name, bool& target, std::string help) {
    return option(
        std::move(name), "", [&target](const std::string&) { target = true; }, std::move(help));
}

CommandLine& CommandLine::option(std::string name, std::string valueName, std::string& target, std::string help) {
    return option(
        std::move(name), std::move(valueName), [&target](const std::string& value) { target = value; },
        std::move(help));
}

CommandLine& CommandLine::option(std::string name, std::string valueName, Take take, std::string help,
                                 bool repeatable) {
    entries_.push_back({std::move(name), std::move(valueName), std::move(take), std::move(help), repeatable});
    return *this;
}

Arguments CommandLine::parse(const Arguments& arguments, size_t fewest, size_t most) const {
    Poco::Util::OptionSet options;
    std::vector<std::string> names;
    for (const Entry& entry : entries_) {
        Poco::Util::Option option(entry.name, "", entry.help);
        options.addOption(
            (entry.valueName.empty() ? option : option.argument(entry.valueName)).repeatable(entry.repeatable));
        names.push_back("--" + entry.name);
    }
    if (std::any_of(arguments.begin(), arguments.end(), [](auto& word) { return word == "--help" || word == "-h"; })) {
        Poco::Util::HelpFormatter help(options);
        help.setCommand("host-sim");
        help.setUsage(usage_);
        help.setHeader(about_);
        help.setWidth(110);
        help.format(std::cout);
        throw HelpShown();
    }

    Poco::Util::OptionProcessor processor(options);
    Arguments rest;
    try {
        for (const std::string& word : arguments) {
            // Poco would take any unique beginning of a name, which a later flag could make ambiguous.
            const std::string given = word.substr(0, word.find('='));
            if (word.starts_with("--") && std::find(names.begin(), names.end(), given) == names.end()) {
                throw Error(concat("unknown flag ", excerpt(given), suggestion(given, {names.begin(), names.end()})));
            }
            std::string name;
            std::string value;
            if (!processor.process(word, name, value)) {
                rest.push_back(word);
            } else if (!name.empty()) {
                if (value.starts_with("--")) {
                    throw Error(concat("--", name, " needs a value"));
                }
                std::find_if(entries_.begin(), entries_.end(), [&](auto& entry) {
                    return entry.name == name;
                })->take(value);
            }
        }
        processor.checkRequired();
    } catch (const Poco::Util::OptionException& error) {
        throw Error(error.displayText());
    }
    if (rest.size() < fewest || rest.size() > most) {
        throw Error(concat(rest.size() > most ? concat("unexpected argument ", excerpt(rest[most]), "; ") : "",
                           "usage: host-sim ", usage_));
    }
    return rest;
}

unsigned numberFor(std::string_view flag, const std::string& text, unsigned minimum, unsigned maximum) {
    const auto number = toNumber<unsigned>(text);
    if (!number || *number < minimum || *number > maximum) {
        throw Error(concat(flag, " must be a whole number from ", minimum, " to ", maximum, ", not ", excerpt(text)));
    }
    return *number;
}

}  // namespace epc::sim
