#include "agent/plugin_loader.hpp"

#include <fcntl.h>
#include <link.h>

#include <set>

#include "support/file.hpp"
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

/// The system's loader waits for ever on a pipe, and dies of SIGBUS on a library that was only partly copied.
void checkIsWhole(const fs::path& path) {
    const File file(path.string(), O_RDONLY | O_NONBLOCK);
    ElfW(Ehdr) header{};
    if (file.isRegular() && file.size() >= sizeof header) {
        file.readAt(0, reinterpret_cast<char*>(&header), sizeof header);
    }
    if (std::string_view(reinterpret_cast<const char*>(header.e_ident), SELFMAG) != ELFMAG) {
        throw Error("it isn't a shared library");
    }
    // Linkers put the table of sections last.
    if (header.e_ehsize == sizeof header && header.e_shoff + header.e_shnum * header.e_shentsize > file.size()) {
        throw Error("it is cut short");
    }
}

std::unique_ptr<host::Library> load(const fs::path& file) {
    checkIsWhole(file);
    auto library = std::make_unique<host::Library>(file);
    try {
        const json::Document description(library->description());
        if (description["Name"].text() != connectorName) {
            throw Error(concat("it is another plugin, with the Name ", excerpt(description["Name"].raw)));
        }
    } catch (const host::CallFailed& failure) {
        throw Error("it can't describe itself: " + json::Document(failure.what())["Message"].text());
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
