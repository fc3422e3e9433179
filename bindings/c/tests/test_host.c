// The C library as an application uses it, in a process that has the system's SQLite too.
// `tests/bindings` prepares the folder and runs this.
#define _GNU_SOURCE
#include <chattree.h>
#include <dirent.h>
#include <pthread.h>
#include <semaphore.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) \
    do { \
        if (!(condition)) { \
            fprintf(stderr, "line %d: %s\n", __LINE__, #condition); \
            exit(1); \
        } \
    } while (0)

enum { PATIENCE_MS = 300000 };
static const char HELLO[] = "{\"line\": \"/hello World\"}";
static const char SPIN[] = "{\"line\": \"/probe [[\\\"spin\\\"]]\"}";

static chattree_host open_home(void) {
    chattree_host host;
    CHECK(chattree_open("home", &host) == NULL);
    chattree_start(host);
    return host;
}

// Frees the reply.
static void expect(chattree_reply *reply, int status, const char *part) {
    CHECK(reply != NULL);
    if (reply->status != status || !strstr(reply->body, part)) {
        fprintf(stderr, "expected %d with %s, got %d with %s\n", status, part, reply->status, reply->body);
        exit(1);
    }
    CHECK(strlen(reply->body) == reply->length);
    chattree_free(reply);
}

static chattree_reply *post(chattree_host host, const char *path, const char *body) {
    return chattree_request(host, "POST", path, body, strlen(body));
}

static chattree_call invoke(chattree_host host, const char *body) {
    return chattree_send(host, "POST", "/v1/invoke", body, strlen(body));
}

static chattree_call follow(chattree_host host, const char *path) {
    chattree_call stream = chattree_send(host, "GET", path, NULL, 0);
    chattree_reply *first = chattree_wait(stream, PATIENCE_MS);
    CHECK(first && first->more && first->length == 0);
    expect(first, 200, "");
    return stream;
}

// Waits for the event that has `part`, and posts `answer` to `prefix` and its id.
static void answer(chattree_host host, chattree_call stream, const char *part, const char *prefix, const char *answer) {
    for (;;) {
        chattree_reply *event = chattree_wait(stream, PATIENCE_MS);
        CHECK(event && event->more);
        if (strstr(event->body, part)) {
            char id[65], path[128];
            CHECK(sscanf(strstr(event->body, "\"id\":"), "\"id\":\"%64[^\"]", id) == 1);
            snprintf(path, sizeof path, "%s/%s", prefix, id);
            chattree_free(event);
            expect(post(host, path, answer), 204, "");
            return;
        }
        chattree_free(event);
    }
}

static void runs_a_legacy_plugin_and_a_component(chattree_host host) {
    expect(post(host, "/v1/plugins?source=examples/hello", ""), 200, "\"legacy\"");
    expect(post(host, "/v1/invoke", HELLO), 200, "Hello, World");
    expect(post(host, "/v1/plugins?source=probe", ""), 200, "\"component\"");
    expect(post(host, "/v1/invoke", "{\"line\": \"/probe [[\\\"count\\\"]]\"}"), 200, "[1]");
    expect(post(host, "/v1/invoke", "{\"line\": \"/probe [[\\\"trap\\\"]]\"}"), 502, "\"trap\"");
}

static void answers_consent_and_serves_a_calendar(chattree_host host) {
    const char *requests = "/v1/device/requests";
    expect(post(host, "/v1/plugins?source=agenda&grant=chattree.reminders.read", ""), 200, "agenda");
    chattree_call events = follow(host, "/v1/events");
    chattree_call device = follow(host, "/v1/device/requests?providers=calendar");
    chattree_call call = invoke(host, "{\"line\": \"/agenda 2027-01-04\", \"ask\": true}");
    answer(host, events, "calendar.read", "/v1/questions", "{\"answer\": \"always\"}");
    // The plugin lists the calendars, and so does the host to check the one that it names.
    for (int time = 0; time < 2; time++) {
        answer(host, device, "calendar.calendars", requests, "{\"result\": [{\"id\": \"w\", \"name\": \"Work\"}]}");
    }
    answer(host, device, "calendar.events", requests,
           "{\"result\": [{\"id\": \"e\", \"title\": \"Tea with Ada\","
           " \"start\": \"2027-01-04T09:00:00Z\", \"end\": \"2027-01-04T10:00:00Z\"}]}");
    expect(chattree_wait(call, PATIENCE_MS), 200, "Tea with Ada");

    // The device hears of a cancelled call, which shows that the plugin has been stopped.
    call = invoke(host, "{\"line\": \"/agenda\"}");
    expect(chattree_wait(device, PATIENCE_MS), 200, "calendar.calendars");
    CHECK(chattree_wait(call, 0) == NULL);
    chattree_cancel(call);
    expect(chattree_wait(call, PATIENCE_MS), 499, "\"cancelled\"");
    expect(chattree_wait(device, PATIENCE_MS), 200, "\"cancelled\"");

    // A newer device ends the stream. Closing the host frees what is left open.
    follow(host, "/v1/device/requests?providers=calendar");
    expect(chattree_wait(device, PATIENCE_MS), 204, "");
}

typedef struct {
    chattree_host host;
    sem_t done;
    int count, status;
} Outcome;

static void record(void *data, chattree_reply *reply) {
    Outcome *outcome = data;
    outcome->count++;
    outcome->status = reply->status;
    chattree_free(reply);
    sem_post(&outcome->done);
}

static void call_and_close(void *data, chattree_reply *reply) {
    Outcome *outcome = data;
    expect(post(outcome->host, "/v1/invoke", HELLO), 200, "Hello");
    chattree_close(outcome->host);
    record(data, reply);
}

static void calls_back_exactly_once(void) {
    Outcome outcome = {.host = open_home()};
    sem_init(&outcome.done, 0, 0);
    chattree_call call = invoke(outcome.host, SPIN);
    chattree_on_reply(call, record, &outcome);
    chattree_cancel(call);
    chattree_cancel(call);
    sem_wait(&outcome.done);
    CHECK(outcome.status == 499);

    chattree_on_reply(invoke(outcome.host, SPIN), record, &outcome);
    chattree_close(outcome.host);
    CHECK(outcome.count == 2 && outcome.status == 499);
    chattree_on_reply(invoke(outcome.host, HELLO), record, &outcome);
    CHECK(outcome.count == 3 && outcome.status == 410);

    outcome.host = open_home();
    sem_init(&outcome.done, 0, 0);
    chattree_on_reply(invoke(outcome.host, HELLO), call_and_close, &outcome);
    sem_wait(&outcome.done);
    CHECK(outcome.count == 4 && outcome.status == 200);
}

static void *call_until_closed(void *data) {
    Outcome *outcome = data;
    for (;;) {
        chattree_reply *reply = post(outcome->host, "/v1/invoke", HELLO);
        int status = reply->status;
        chattree_free(reply);
        sem_post(&outcome->done);
        if (status != 200) {
            CHECK(status == 410 || status == 499);
            return NULL;
        }
    }
}

static void closes_while_other_threads_call(void) {
    Outcome outcome = {.host = open_home()};
    sem_init(&outcome.done, 0, 0);
    pthread_t threads[8];
    for (int at = 0; at < 8; at++) pthread_create(&threads[at], NULL, call_until_closed, &outcome);
    for (int calls = 0; calls < 200; calls++) sem_wait(&outcome.done);
    chattree_close(outcome.host);
    for (int at = 0; at < 8; at++) pthread_join(threads[at], NULL);
}

static void *open_call_and_close(void *unused) {
    chattree_host host = open_home();
    expect(post(host, "/v1/invoke", HELLO), 200, "Hello, World");
    chattree_close(host);
    return unused;
}

static void works_on_a_stack_as_small_as_musls(void) {
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 * 1024);
    CHECK(pthread_create(&thread, &small, open_call_and_close, NULL) == 0);
    pthread_join(thread, NULL);
}

static void refuses_misuse(chattree_host host) {
    chattree_host none = 7;
    expect(chattree_open("providers.json", &none), 500, "is a file");
    CHECK(none == 0);
    expect(chattree_open("~/home", &none), 400, "whole path");
    expect(chattree_open("home", NULL), 400, "`host` is NULL");
    expect(chattree_open("\xff", &none), 400, "UTF-8");
    expect(chattree_request(host, NULL, "/health", NULL, 0), 400, "`method`");
    expect(chattree_request(host, "G T", "/health", NULL, 0), 400, "method");
    expect(chattree_request(host, "GET", "/a b", NULL, 0), 400, "percent-encode");
    expect(chattree_request(host, "POST", "/v1/invoke", NULL, 5), 400, "`body`");
    expect(chattree_request(host, "GET", "/v1/events", NULL, 0), 400, "chattree_send");
    expect(chattree_request(none, "GET", "/health", NULL, 0), 410, "closed");
    expect(chattree_wait(0, -1), 499, "cancelled");
    chattree_free(NULL);
    chattree_close(none);

    pid_t child = fork();
    if (child == 0) {
        expect(post(host, "/v1/invoke", HELLO), 400, "forked");
        chattree_close(host);
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static int count_entries(const char *folder) {
    DIR *entries = opendir(folder);
    int count = 0;
    while (readdir(entries)) count++;
    closedir(entries);
    return count;
}

// A host's last threads end by themselves, soon after it is closed.
static void await_threads(int most) {
    for (int waited = 0; count_entries("/proc/self/task") > most; waited += 10) {
        CHECK(waited < PATIENCE_MS);
        usleep(10000);
    }
}

static void reopens_a_hundred_times(int threads) {
    await_threads(threads);
    int descriptors = count_entries("/proc/self/fd");
    for (int time = 0; time < 100; time++) open_call_and_close(NULL);
    await_threads(threads);
    CHECK(count_entries("/proc/self/fd") == descriptors);
}

int main(void) {
    int threads = count_entries("/proc/self/task");
    sqlite3 *own;
    CHECK(sqlite3_open("own.sqlite", &own) == SQLITE_OK);
    CHECK(sqlite3_exec(own, "CREATE TABLE kept(a); INSERT INTO kept VALUES (1)", NULL, NULL, NULL) == SQLITE_OK);
    sqlite3_int64 own_memory = sqlite3_memory_used();
    CHECK(own_memory > 0 && strlen(chattree_version()) >= 5);

    chattree_host host = open_home();
    runs_a_legacy_plugin_and_a_component(host);
    answers_consent_and_serves_a_calendar(host);
    refuses_misuse(host);
    // The host's databases are open, and this SQLite has seen none of them.
    CHECK(sqlite3_memory_used() == own_memory);
    chattree_close(host);
    calls_back_exactly_once();
    closes_while_other_threads_call();
    works_on_a_stack_as_small_as_musls();
    reopens_a_hundred_times(threads);

    CHECK(sqlite3_exec(own, "INSERT INTO kept SELECT a FROM kept", NULL, NULL, NULL) == SQLITE_OK);
    CHECK(sqlite3_changes(own) == 1 && sqlite3_close(own) == SQLITE_OK);
    puts("passed");
}
