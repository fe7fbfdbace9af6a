#include "user/model/split.h"

static const struct {
    const char *name;
    const char *label;
} PARTS[GROWTH_PARTS] = {
    [PART_LIVE_HEAP] = {"live_heap", "live heap"},
    [PART_FREED_HEAP] = {"freed_heap", "freed heap"},
    [PART_IDLE_POOL] = {"idle_pool", "idle pool"},
    [PART_MAPPINGS] = {"mappings", "mappings"},
    [PART_COPY_ON_WRITE] = {"copy_on_write", "copy-on-write"},
    [PART_SHARED] = {"shared", "shared"},
    [PART_UNEXPLAINED] = {"unexplained", "unexplained"},
};

const char *growth_part_name(enum growth_part part)
{
    return PARTS[part].name;
}

const char *growth_part_label(enum growth_part part)
{
    return PARTS[part].label;
}
