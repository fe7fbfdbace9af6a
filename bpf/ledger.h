/* Records live blocks and keeps the totals of their sites. */
#pragma once

#include "bpf/stack.h"

/* Books a block under the stack that starts at walk->cursor. Whatever goes wrong is counted. */
int ledger_record(struct worker_state *worker, const struct block_key *key, __u64 size,
                  __u64 weight, struct stack_walk *walk);

/* Moves a block out of the table and into `block`; its site still counts it. 0 if there is none. */
int ledger_take(const struct block_key *key, struct block *block);

/* Undoes ledger_take(). */
int ledger_put_back(struct worker_state *worker, const struct block_key *key,
                    const struct block *block);

/* Subtracts a taken block from its site. */
int ledger_release(const struct block *block);

/*
 * Marks a block as a pool's, so that its free is reported, and gives
 * its size. 0 unless it is newly marked.
 */
int ledger_mark_as_buffer(const struct block_key *key, __u64 *size);
