/* Small files of /proc and /sys, and the numbers in them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

struct proc_text {
    char text[4096];
    size_t length;
};

/* Both read as much as fits. An empty file counts as a failure. */
bool proc_text_read(const char *path, struct proc_text *entry);
bool proc_text_read_entry(pid_t thread, const char *name, struct proc_text *entry);

/* The number after "\nLabel:", or 0. The kernel escapes line breaks in a process's name. */
uint64_t proc_text_number(const struct proc_text *entry, const char *label);

/* For files of any length. NULL with errno. */
FILE *proc_open_entry(pid_t thread, const char *name);
