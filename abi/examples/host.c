// A host in C. ../README.md has the usage and walks through it.
//     cc -O2 host.c -o host $(pkg-config --cflags endpoint_connector) $(pkg-config --cflags --libs libcjson)
#define _GNU_SOURCE
#include <cJSON.h>
#include <dlfcn.h>
#include <endpoint_connector.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// NOLINTBEGIN(concurrency-mt-unsafe): this program has one thread

enum { exitFailed = 1, exitRefused = 2, chunkSize = 64 << 10 };

static struct {
    __typeof__(epc_abi_version)* abi_version;
    __typeof__(epc_create)* create;
    __typeof__(epc_destroy)* destroy;
    __typeof__(epc_configure)* configure;
    __typeof__(epc_start)* start;
    __typeof__(epc_next)* next;
    __typeof__(epc_feed)* feed;
    __typeof__(epc_answer)* answer;
    __typeof__(epc_cancel)* cancel;
    __typeof__(epc_last_error)* last_error;
} epc;

static epc_handle* handle;
static volatile sig_atomic_t interrupted;

static void* find(void* library, const char* name) {
    void* function = library != NULL ? dlsym(library, name) : NULL;
    if (function == NULL) {
        errx(exitRefused, "%s", dlerror());
    }
    return function;
}

static void load(const char* plugin) {
    void* library = dlopen(plugin, RTLD_NOW | RTLD_LOCAL);
#define BIND(name) (*(void**)& epc.name = find(library, "epc_" #name))
    BIND(abi_version);
    if (epc.abi_version() >> 16 != EPC_ABI_MAJOR) {
        errx(exitRefused, "%s has another major ABI version", plugin);
    }
    BIND(create), BIND(destroy), BIND(configure), BIND(start), BIND(next);
    BIND(feed), BIND(answer), BIND(cancel), BIND(last_error);
}

static void check(epc_status status) {
    if (status != EPC_OK) {
        uint64_t size = 0;
        const char* error = epc.last_error(handle, &size);
        errx(exitRefused, "%.*s", (int)size, error);
    }
}

// The caller frees the text.
static char* readFile(const char* path) {
    FILE* file = fopen(path, "r");
    char* text = NULL;
    size_t capacity = 0;
    if (file == NULL || getdelim(&text, &capacity, '\0', file) < 0) {
        errx(exitRefused, "can't read %s: %s", path, file != NULL && feof(file) ? "it is empty" : strerror(errno));
    }
    fclose(file);
    return text;
}

static uint64_t start(int hasInput, const char* checkpointFile) {
    cJSON* options = cJSON_CreateObject();
    cJSON_AddBoolToObject(options, "HasInput", hasInput);
    cJSON_AddBoolToObject(options, "Resumable", checkpointFile != NULL);
    if (checkpointFile != NULL && access(checkpointFile, F_OK) == 0) {
        char* checkpoint = readFile(checkpointFile);
        cJSON_AddStringToObject(options, "Checkpoint", checkpoint);
        free(checkpoint);
    }
    char* message = cJSON_PrintUnformatted(options);
    cJSON_Delete(options);
    uint64_t run = 0;
    check(epc.start(handle, message, strlen(message), &run));
    free(message);
    return run;
}

// Feeds the next chunk of whole lines.
static void feed(FILE* rows) {
    static char* chunk;
    static size_t capacity;
    static size_t size;
    char* lastLineFeed = NULL;
    while (lastLineFeed == NULL && !feof(rows)) {
        if (size == capacity) {
            capacity = 2 * capacity + chunkSize;
            chunk = realloc(chunk, capacity);
        }
        size += chunk != NULL ? fread(chunk + size, 1, capacity - size, rows) : 0;
        if (chunk == NULL || ferror(rows)) {
            err(exitFailed, "can't read the rows");
        }
        lastLineFeed = memrchr(chunk, '\n', size);
    }
    const size_t whole = feof(rows) ? size : (size_t)(lastLineFeed + 1 - chunk);
    const epc_input input = {sizeof input, feof(rows) ? EPC_INPUT_END : 0, chunk, whole};
    check(epc.feed(handle, &input));
    size -= whole;
    memmove(chunk, chunk + whole, size);
}

static const char* textOf(const cJSON* object, const char* member) {
    const char* text = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, member));
    return text != NULL ? text : "";
}

static void answer(const epc_event* event) {
    cJSON* question = cJSON_ParseWithLength(event->data, event->data_size);
    const char* name = textOf(question, "Name");
    const int isVariable = strcmp(textOf(question, "Kind"), "secret") == 0 && strncmp(name, "env:", 4) == 0;
    const char* secret = isVariable ? getenv(name + 4) : NULL;
    const char* reply = secret != NULL ? secret : "this host has only secrets named env:NAME, where NAME is set";
    check(epc.answer(handle, event->id, secret == NULL, reply, strlen(reply)));
    cJSON_Delete(question);
}

static void flushOutput(void) {
    if (fflush(stdout) != 0 || ferror(stdout)) {
        err(exitFailed, "can't write the output");
    }
}

// A crash at any moment leaves either the old checkpoint or the new one.
static void save(const char* path, const epc_event* event) {
    flushOutput();
    char* draft = NULL;
    FILE* file = asprintf(&draft, "%s.new", path) > 0 ? fopen(draft, "w") : NULL;
    if (file == NULL || fwrite(event->data, event->data_size, 1, file) != 1 || fflush(file) != 0 ||
        fsync(fileno(file)) != 0 || fclose(file) != 0 || rename(draft, path) != 0) {
        err(exitFailed, "can't save %s", path);
    }
    const int folder = open(dirname(draft), O_RDONLY);
    if (folder < 0 || fsync(folder) != 0 || close(folder) != 0) {
        err(exitFailed, "can't save %s", path);
    }
    free(draft);
}

static int finish(const epc_event* event) {
    flushOutput();
    fprintf(stderr, "%.*s\n", (int)event->data_size, event->data);
    cJSON* end = cJSON_ParseWithLength(event->data, event->data_size);
    const int code = strncmp(textOf(end, "Status"), "Failed", 6) == 0 ? exitFailed : 0;
    cJSON_Delete(end);
    return code;
}

static int pullEvents(uint64_t run, FILE* rows, const char* checkpointFile) {
    for (;;) {
        if (interrupted) {
            check(epc.cancel(handle, run));
            interrupted = 0;
        }
        epc_event event = {sizeof event};
        check(epc.next(handle, 100, &event));
        switch (event.kind) {
            case EPC_EVENT_NEED_INPUT:
                feed(rows);
                break;
            case EPC_EVENT_ASK:
                answer(&event);
                break;
            case EPC_EVENT_OUTPUT:
                fwrite(event.data, 1, event.data_size, stdout);
                break;
            case EPC_EVENT_REJECT:
                fprintf(stderr, "rows %" PRIu64 "-%" PRIu64 ": %.*s\n", event.first_row,
                        event.first_row + event.row_count - 1, (int)event.data_size, event.data);
                break;
            case EPC_EVENT_CHECKPOINT:
                if (checkpointFile != NULL) {
                    save(checkpointFile, &event);
                }
                break;
            case EPC_EVENT_END:
                return finish(&event);
            default:
                if ((event.flags & EPC_FLAG_ESSENTIAL) != 0) {
                    check(epc.cancel(handle, run));
                }
        }
    }
}

static void noteInterrupt(int number) {
    interrupted = number;
}

int main(int count, char** arguments) {
    if (count < 3 || count > 5) {
        errx(exitRefused, "usage: host PLUGIN CONFIGURE.json [ROWS.jsonl|none [CHECKPOINT]]");
    }
    FILE* rows = NULL;
    if (count > 3 && strcmp(arguments[3], "none") != 0 && (rows = fopen(arguments[3], "r")) == NULL) {
        err(exitRefused, "can't read %s", arguments[3]);
    }
    const char* checkpointFile = count > 4 ? arguments[4] : NULL;
    static char outputBuffer[chunkSize];
    setvbuf(stdout, outputBuffer, _IOFBF, sizeof outputBuffer);
    signal(SIGINT, noteInterrupt);

    load(arguments[1]);
    check(epc.create(&handle));
    char* configuration = readFile(arguments[2]);
    check(epc.configure(handle, configuration, strlen(configuration)));
    free(configuration);
    const int code = pullEvents(start(rows != NULL, checkpointFile), rows, checkpointFile);
    epc.destroy(handle);
    return code;
}

// NOLINTEND(concurrency-mt-unsafe)
