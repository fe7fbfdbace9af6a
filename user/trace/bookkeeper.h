/*
 * The thread that keeps the ledger's tables in order between
 * looks. Its functions are thread-safe.
 */
#pragma once

#include "user/trace/sites.h"

struct ledger_capacity {
    uint32_t blocks;
    uint32_t sites;
};

struct bookkeeper;

struct bookkeeper *bookkeeper_create(const struct kernel *kernel, struct ledger_capacity capacity,
                                     struct error *error);

/* Takes NULL. */
void bookkeeper_destroy(struct bookkeeper *bookkeeper);

/* Lists the sites that hold blocks. Their stacks stay valid until bookkeeper_finish_reading(). */
void bookkeeper_read(struct bookkeeper *bookkeeper, live_site_list *sites);

/* Empties `sites`, and takes over `live`: all that belongs to other spaces may now be dropped. */
void bookkeeper_finish_reading(struct bookkeeper *bookkeeper, live_site_list *sites,
                               struct live_spaces live);
