// Looking up what the options name: operations and event handlers.
#pragma once

#include "platform/http.hpp"
#include "platform/platform.hpp"

namespace epc::sim::platform {

/// Throws Refusal, with the nearest name, if there is no such `what`.
template <class Items>
const auto& requireNamed(const Items& items, std::string_view name, std::string_view what) {
    std::vector<std::string_view> names;
    for (const auto& item : items) {
        if (item.name == name) {
            return item;
        }
        names.emplace_back(item.name);
    }
    throw Refusal(404, concat("there is no ", what, " \"", excerpt(name), '"', suggestion(name, names)));
}

/// "batchLoad.crm_full"
std::string typeIdOf(const Operation& operation);

/// Throws Error for a name that is given twice, or an endpoint that is bound to no known operation.
void checkNames(const Options& options);

}  // namespace epc::sim::platform
