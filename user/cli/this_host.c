#include "user/cli/this_host.h"

#include "user/proc/host.h"

#include <sys/utsname.h>
#include <unistd.h>

enum { LONGEST_COMMAND_LINE = 4000 };

static char *join_words(char *const *words)
{
    AUTO_FREE char *line = NULL;
    size_t length;
    FILE *out = must_exist(open_memstream(&line, &length));

    for (char *const *word = words; *word; word++)
        fprintf(out, "%s%s", word == words ? "" : " ", *word);
    fclose(out);
    return must_format("%.*s", LONGEST_COMMAND_LINE, line);
}

struct host this_host(const struct options *options)
{
    struct utsname system = {0};

    uname(&system);
    return (struct host){
        .name = must_strdup(system.nodename),
        .kernel = must_strdup(host_kernel_release().text),
        .cpus = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN),
        .memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE),
        .version = must_strdup(MEMWATCH_VERSION),
        .command_line = join_words(options->words),
        .interval = options->interval,
        .max_blocks = options->limits.blocks,
        .max_stacks = options->limits.stacks,
    };
}
