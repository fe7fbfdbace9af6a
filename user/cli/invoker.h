/* The user who ran `sudo memwatch`. */
#pragma once

#include "user/export/report_file.h"

/* Without sudo, memwatch's own user. */
struct file_owner invoker_identity(void);

/* Makes this process that user's, with their groups and HOME. Sets errno on failure. */
bool invoker_become(void);
