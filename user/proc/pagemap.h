/*
 * What /proc/PID/pagemap says of single pages. Each read holds the
 * process's lock for microseconds.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define PAGEMAP_PRESENT (1ULL << 63)
#define PAGEMAP_FILE_OR_SHARED (1ULL << 61)
#define PAGEMAP_EXCLUSIVE (1ULL << 56)
#define PAGEMAP_FRAME ((1ULL << 55) - 1)

/* A descriptor, or -1. */
int pagemap_open(pid_t thread);

/* Entries that can't be read are 0. */
void pagemap_read(int pagemap, uint64_t address, uint64_t *entries, size_t count);

bool pagemap_is_huge(int pagemap, uint64_t address);
