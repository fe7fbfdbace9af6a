/*
 * Has a stopped thread make some system calls. It runs a few instructions that are put
 * in the unused end of a page of code, and none of its own, so it takes no lock.
 * Those instructions also restore the thread, so it needs memwatch for nothing.
 */
#pragma once

#include "user/inject/freeze.h"

#define MOST_ERRAND_CALLS 6

enum errand_flag {
    CALL_GIVES_FD = 1,
    CALL_TAKES_FD_FIRST = 2,
    CALL_TAKES_FD_FIFTH = 4,
    CALL_IS_CLEAN_UP = 8, /* the others are skipped once one has failed */
    CALL_TAKES_TEXT = 16, /* as its first argument */
};

struct errand_call {
    uint64_t number;
    uint64_t arguments[6];
    uint64_t flags;
};

struct errand {
    uint64_t room; /* from errand_room() */
    char text[16];
    struct errand_call calls[MOST_ERRAND_CALLS];
    size_t count;
};

/* Where the instructions fit behind code that ends at this address; 0 if they don't. */
uint64_t errand_room(uint64_t code_end);

/* Says why a thread is not to be sent. */
enum outcome errand_check(pid_t thread, struct error *error);

/* Unless it is done, the thread may be running again, and nothing more may be changed. */
enum outcome errand_run(const struct freeze *freeze, const struct errand *errand,
                        struct error *error);
