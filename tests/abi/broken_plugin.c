// A plugin with the one fault that a FAULT_ macro names. It doesn't include the header, so that it can break its rules.
#include <stdint.h>
#include <string.h>

#ifndef FAULT_no_version
uint32_t epc_abi_version(void) {
#ifdef FAULT_other_major
    return 2 << 16;
#else
    return 1 << 16;
#endif
}
#endif

const char* epc_describe(uint64_t* size) {
#if defined(FAULT_no_description)
    const char* description = NULL;
#elif defined(FAULT_bad_json)
    const char* description = "{\"Name\":";
#elif defined(FAULT_other_name)
    const char* description = "{\"Name\":\"ftp-connector\"}";
#else
    const char* description = "{\"Name\":\"endpoint-connector\"}";
#endif
    *size = description != NULL ? strlen(description) : 0;
    return description;
}

const char* epc_last_error(void* handle, uint64_t* size) {
    (void)handle;
    *size = 0;
    return NULL;
}

#ifdef FAULT_missing_symbol
void defined_nowhere(void);
void epc_create(void) {
    defined_nowhere();
}
#else
void epc_create(void) {}
#endif

#ifndef FAULT_no_feed
void epc_feed(void) {}
#endif

void epc_destroy(void) {}
void epc_configure(void) {}
void epc_start(void) {}
void epc_next(void) {}
void epc_answer(void) {}
void epc_cancel(void) {}
