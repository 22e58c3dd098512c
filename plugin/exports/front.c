// The library that a host loads. It needs only the C library, so loading it can't disturb any process. On first use
// it checks that the core's C++ libraries are safe here, opens the core, and from then on forwards each call.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "endpoint_connector.h"

// clang-format off
#define EACH_FORWARDED(DO) \
    DO(describe) DO(create) DO(destroy) DO(configure) DO(start) DO(next) DO(feed) DO(answer) DO(cancel) DO(last_error)
// clang-format on

// These libraries don't version their symbols, so a host's other copy would take the place of the core's, and crash it.
static const struct Dependency {
    const char* name;
    const char* soname;
    // A function that every version has.
    const char* symbol;
} dependencies[] = {
    {"Poco", EPC_SONAME_PocoFoundation, "_ZN4Poco9ExceptionC2Ei"},
    {"pugixml", EPC_SONAME_pugixml, "_ZN4pugi12xml_documentC2Ev"},
    {"RE2", EPC_SONAME_re2, "_ZN3re23RE2C2EPKc"},
    {"simdjson", EPC_SONAME_simdjson, "_ZN8simdjson13validate_utf8EPKcm"},
};

static struct {
#define DECLARE(name) __typeof__(epc_##name)* name;  // NOLINT(bugprone-macro-parentheses): it is a declaration
    EACH_FORWARDED(DECLARE)
} core;

static char folder[PATH_MAX];
// What epc_last_error says when the core can't be used; empty otherwise.
static char refusal[PATH_MAX + 512];

// At load time, since the host may have given a relative path and may change its directory later.
__attribute__((constructor)) static void findOwnFolder(void) {
    Dl_info self;
    if (dladdr(folder, &self) != 0 && realpath(self.dli_fname, folder) != NULL) {
        *strrchr(folder, '/') = '\0';
    }
}

static void refuse(const char* summary, const char* detail) {
    char message[PATH_MAX + 256];
    snprintf(message, sizeof message, "%s: %s", summary, detail);
    // A path can hold any byte, and this must be valid JSON.
    for (char* each = message; *each != '\0'; ++each) {
        if (*each < ' ' || *each > '~' || *each == '"' || *each == '\\') {
            *each = '?';
        }
    }
    snprintf(refusal, sizeof refusal, "{\"Code\":\"unusable\",\"Message\":\"%s\",\"Path\":null}", message);
}

// The file from which this process offers another copy of the library to everything that it loads, if any.
static const char* findRival(const struct Dependency* dependency) {
    void* offered = dlsym(RTLD_DEFAULT, dependency->symbol);
    if (offered == NULL) {
        return NULL;
    }
    void* wanted = NULL;
    void* ours = dlopen(dependency->soname, RTLD_LAZY | RTLD_NOLOAD);
    if (ours != NULL) {
        wanted = dlsym(ours, dependency->symbol);
        dlclose(ours);
    }
    Dl_info rival;
    return offered == wanted ? NULL : dladdr(offered, &rival) != 0 ? rival.dli_fname : "an unknown file";
}

static void openCore(void) {
    for (size_t index = 0; index < sizeof dependencies / sizeof *dependencies; ++index) {
        const char* rival = findRival(&dependencies[index]);
        if (rival != NULL) {
            char summary[200];
            snprintf(summary, sizeof summary, "the connector needs %s, and can't work beside this process's other %s",
                     dependencies[index].soname, dependencies[index].name);
            refuse(summary, rival);
            return;
        }
    }

    char path[sizeof folder + sizeof EPC_CORE + 1];
    snprintf(path, sizeof path, "%s/%s", folder, EPC_CORE);
    // Poco blocks SIGPIPE in the thread that loads it.
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);

#define BIND(name) &&(*(void**)&core.name = dlsym(library, "epc_" #name)) != NULL
    if (!(library != NULL EACH_FORWARDED(BIND))) {
        refuse("the connector can't load its core", dlerror());  // NOLINT(concurrency-mt-unsafe): glibc's is per thread
    }
}

static int isUsable(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, openCore);
    return refusal[0] == '\0';
}

uint32_t epc_abi_version(void) {
    return EPC_ABI_MAJOR << 16 | EPC_ABI_MINOR;
}

const char* epc_describe(uint64_t* size) {
    return isUsable() ? core.describe(size) : NULL;
}

epc_status epc_create(epc_handle** handle) {
    if (handle == NULL) {
        return EPC_BAD_ARGUMENT;
    }
    *handle = NULL;
    return isUsable() ? core.create(handle) : EPC_FAILED;
}

const char* epc_last_error(epc_handle* handle, uint64_t* size) {
    if (size == NULL) {
        return NULL;
    }
    if (handle != NULL) {
        return core.last_error(handle, size);
    }
    *size = isUsable() ? 0 : strlen(refusal);
    return refusal;
}

// A handle can only have come from the core, so the rest need no check that it is there.

void epc_destroy(epc_handle* handle) {
    if (handle != NULL) {
        core.destroy(handle);
    }
}

epc_status epc_configure(epc_handle* handle, const char* json, uint64_t size) {
    return handle != NULL ? core.configure(handle, json, size) : EPC_BAD_ARGUMENT;
}

epc_status epc_start(epc_handle* handle, const char* json, uint64_t size, uint64_t* run) {
    return handle != NULL ? core.start(handle, json, size, run) : EPC_BAD_ARGUMENT;
}

epc_status epc_next(epc_handle* handle, uint32_t timeout_ms, epc_event* event) {
    return handle != NULL ? core.next(handle, timeout_ms, event) : EPC_BAD_ARGUMENT;
}

epc_status epc_feed(epc_handle* handle, const epc_input* input) {
    return handle != NULL ? core.feed(handle, input) : EPC_BAD_ARGUMENT;
}

epc_status epc_answer(epc_handle* handle, uint64_t id, uint32_t failed, const char* data, uint64_t size) {
    return handle != NULL ? core.answer(handle, id, failed, data, size) : EPC_BAD_ARGUMENT;
}

epc_status epc_cancel(epc_handle* handle, uint64_t run) {
    return handle != NULL ? core.cancel(handle, run) : EPC_BAD_ARGUMENT;
}
