/* The readers of /proc/PID. For one impossible PID, a stand-in gives the input as every file. */
#include "tests/fuzz/fuzz.h"
#include "user/base/text.h"
#include "user/proc/footprint.h"
#include "user/proc/host.h"
#include "user/proc/maps.h"
#include "user/proc/memory_limit.h"
#include "user/proc/process.h"
#include "user/proc/segments.h"

#include <stdio.h>

#define PID 5000000
#define FOLDER "/proc/5000000/"

int __real_open(const char *path, int flags, mode_t mode);
int __wrap_open(const char *path, int flags, mode_t mode);
FILE *__real_fopen(const char *path, const char *mode);
FILE *__wrap_fopen(const char *path, const char *mode);

static char input_path[32];

int __wrap_open(const char *path, int flags, mode_t mode)
{
    return __real_open(text_starts_with(path, FOLDER) ? input_path : path, flags, mode);
}

FILE *__wrap_fopen(const char *path, const char *mode)
{
    return __real_fopen(text_starts_with(path, FOLDER) ? input_path : path, mode);
}

static void read_limits(void)
{
    struct memory_limit limit = {0};
    AUTO_FREE char *cgroup = memory_limit_find_cgroup(PID);

    fuzz_require(!cgroup || text_starts_with(cgroup, "/sys/fs/cgroup"));
    memory_limit_tighten(&limit, FOLDER "cgroup");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CLOSE int fd = fuzz_file(data, size);
    code_mapping_list mappings = {0};
    struct process_status status;
    struct footprint footprint = {0};
    segment_list segments = {0};
    uint64_t bytes;

    snprintf(input_path, sizeof(input_path), "/proc/self/fd/%d", fd);
    fuzz_require(process_read_status(PID, &status) == (size > 0));
    footprint_read_counters(PID, &bytes, &footprint);
    footprint_walk(PID, &bytes, &footprint);
    footprint_sample(PID, &bytes, &footprint);
    process_read_waiting_time(PID);
    read_limits();
    segments_read(PID, &segments);
    vec_free(&segments);
    free(process_read_command(PID));
    release_is_at_least(host_read_line(FOLDER "release").text, 6, 12, 14);

    maps_read_code(PID, &mappings);
    vec_for_each (mapping, &mappings)
        fuzz_require(mapping->path[0] == '/');
    maps_free(&mappings);
    return 0;
}
