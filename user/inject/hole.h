/* Finds unused addresses in a process. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Room for `size` bytes, within `reach` of `near` and in nothing's way; 0 if there is none. */
uint64_t hole_find(pid_t thread, uint64_t size, uint64_t near, uint64_t reach);
