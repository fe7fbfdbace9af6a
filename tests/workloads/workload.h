/*
 * What the workloads share. Each has scenarios with a known truth, chosen by
 * its first argument, and keeps in step with the test through its standard streams.
 */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A function that keeps its own frame and its own name. */
#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif

/* Keeps the compiler from dropping an allocation, or from making a tail call of it. */
static inline void *keep(void *block)
{
    __asm__ volatile("" : "+r"(block) : : "memory");
    return block;
}

static inline void require(int condition)
{
    if (!condition)
        abort();
}

/* Without stdio, which allocates. */
static inline void tell(const char *word, long number)
{
    char line[64];
    int length = snprintf(line, sizeof(line), "%s %ld\n", word, number);

    require(write(STDOUT_FILENO, line, (size_t)length) == length);
}

/* Says `word`, and waits for the test's leave to go on. Exits if the test has gone. */
static inline void checkpoint(const char *word)
{
    char leave;

    tell(word, getpid());
    if (read(STDIN_FILENO, &leave, 1) != 1)
        _exit(0);
}

struct scenario {
    const char *name;
    void (*play)(char **arguments);
};

/* `scenarios` ends with a nameless one. */
static inline int play_scenario(const struct scenario *scenarios, char **argv)
{
    for (; argv[1] && scenarios->name; scenarios++) {
        if (strcmp(scenarios->name, argv[1]) == 0) {
            checkpoint("ready");
            scenarios->play(argv + 2);
            checkpoint("done");
            return 0;
        }
    }
    return 2;
}

static inline long number_from(const char *text)
{
    return strtol(text, NULL, 10);
}
