/* Saves a report at the user's request, in the background, since a large one takes seconds. */
#pragma once

#include "user/cli/options.h"
#include "user/model/snapshot.h"

struct saver;

/* Writes memwatch-DATE-TIME.json in the current directory. `snapshot` must outlive the saver. */
struct saver *saver_start(const struct snapshot *snapshot, const struct options *options);

/* Readable once it is done; -1 for NULL, or if it was done at once. */
int saver_doorbell(const struct saver *saver);

/* Waits for it and destroys it. Returns a sentence on the outcome, which the caller frees. */
char *saver_finish(struct saver *saver);
