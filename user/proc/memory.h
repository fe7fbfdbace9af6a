/* Reaches another process's memory, without stopping it or attaching to it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* How many bytes could be read, from the start on. */
size_t memory_read_some(pid_t thread, uint64_t address, void *bytes, size_t size);

bool memory_read(pid_t thread, uint64_t address, void *bytes, size_t size);

/* 0 if it can't be read. */
uint64_t memory_read_word(pid_t thread, uint64_t address);

/* Only where the process itself may write. */
bool memory_write(pid_t thread, uint64_t address, const void *bytes, size_t size);
