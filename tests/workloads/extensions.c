/* Each allocator's own functions. jemalloc is linked in statically, under the prefix acme_. */
#include "tests/workloads/workload.h"

#include <gperftools/tcmalloc.h>
#include <mimalloc.h>

/* gperftools declares these only for C++. */
void *tc_new(size_t size);
void tc_delete(void *block);

void *acme_malloc(size_t size);
void *acme_mallocx(size_t size, int flags);
void *acme_rallocx(void *block, size_t size, int flags);
size_t acme_xallocx(void *block, size_t size, size_t extra, int flags);
void acme_free(void *block);
void acme_dallocx(void *block, int flags);
void acme_sdallocx(void *block, size_t size, int flags);

static FRAME void use_jemalloc(char **arguments)
{
    keep(acme_malloc(1));
    keep(acme_mallocx(20, 0));
    keep(acme_rallocx(acme_mallocx(8, 0), 300, 0));
    require(acme_xallocx(acme_mallocx(3990, 0), 4000, 0, 0) >= 4000);
    require(acme_xallocx(acme_mallocx(5, 0), 900000, 0, 0) < 900000);
    acme_free(acme_malloc(70000));
    acme_dallocx(acme_mallocx(70000, 0), 0);
    acme_sdallocx(acme_mallocx(70000, 0), 70000, 0);
}

static FRAME void use_tcmalloc(char **arguments)
{
    keep(tc_malloc(1));
    keep(tc_calloc(2, 10));
    keep(tc_new(300));
    keep(tc_realloc(tc_memalign(64, 8), 4000));
    tc_free_sized(tc_malloc(70000), 70000);
    tc_delete(tc_new(70000));
}

static FRAME void use_mimalloc(char **arguments)
{
    keep(mi_zalloc(1));
    keep(mi_malloc_aligned(20, 4096));
    keep(mi_new_n(3, 100));
    keep(mi_recalloc(mi_mallocn(2, 4), 4, 1000));
    mi_free_size(mi_malloc(70000), 70000);
    mi_free_aligned(mi_new_aligned(70000, 64), 64);
}

int main(int argc, char **argv)
{
    static const struct scenario SCENARIOS[] = {
        {"jemalloc", use_jemalloc}, {"tcmalloc", use_tcmalloc}, {"mimalloc", use_mimalloc}, {0}};

    return play_scenario(SCENARIOS, argv);
}
