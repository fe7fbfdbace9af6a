/* Reads and sets the memory of the gate at address `gate`, while the process runs. */
#pragma once

#include "gate/abi.h"

#include <stdbool.h>
#include <sys/types.h>

/* Of its code and memory together, in whole pages. */
uint64_t gate_size(void);

bool gate_is_at(pid_t thread, uint64_t gate);

/* Whether any memwatch has its probe on it. */
bool gate_is_watched(pid_t thread, uint64_t gate);

/* The stubs that were last noted for the file with this bias, or 0. */
uint64_t gate_find_stubs(pid_t thread, uint64_t gate, uint64_t bias);
bool gate_note_stubs(pid_t thread, uint64_t gate, uint64_t bias, uint64_t stubs);

/* Zeroes if they can't be read. */
struct gate_settings gate_read_settings(pid_t thread, uint64_t gate);

/* `debt` is in cycles of cost; with less than none, the gate starts by taking every block. */
void gate_tune(pid_t thread, uint64_t gate, struct gate_settings settings, int64_t debt);

/* Forgets the blocks that were sampled for an earlier ledger, unless somebody still keeps it. */
void gate_forget(pid_t thread, uint64_t gate);
