/* The user who ran `sudo memwatch`. */
#pragma once

#include "user/base/vec.h"
#include "user/export/output_file.h"

struct invoker {
    struct file_owner identity;
    char *name, *home; /* NULL for a user without an account */
    VEC(gid_t) groups;
};

/* Without sudo, memwatch's own user. */
struct file_owner invoker_identity(void);

/* May run helper programs, so call it in a process that is not to be watched. */
struct invoker invoker_look_up(void);

/* Makes this process that user's, with their groups and HOME. Sets errno on failure. */
bool invoker_become(const struct invoker *invoker);

void invoker_free(struct invoker *invoker);
