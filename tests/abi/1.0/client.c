// A host as it was built for ABI 1.0, from the header beside it. Nothing in this folder may change: if this client
// fails, so does every host in the field. It posts two rows to the URL given, and prints each event that has data.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "endpoint_connector.h"

#define EXPECT(condition) expect(condition, #condition)

static void expect(int holds, const char* condition) {
    if (!holds) {
        fprintf(stderr, "failed: %s\n", condition);
        abort();
    }
}

int main(int count, char** arguments) {
    EXPECT(count == 2);
    EXPECT(epc_abi_version() >> 16 == EPC_ABI_MAJOR);
    uint64_t size = 0;
    EXPECT(epc_describe(&size) != NULL && size > 0);

    epc_handle* handle = NULL;
    EXPECT(epc_create(&handle) == EPC_OK);
    EXPECT(epc_start(handle, NULL, 0, NULL) == EPC_WRONG_STATE);
    EXPECT(epc_configure(handle, "{}", 2) == EPC_REFUSED);
    EXPECT(epc_last_error(handle, &size) != NULL && size > 0);

    char configuration[1000];
    snprintf(configuration, sizeof configuration,
             "{\"Step\": {\"Data\": \"${input}\", \"ErrorHandling\": {\"Input\": {\"AcceptanceNumber\": -1}}},"
             " \"Endpoint\": {\"Url\": \"%s\", \"Auth\": {\"Type\": \"bearer\", \"Secret\": \"name\"}}}",
             arguments[1]);
    EXPECT(epc_configure(handle, configuration, strlen(configuration)) == EPC_OK);
    const char* options = "{\"HasInput\": true, \"Resumable\": true}";
    uint64_t run = 0;
    EXPECT(epc_start(handle, options, strlen(options), &run) == EPC_OK && run == 1);

    // A later library must write nothing past the struct that this host knows.
    struct {
        epc_event event;
        uint64_t fence;
    } guarded = {{sizeof(epc_event)}, 42};
    epc_event* event = &guarded.event;
    do {
        EXPECT(epc_next(handle, 100, event) == EPC_OK && guarded.fence == 42);
        if (event->kind == EPC_EVENT_NEED_INPUT) {
            const char* rows = "{\"ID\":1}\n{\"ID\":2}\n";
            const epc_input readable = {sizeof(epc_input), 0, rows, strlen(rows)};
            const epc_input unreadable = {sizeof(epc_input), EPC_INPUT_UNREADABLE | EPC_INPUT_END, "torn", 4};
            EXPECT(epc_feed(handle, &readable) == EPC_OK && epc_feed(handle, &unreadable) == EPC_OK);
        } else if (event->kind == EPC_EVENT_ASK) {
            EXPECT(epc_answer(handle, event->id, 0, "token", 5) == EPC_OK);
        } else if (event->kind == EPC_EVENT_REJECT) {
            EXPECT(event->first_row == 3 && event->row_count == 1);
        }
        if (event->data_size > 0) {
            printf("%u %.*s\n", (unsigned)event->kind, (int)event->data_size, event->data);
        }
    } while (event->kind != EPC_EVENT_END);
    EXPECT(event->settled_row == 3);
    EXPECT(epc_cancel(handle, run) == EPC_OK);
    epc_destroy(handle);
    return 0;
}
