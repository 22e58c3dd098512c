#pragma once

#include <stop_token>
#include <string>
#include <vector>

namespace epc::sim {

struct Script {
    /// The program and its arguments. No shell reads them.
    std::vector<std::string> command;
    std::string folder;
    std::string input;
    double timeout = 0;

    /// Returns the JSON that it wrote. Throws Error, with the end of standard error, unless it exits with 0 in time.
    std::string run(const std::stop_token& stop) const;
};

}  // namespace epc::sim
