// The core's C edge: checks arguments, and lets no exception out. front.c has dealt with null handles.
#include "exports/description.hpp"
#include "exports/handle.hpp"
#include "flow/failure.hpp"
#include "support/json_writer.hpp"

namespace {

using epc::exports::Misuse;

epc_status fail(epc_handle& handle, epc_status status, std::string_view code, const char* message,
                std::string_view path = {}) noexcept {
    try {
        handle.lastError =
            epc::json::Object().text("Code", code).text("Message", message).textOrNull("Path", path).str();
    } catch (...) {
        handle.lastError.clear();
    }
    return status;
}

template <class Call>
epc_status guarded(epc_handle* handle, Call call) noexcept {
    try {
        call();
        return EPC_OK;
    } catch (const Misuse& error) {
        return fail(*handle, error.status, error.status == EPC_WRONG_STATE ? "wrong-state" : "bad-argument",
                    error.what());
    } catch (const epc::flow::ForeignCheckpoint& error) {
        return fail(*handle, EPC_REFUSED, "foreign-checkpoint", error.what(), error.path);
    } catch (const epc::ErrorAt& error) {
        return fail(*handle, EPC_REFUSED, "invalid", error.what(), error.path);
    } catch (const std::exception& error) {
        return fail(*handle, EPC_FAILED, "internal", error.what());
    } catch (...) {
        return fail(*handle, EPC_FAILED, "internal", "an unknown exception");
    }
}

std::string_view bytes(const char* data, uint64_t size) {
    if (data == nullptr && size > 0) {
        throw Misuse(EPC_BAD_ARGUMENT, "a pointer is null, but its length isn't 0");
    }
    return {data, size};
}

template <class Struct>
Struct& whole(Struct* given) {
    if (given == nullptr || given->size < sizeof(Struct)) {
        throw Misuse(EPC_BAD_ARGUMENT, "a struct is null, or its size field is too small");
    }
    return *given;
}

const char* lend(const std::string& text, uint64_t* size) {
    *size = text.size();
    return text.data();
}

}  // namespace

const char* epc_describe(uint64_t* size) try {
    static const std::string description = epc::exports::description();
    return size != nullptr ? lend(description, size) : nullptr;
} catch (...) {
    return nullptr;
}

epc_status epc_create(epc_handle** handle) try {
    *handle = new epc_handle;
    return EPC_OK;
} catch (...) {
    return EPC_FAILED;
}

void epc_destroy(epc_handle* handle) {
    delete handle;
}

epc_status epc_configure(epc_handle* handle, const char* json, uint64_t size) {
    return guarded(handle, [&] { handle->configure(bytes(json, size)); });
}

epc_status epc_start(epc_handle* handle, const char* json, uint64_t size, uint64_t* run) {
    return guarded(handle, [&] {
        const uint64_t started = handle->start(bytes(json, size));
        if (run != nullptr) {
            *run = started;
        }
    });
}

epc_status epc_next(epc_handle* handle, uint32_t timeout_ms, epc_event* event) {
    return guarded(handle, [&] { handle->next(timeout_ms, whole(event)); });
}

epc_status epc_feed(epc_handle* handle, const epc_input* input) {
    return guarded(handle, [&] {
        whole(input);
        bytes(input->data, input->data_size);
        bytes(input->key, input->key_size);
        if ((input->flags & ~uint32_t{EPC_INPUT_END | EPC_INPUT_UNREADABLE | EPC_INPUT_FATAL}) != 0) {
            throw Misuse(EPC_BAD_ARGUMENT, "the input has a flag that this version doesn't know");
        }
        handle->feed(*input);
    });
}

epc_status epc_answer(epc_handle* handle, uint64_t id, uint32_t failed, const char* data, uint64_t size) {
    return guarded(handle, [&] { handle->answer(id, failed != 0, bytes(data, size)); });
}

// Not guarded: it may overlap another call, so it must leave the last error alone.
epc_status epc_cancel(epc_handle* handle, uint64_t run) try {
    handle->cancel(run);
    return EPC_OK;
} catch (...) {
    return EPC_FAILED;
}

const char* epc_last_error(epc_handle* handle, uint64_t* size) {
    return lend(handle->lastError, size);
}
