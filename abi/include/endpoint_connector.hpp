// A header-only C++ host wrapper for endpoint_connector.h, which says what each call means.
#pragma once

#define BOOST_DLL_USE_STD_FS
#include <boost/dll/shared_library.hpp>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "endpoint_connector.h"

namespace epc::host {

/// A call that didn't return EPC_OK. what() is epc_last_error's JSON.
class CallFailed : public std::runtime_error {
public:
    CallFailed(epc_status status, const std::string& error) : std::runtime_error(error), status(status) {}
    epc_status status;
};

/// A loaded connector. Throws if the file can't be loaded, has another major version or lacks a function.
class Library {
    boost::dll::shared_library library_;

    static boost::dll::shared_library load(const std::filesystem::path& file) {
        boost::dll::shared_library library(std::filesystem::absolute(file), boost::dll::load_mode::rtld_now);
        const uint32_t major = find<decltype(epc_abi_version)>(library, "epc_abi_version")() >> 16;
        if (major != EPC_ABI_MAJOR) {
            throw std::runtime_error("its ABI version is " + std::to_string(major) + ", and this host needs " +
                                     std::to_string(EPC_ABI_MAJOR));
        }
        return library;
    }

    template <class Function>
    static Function* find(const boost::dll::shared_library& library, const std::string& name) {
        if (!library.has(name)) {
            throw std::runtime_error("it doesn't export " + name);
        }
        return &library.get<Function>(name);
    }

public:
    explicit Library(const std::filesystem::path& file) : library_(load(file)) {}

#define EPC_BIND(name) decltype(::epc_##name)* const name = find<decltype(::epc_##name)>(library_, "epc_" #name)
    EPC_BIND(abi_version);
    EPC_BIND(describe);
    EPC_BIND(create);
    EPC_BIND(destroy);
    EPC_BIND(configure);
    EPC_BIND(start);
    EPC_BIND(next);
    EPC_BIND(feed);
    EPC_BIND(answer);
    EPC_BIND(cancel);
    EPC_BIND(last_error);
#undef EPC_BIND

    /// Throws CallFailed if the library can't work in this process.
    std::string_view description() const {
        uint64_t size = 0;
        const char* json = describe(&size);
        return json != nullptr ? std::string_view(json, size) : throw failure(EPC_FAILED, nullptr);
    }

    CallFailed failure(epc_status status, epc_handle* handle) const {
        uint64_t size = 0;
        const char* error = last_error(handle, &size);
        return {status, error != nullptr && size > 0 ? std::string(error, size)
                                                     : R"({"Code":"internal","Message":"the library gives no cause"})"};
    }
};

struct Event : epc_event {
    std::string_view bytes() const { return {data, data_size}; }
    bool continues() const { return (flags & EPC_FLAG_MORE) != 0; }
};

/// One handle. The library must outlive it.
class Connector {
public:
    explicit Connector(const Library& library) : library_(library), handle_(nullptr, library.destroy) {
        epc_handle* handle = nullptr;
        check(library.create(&handle));
        handle_.reset(handle);
    }

    void configure(std::string_view json) { check(library_.configure(handle(), json.data(), json.size())); }

    /// Returns the run's number, for cancel().
    uint64_t start(std::string_view json = {}) {
        uint64_t run = 0;
        check(library_.start(handle(), json.data(), json.size(), &run));
        return run;
    }

    Event next(uint32_t timeoutMs) {
        Event event{};
        event.size = sizeof(epc_event);
        check(library_.next(handle(), timeoutMs, &event));
        return event;
    }

    void feed(std::string_view rows, uint32_t flags = 0, uint64_t label = 0, std::string_view key = {}) {
        const epc_input input{sizeof(epc_input), flags, rows.data(), rows.size(), label, key.data(), key.size()};
        check(library_.feed(handle(), &input));
    }

    void answer(uint64_t id, std::string_view data) {
        check(library_.answer(handle(), id, 0, data.data(), data.size()));
    }
    void decline(uint64_t id, std::string_view why) { check(library_.answer(handle(), id, 1, why.data(), why.size())); }

    /// May be called from any thread.
    void cancel(uint64_t run) noexcept { library_.cancel(handle(), run); }

    epc_handle* handle() const { return handle_.get(); }

private:
    void check(epc_status status) const {
        if (status != EPC_OK) {
            throw library_.failure(status, handle());
        }
    }

    const Library& library_;
    std::unique_ptr<epc_handle, void (*)(epc_handle*)> handle_;
};

}  // namespace epc::host
