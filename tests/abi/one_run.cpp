#include "one_run.hpp"

#include "endpoint_connector.hpp"

std::string oneRun(const std::string& plugin, const std::string& configuration, const std::function<void()>& atEnd) {
    const epc::host::Library library(plugin);
    epc::host::Connector connector(library);
    connector.configure(configuration);
    connector.start();
    while (true) {
        if (const epc::host::Event event = connector.next(100); event.kind == EPC_EVENT_END) {
            atEnd();
            return std::string(event.bytes());
        }
    }
}
