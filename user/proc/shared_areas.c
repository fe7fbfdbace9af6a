#include "user/proc/shared_areas.h"

#include "user/proc/maps.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/ioctl.h>

/* The kernel's struct procmap_query, of Linux 6.11. */
struct area_query {
    uint64_t size;
    uint64_t flags;
    uint64_t address;
    uint64_t start;
    uint64_t end;
    uint64_t unused[5];
    uint32_t path_size;
    uint32_t build_id_size;
    uint64_t path;
    uint64_t build_id;
};

#define QUERY_AREA _IOWR('f', 17, struct area_query)

enum { ONLY_SHARED = 0x08, AT_OR_AFTER = 0x10 };

struct visit {
    shared_area_visitor *visitor;
    void *context;
};

/* False unless it got to the end. */
static bool visit_by_queries(int maps, struct visit visit)
{
    char path[PATH_MAX];

    for (uint64_t address = 0;;) {
        struct area_query query = {sizeof(query), ONLY_SHARED | AT_OR_AFTER, address,
                                   .path_size = sizeof(path), .path = (uintptr_t)path};

        path[0] = '\0';
        if (ioctl(maps, QUERY_AREA, &query) != 0)
            return errno == ENOENT;
        visit.visitor(query.start, query.end, path, visit.context);
        address = query.end;
    }
}

static void visit_if_shared(const struct area *area, void *context)
{
    const struct visit *visit = context;

    if (area->is_shared)
        visit->visitor(area->start, area->end, area->path, visit->context);
}

bool shared_areas_visit(pid_t thread, shared_area_visitor *visit, void *context)
{
    struct visit both = {visit, context};
    char path[32];

    snprintf(path, sizeof(path), "/proc/%d/maps", thread);
    AUTO_CLOSE int maps = open(path, O_RDONLY | O_CLOEXEC);
    return maps >= 0 &&
           (visit_by_queries(maps, both) || maps_visit(thread, visit_if_shared, &both));
}
