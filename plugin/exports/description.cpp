#include "exports/description.hpp"

#include "endpoint_connector.h"
#include "step/configuration.hpp"

namespace epc::exports {

std::string description() {
    json::Array features;
    for (const std::string_view feature :
         {"row-by-row", "bulk", "new-data", "resume", "polling", "paging", "workflow"}) {
        features.text(feature);
    }
    step::Limits defaults;
    json::Object limits;
    const json::Document limitsSchema(settings::schema(declare(defaults)).str());
    for (const json::Value& limit : limitsSchema["properties"]) {
        limits.raw(limit.key, limit["default"].raw);
    }
    json::Object schemas;
    schemas.raw("step", settings::schemaDocument<step::Step>("A step"))
        .raw("configure", settings::schemaDocument<step::Configuration>("The message of epc_configure"))
        .raw("start", settings::schemaDocument<step::RunOptions>("The message of epc_start"));
    return json::Object()
        .text("Name", "endpoint-connector")
        .text("Version", EPC_VERSION)
        .text("Abi", concat(EPC_ABI_MAJOR, '.', EPC_ABI_MINOR))
        .raw("Features", features.str())
        .object("Limits", limits)
        .object("Schemas", schemas)
        .str();
}

}  // namespace epc::exports
