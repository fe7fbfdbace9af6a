#include "user/ledger/tallies.h"

struct tally *tallies_add(struct tallies *tallies, struct tally_key key, uint64_t bytes)
{
    struct tally *tally = hash_find(tallies->table, key);

    if (!tally) {
        tally = must_calloc(1, sizeof(*tally));
        tally->key = key;
        raw_stack_retain(key.stack);
        hash_add(tallies->table, key, tally);
    }
    tally->bytes += (int64_t)bytes;
    tally->count++;
    return tally;
}

static void remove_tally(struct tallies *tallies, struct tally *tally)
{
    hash_remove(tallies->table, tally);
    raw_stacks_release(tallies->stacks, tally->key.stack);
    free(tally);
}

void tallies_subtract(struct tallies *tallies, struct tally *tally, uint64_t bytes)
{
    if (!tally)
        return;
    tally->bytes -= (int64_t)bytes;
    if (--tally->count == 0 && tally->holders == 0)
        remove_tally(tallies, tally);
}

void tally_hold(struct tally *tally)
{
    tally->holders++;
}

void tallies_let_go(struct tallies *tallies, struct tally *tally)
{
    if (tally && --tally->holders == 0 && tally->count == 0)
        remove_tally(tallies, tally);
}
