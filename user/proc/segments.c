#include "user/proc/segments.h"

#include "user/base/text.h"
#include "user/proc/shared_areas.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { STAT_BLOCK_BYTES = 512 };

struct search {
    pid_t thread;
    segment_list *segments;
};

static bool names_a_segment(const char *path)
{
    static const char *const PREFIXES[] = {"/dev/shm/", "/memfd:", "/SYSV", "/dev/zero (deleted)",
                                           "[anon_shmem:"};

    for (size_t i = 0; i < ARRAY_SIZE(PREFIXES); i++) {
        if (text_starts_with(path, PREFIXES[i]))
            return true;
    }
    return false;
}

/* The name is the target's choice, so it may be a network file, whose server is never asked. */
static void add_segment(int folder, const char *link, segment_list *segments)
{
    struct statx status;

    if (statx(folder, link, AT_STATX_DONT_SYNC, STATX_INO | STATX_BLOCKS, &status) == 0)
        vec_push(segments,
                 (struct segment){makedev(status.stx_dev_major, status.stx_dev_minor),
                                  status.stx_ino, (int64_t)status.stx_blocks * STAT_BLOCK_BYTES});
}

static void add_if_segment(uint64_t start, uint64_t end, const char *path, void *context)
{
    const struct search *search = context;
    char link[96];

    if (!names_a_segment(path))
        return;
    snprintf(link, sizeof(link), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, search->thread, start,
             end);
    add_segment(AT_FDCWD, link, search->segments);
}

static void add_open_segments(pid_t thread, segment_list *segments)
{
    char path[64];

    snprintf(path, sizeof(path), "/proc/%d/fd", thread);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char target[32] = "";

        if (readlinkat(dirfd(folder), entry->d_name, target, sizeof(target) - 1) > 0 &&
            names_a_segment(target))
            add_segment(dirfd(folder), entry->d_name, segments);
    }
    closedir(folder);
}

bool segments_read(pid_t thread, segment_list *segments)
{
    add_open_segments(thread, segments);
    return shared_areas_visit(thread, add_if_segment, &(struct search){thread, segments});
}
