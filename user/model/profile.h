/* How sites count in a profile or a diff, where they are added up. */
#pragma once

#include "user/model/snapshot.h"

/* Whether its bytes are its own. Pools and pages are other views of those bytes. */
static inline bool domain_adds_up(enum domain domain)
{
    return domain < DOMAIN_PAGES;
}

/* Of a private mapping only the touched part, or one reservation would dwarf every leak. */
static inline int64_t site_bytes_in_use(const struct site *site)
{
    return site->place.domain == DOMAIN_MMAP ? site->resident_bytes : site->live_bytes;
}

/* `domain` is a domain's name, or NULL for all that add up. */
bool site_is_in_profile(const struct site *site, const char *domain);

/* The name of its role, or else its command. */
const char *worker_role_name(const struct snapshot *snapshot, const struct worker_picture *worker);

/* A frame's function, or else where it is: "libc.so.6+0x2724a". The caller frees it. */
char *frame_full_name(const struct frame *frame);

/* The root frame that stands for what an incomplete stack lacks; NULL for a complete one. */
const char *stack_missing_root(const struct stack *stack);
