// A legacy module (ABI v2) that links wasi-libc, and so imports WASI preview 1.
// Nothing is freed, because each call has a new instance.

#include <ctype.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define EXPORT(name) __attribute__((export_name(name)))

enum { MAX_FILE_BYTES = 64 * 1024 };

// Volatile, or the optimiser would run the constructor at compile time.
static const char *volatile greeting = "Not initialized: ";

// Runs only if the host calls `_initialize`.
__attribute__((constructor)) static void set_greeting(void) {
    greeting = "Hey, ";
}

EXPORT("chattree_allocate") void *allocate(size_t size) {
    void *memory = malloc(size);
    if (!memory) abort();
    return memory;
}

static uint64_t reply(const char *text) {
    return (uint64_t)(uintptr_t)text << 32 | strlen(text);
}

static const char *read_file(const char *path) {
    FILE *file = fopen(path, "r");
    if (!file) return strerror(errno);
    char *content = allocate(MAX_FILE_BYTES + 1);
    content[fread(content, 1, MAX_FILE_BYTES, file)] = '\0';
    const char *result = ferror(file) ? strerror(errno) : content;
    fclose(file);
    return result;
}

static const char *shout(char *text) {
    for (char *c = text; *c; c++) *c = toupper((unsigned char)*c);
    size_t size = strlen(greeting) + strlen(text) + 1;
    char *answer = allocate(size);
    snprintf(answer, size, "%s%s", greeting, text);
    return answer;
}

EXPORT("chattree_dispatch") uint64_t dispatch(const char *input, size_t length) {
    printf("shouting %zu bytes\n", length);
    // A reactor never exits, so nothing else would flush the line.
    fflush(stdout);
    if (time(NULL) <= 0) return reply("No clock");

    char *text = allocate(length + 1);
    memcpy(text, input, length);
    text[length] = '\0';
    return reply(strncmp(text, "read ", 5) == 0 ? read_file(text + 5) : shout(text));
}
