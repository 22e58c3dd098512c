#include "platform/operations.hpp"

namespace epc::sim::platform {
namespace {

template <class Named>
void requireUnique(const std::vector<Named>& items, std::string_view what) {
    for (const Named& item : items) {
        if (&requireNamed(items, item.name, what) != &item) {
            throw Error(concat("the ", what, " \"", excerpt(item.name), "\" is given twice"));
        }
    }
}

}  // namespace

std::string typeIdOf(const Operation& operation) {
    return (operation.kind == Operation::Kind::load ? "batchLoad." : "batchExport.") + operation.name;
}

void checkNames(const Options& options) {
    requireUnique(options.operations, "operation");
    requireUnique(options.eventHandlers, "event handler");
    for (const Endpoint& endpoint : options.endpoints) {
        try {
            if (!endpoint.operation.empty()) {
                requireNamed(options.operations, endpoint.operation, "operation");
            }
        } catch (const Refusal& refusal) {
            throw ErrorAt("endpoint " + endpoint.path, refusal.what());
        }
    }
}

}  // namespace epc::sim::platform
