#include "agent/plugin_loader.hpp"

#include <set>

#include "support/json.hpp"
#include "support/text.hpp"

namespace epc::sim {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view connectorName = "endpoint-connector";

fs::path defaultDirectory() {
    const fs::path prefix = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
    const fs::path installed = prefix / "lib" / connectorName / "plugins";
    return fs::is_directory(installed) ? installed : prefix / "plugins";
}

std::unique_ptr<host::Library> load(const fs::path& file) {
    auto library = std::make_unique<host::Library>(file);
    try {
        const json::Document description(library->description());
        if (description["Name"].text() != connectorName) {
            throw Error(concat("it is another plugin, with the Name ", excerpt(description["Name"].raw)));
        }
    } catch (const SyntaxError& error) {
        throw Error(concat("its description isn't JSON: ", error.what()));
    }
    return library;
}

}  // namespace

std::unique_ptr<host::Library> findConnector(const std::string& directory,
                                             const std::function<void(const std::string&)>& skipped) {
    const fs::path folder = directory.empty() ? defaultDirectory() : fs::path(directory);
    std::error_code problem;
    std::set<fs::path> files;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, problem)) {
        if (entry.path().extension() == ".so") {
            files.insert(entry.path());
        }
    }
    std::unique_ptr<host::Library> found;
    for (const fs::path& file : files) {
        try {
            std::unique_ptr<host::Library> library = load(file);
            if (found) {
                throw Error("an earlier library is the connector already");
            }
            found = std::move(library);
        } catch (const std::exception& error) {
            skipped(concat("skipping ", file.string(), ": ", error.what()));
        }
    }
    if (!found) {
        throw Error(
            concat("no usable endpoint connector in ", folder.string(), problem ? ": " + problem.message() : ""));
    }
    return found;
}

}  // namespace epc::sim
