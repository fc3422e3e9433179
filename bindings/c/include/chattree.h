// chattree's HTTP API in your own process, with no socket and no token. See docs/bindings.md.
//
// Every function may be called from any thread. Hosts and calls are numbers that are never used twice, so
// one that has ended gives an error and does no harm. Text is UTF-8.
//
// Generated from bindings/c/src by cbindgen: `CHATTREE_WRITE_HEADER=1 scripts/test --lib header`.

#ifndef CHATTREE_H
#define CHATTREE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A response, or one part of a stream. Free it with `chattree_free`.
//
// A stream's first reply has an empty body, and says that it is open. Each later one is the JSON of one
// event. The last has the status 204, or that of a failure.
typedef struct chattree_reply {
    // As in HTTP. From 400 on, the body is the API's JSON for a failure.
    uint16_t status;
    // Whether another reply follows.
    bool more;
    // `length` bytes and then a zero. It is never NULL.
    const char *body;
    // The number of bytes in `body`.
    size_t length;
    // For "/v1/events?after=". It is empty if this is no event or has no id.
    const char *event_id;
} chattree_reply;

// An open home. It is never 0.
typedef uint64_t chattree_host;

// A request whose last reply has not been read. It is never 0.
typedef uint64_t chattree_call;

// Gets the `data` that came with it, and a reply, which it must free.
typedef void (*chattree_callback)(void *data, struct chattree_reply *reply);

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "1.1.0". Do not free it.
const char *chattree_version(void);

// Opens the home in this folder, or for NULL the one that the `chattree` command uses. It blocks on
// the disk.
//
// Returns NULL and sets `*host`, or else returns why it failed and sets `*host` to 0.
//
// # Safety
//
// `home` is NULL or ends with a zero. `host` is NULL or can be written to.
struct chattree_reply *chattree_open(const char *home, chattree_host *host);

// Starts the host's tasks, reminders and extensions. Attach your providers first, since a task may be
// overdue. It does nothing the second time.
void chattree_start(chattree_host host);

// Waits for the tasks that are running, which your providers can still answer. It then cancels the
// host's calls, and frees all that it holds.
//
// The host's callbacks have all returned by then, unless one of them is the caller, or another thread is
// closing it too.
void chattree_close(chattree_host host);

// Sends a request, such as "POST" to "/v1/invoke", and blocks until its reply is there. That is never
// NULL. To cancel a request or to read a stream, use `chattree_send`.
//
// # Safety
//
// As for `chattree_send`.
struct chattree_reply *chattree_request(chattree_host host,
                                        const char *method,
                                        const char *path,
                                        const void *body,
                                        size_t length);

// Starts a request and returns at once. `path` is percent-encoded, and may have a query. All of the
// arguments are copied.
//
// Whatever goes wrong comes as a reply. Read the call until a reply has no `more`, or cancel it.
//
// # Safety
//
// `method` and `path` are NULL or end with a zero. `body` is NULL or has `length` bytes.
chattree_call chattree_send(chattree_host host,
                            const char *method,
                            const char *path,
                            const void *body,
                            size_t length);

// Blocks until the call's next reply is there. Returns NULL if `timeout_ms` pass first, and the call
// goes on. A negative timeout is none.
struct chattree_reply *chattree_wait(chattree_call call, int32_t timeout_ms);

// Has `callback` called exactly once, with the call's next reply, even if the call is cancelled. For a
// stream, ask again for each reply. A NULL callback does nothing.
//
// A host's callbacks run one at a time on a thread of their own, and may use any function here. For a
// call that is over, or whose host is closed, the callback runs before this returns.
//
// # Safety
//
// `callback` may be called with `data` on another thread, and does not throw or jump out.
void chattree_on_reply(chattree_call call, chattree_callback callback, void *data);

// Ends a call or a stream, and stops its plugin. Whoever waits for it gets the status 499.
void chattree_cancel(chattree_call call);

// Frees a reply. NULL is ignored.
//
// # Safety
//
// `reply` is NULL, or came from this library and has not been freed.
void chattree_free(struct chattree_reply *reply);

// For the Dart package: as `chattree_on_reply`, but it posts the reply's address to a native port. If
// the port is closed, it frees the reply and cancels the call.
//
// # Safety
//
// `post` is NULL or Dart's `NativeApi.postCObject`.
void chattree_post_reply(chattree_call call, bool (*post)(int64_t port, void *message), int64_t port);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* CHATTREE_H */
