/* The thread that takes in BPF's records of CUDA and pool calls. Its functions are thread-safe. */
#pragma once

#include "user/ledger/call_ledger.h"
#include "user/trace/kernel.h"
#include "user/trace/modules.h"
#include "user/trace/spaces.h"

struct recorder;

/* Gives the registry's recipes to the kernel. */
struct recorder *recorder_create(const struct kernel *kernel, const struct registry *registry,
                                 struct error *error);

/* Takes NULL. */
void recorder_destroy(struct recorder *recorder);

/*
 * Adds the events, and each worker's CUDA and pool sites, pools and blind spots.
 * Then drops the books of spaces that are gone. Only for the thread that may name stacks.
 */
void recorder_report(struct recorder *recorder, struct modules *modules,
                     const struct live_spaces *live, struct observation *observation);
