/* The endpoint connector's C ABI. This header is the specification; it compiles as C99 and as C++.
 *
 * A host creates a handle, configures it with a step and an endpoint, starts a run, and then pulls events until
 * EPC_EVENT_END:
 *
 *     epc_create -> epc_configure -> epc_start -> epc_next, epc_feed, epc_answer ... END -> epc_destroy
 *                                        ^----------------- another run -------------------'
 *
 * States    NEW after epc_create; READY after epc_configure and after END; RUNNING after epc_start.
 * Threads   Calls on one handle must not overlap, but may come from any thread. Only epc_cancel may overlap them.
 *           Handles share nothing: each has its own connections, rate limit and token.
 * Progress  Work happens only inside epc_next, on the caller's thread. There are no callbacks.
 * Memory    Nobody frees the other side's memory. The library copies what it is given before it returns. Bytes are
 *           a pointer and a length, with no terminating zero; a null pointer is allowed with length 0.
 * Text      All JSON is UTF-8. Each message has a JSON Schema, named below, in the project's schemas folder.
 * Versions  A minor version only adds: functions, event kinds, flags, JSON members, and fields at the end of a
 *           struct. A host ignores JSON members, flags and event kinds that it doesn't know, unless the event has
 *           EPC_FLAG_ESSENTIAL: then it cancels the run.
 * The guest The library throws no exception, never exits, installs no signal handler, reads no setting from the
 *           environment, and writes to neither the standard streams nor any file but its own unnamed temporary ones.
 */
#ifndef ENDPOINT_CONNECTOR_H
#define ENDPOINT_CONNECTOR_H

#include <stdint.h>

#ifdef __GNUC__
#define EPC_API __attribute__((visibility("default")))
#else
#define EPC_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define EPC_ABI_MAJOR 1
#define EPC_ABI_MINOR 0

typedef struct epc_handle epc_handle;

/* What a call came to. After anything but EPC_OK, epc_last_error has the cause. */
typedef int32_t epc_status;
enum {
    EPC_OK = 0,
    EPC_BAD_ARGUMENT = 1, /* a null pointer, a struct that is too short, an unknown ID or flag; nothing changed */
    EPC_WRONG_STATE = 2,  /* not allowed in the handle's state; nothing changed */
    EPC_REFUSED = 3,      /* a step, endpoint, schema, parameter or checkpoint is invalid; nothing changed */
    EPC_FAILED = 4        /* out of memory or descriptors, or a fault in the library; destroy the handle */
};

/* Event kinds. */
enum {
    /* The time given to epc_next passed with nothing to report. */
    EPC_EVENT_IDLE = 0,
    /* The run has room for more rows: call epc_feed, now or later. It comes once, and again only after a feed. Work
     * goes on without it, and a host that feeds only when asked keeps memory flat. */
    EPC_EVENT_NEED_INPUT = 1,
    /* The run needs something that only the host has (ask.schema.json). Reply with epc_answer and this event's id. */
    EPC_EVENT_ASK = 2,
    /* Output rows as JSON Lines, in input order (output-row.schema.json). With EPC_FLAG_MORE the last line goes on in
     * the next event, which is also an OUTPUT. A row starts only once its response has arrived whole. */
    EPC_EVENT_OUTPUT = 3,
    /* The rows first_row .. first_row + row_count - 1 were not delivered (reject.schema.json). Rejects come in row
     * order. A row that no REJECT names was delivered, except that a run with "Resumable" names no row that is
     * still to be sent. */
    EPC_EVENT_REJECT = 4,
    /* What the next run needs in order to go on from here (checkpoint.schema.json). It covers every earlier event,
     * and it is a barrier: store those events' data and then the checkpoint, durably, before the next epc_next. Only
     * then do the rows that it announces go out. When you resume from it, discard what came after it. */
    EPC_EVENT_CHECKPOINT = 5,
    /* A message or a progress report (log.schema.json). */
    EPC_EVENT_LOG = 6,
    /* The run is over (end.schema.json) and the handle is READY. */
    EPC_EVENT_END = 7,
    /* Only with "RawContent": the body of the response to first_row, page `id`, ahead of its output row. With
     * EPC_FLAG_MORE it goes on in the next event. */
    EPC_EVENT_CONTENT = 8
};

/* Event flags. */
enum {
    EPC_FLAG_MORE = 1,     /* see OUTPUT and CONTENT */
    EPC_FLAG_ESSENTIAL = 2 /* ignoring this event would lose data or stall the run */
};

/* Rows are numbered in the order fed, from the run's "FirstRow". */
typedef struct epc_event {
    uint32_t size;        /* set by the host to sizeof(epc_event); the library fills no more than that */
    uint32_t kind;        /* EPC_EVENT_ */
    uint64_t flags;       /* EPC_FLAG_ */
    uint64_t id;          /* ASK: the ID to answer. CONTENT: the page, from 1 */
    uint64_t first_row;   /* REJECT and CONTENT. CHECKPOINT: the first row that a resumed run still needs */
    uint64_t row_count;   /* REJECT and CONTENT. CHECKPOINT: first_row + row_count - 1 is the last row it speaks of */
    uint64_t settled_row; /* no later event names a row up to this one, so the host may drop its copies */
    const char* data;     /* the library's; valid until the next epc_next or epc_destroy on this handle */
    uint64_t data_size;
} epc_event;

/* Input flags. */
enum {
    EPC_INPUT_END = 1,        /* no rows follow these */
    EPC_INPUT_UNREADABLE = 2, /* one row that the host could not read; data is the cause, as text */
    EPC_INPUT_FATAL = 4       /* with UNREADABLE: the rest of the input is lost too, so no error budget tolerates it */
};

typedef struct epc_input {
    uint32_t size;    /* sizeof(epc_input) */
    uint32_t flags;   /* EPC_INPUT_ */
    const char* data; /* whole rows as JSON Lines; the last line feed is optional, and blank lines are no rows */
    uint64_t data_size;
    uint64_t label;  /* to replay rejects: the number that the first of these rows had then, for messages; else 0 */
    const char* key; /* to replay rejects: the idempotency key that their call had; rows with one key form one call */
    uint64_t key_size;
} epc_input;

/* The library's ABI version, as major << 16 | minor. Use a library only if its major is yours.
 * Thread: any. State: none needed. */
EPC_API uint32_t epc_abi_version(void);

/* The library's identity, features, default limits and the schemas of what it reads (describe.schema.json).
 * Thread: any. State: none needed. Owner: the library. Lifetime: while it is loaded.
 * Returns null if size is null, memory ran out, or the library can't work in this process (see epc_last_error). */
EPC_API const char* epc_describe(uint64_t* size);

/* Makes a handle, in state NEW. After a failure *handle is null.
 * Thread: any. Owner: the host, until epc_destroy. */
EPC_API epc_status epc_create(epc_handle** handle);

/* Closes the handle's connections and frees it. It can't fail or block, and a null handle is ignored. A run is
 * dropped with no report: to learn each row's fate, cancel it and pull events until END.
 * Thread: any, with no other call on this handle under way, epc_cancel included. State: any. */
EPC_API void epc_destroy(epc_handle* handle);

/* Validates and compiles a step, its endpoint and the input's schema (configure.schema.json), with no I/O. The handle
 * keeps them, and its connections, for all later runs.
 * Thread: any. State: NEW or READY, to READY. Owner: the host keeps json. */
EPC_API epc_status epc_configure(epc_handle* handle, const char* json, uint64_t size);

/* Starts a run (start.schema.json; no bytes mean "{}"), with no I/O, and cheaply enough to do for each row. *run gets
 * its number, for epc_cancel; run may be null. A handle's runs count from 1.
 * Thread: any. State: READY, to RUNNING. Owner: the host keeps json. */
EPC_API epc_status epc_start(epc_handle* handle, const char* json, uint64_t size, uint64_t* run);

/* Works for about timeout_ms at most and fills in one event. With 0 it does what needs no waiting. Time that the host
 * spends between calls isn't charged to the step's Timeout.
 * Thread: any. State: RUNNING, to READY with END. Owner and lifetime: see epc_event. */
EPC_API epc_status epc_next(epc_handle* handle, uint32_t timeout_ms, epc_event* event);

/* Gives the run input rows. It never blocks. A run that has failed or been cancelled still takes rows until its END,
 * and reports them as not sent.
 * Thread: any. State: RUNNING, with "HasInput", before EPC_INPUT_END. Owner: the host keeps input and its bytes. */
EPC_API epc_status epc_feed(epc_handle* handle, const epc_input* input);

/* Replies to the ASK with this id, at once or after further epc_next calls. data is what was asked for or, if failed
 * isn't 0, the reason why the host can't give it. A reply that the run no longer waits for is ignored.
 * Thread: any. State: RUNNING. Owner: the host keeps data. */
EPC_API epc_status epc_answer(epc_handle* handle, uint64_t id, uint32_t failed, const char* data, uint64_t size);

/* Asks that run to stop; a run that has ended is left alone, so a late cancel can't hit the next one. No new call
 * starts, those in flight get half a second, and a polled job's Termination gets five. Keep pulling events until END.
 * Thread: any, also during another call on this handle, but not in a signal handler. State: any. */
EPC_API epc_status epc_cancel(epc_handle* handle, uint64_t run);

/* Why the handle's latest failed call failed (error.schema.json); no bytes if none has. With a null handle: why the
 * library can't work in this process at all, such as beside another version of Poco; no bytes if it can.
 * Thread: any. State: any. Owner: the library. Lifetime: until the next call on this handle, epc_cancel aside.
 * Returns null only if size is null. */
EPC_API const char* epc_last_error(epc_handle* handle, uint64_t* size);

#ifdef __cplusplus
}
#endif

#endif
