#include "user/trace/memory_recorder.h"

#include "user/catalog/mapping_callers.h"
#include "user/ledger/pages.h"
#include "user/proc/pagemap.h"
#include "user/proc/process.h"
#include "user/trace/naming.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/param.h>

/* More than the ring holds, so a look reads all that was there and still ends. */
enum { MOST_RECORDS_IN_LOOK = 400000 };

struct memory_recorder {
    struct modules *modules;
    struct ring_buffer *records;
    size_t records_read;
    struct raw_stacks stacks;
    struct memory_books *books;
};

static struct memory_books *books_of(struct memory_recorder *recorder, uint32_t space)
{
    struct memory_books *books = hash_find(recorder->books, space);

    if (!books) {
        books = memory_books_create(space, &recorder->stacks);
        hash_add(recorder->books, space, books);
    }
    return books;
}

/* While the heap is not traced, only its stack tells whose a mapping is. */
static void settle_owner(struct memory_recorder *recorder, struct memory_record *record,
                         struct raw_stack *raw)
{
    const struct stack *stack = naming_name_stack(recorder->modules, raw);

    if (!(record->flags & MEMORY_IS_SHARED) && mapping_is_allocators(stack))
        record->flags |= MEMORY_IS_ALLOCATORS;
    else if (record->kind == MEMORY_MAP && mapping_is_loaders(stack))
        record->kind = MEMORY_UNMAP;
}

static int on_record(void *context, void *data, size_t size)
{
    struct memory_recorder *recorder = context;
    if (size < sizeof(struct memory_record))
        return 0;
    const struct memory_record *sent = data;
    struct memory_record record = *sent;
    struct raw_stack *stack = record.flags & MEMORY_HAS_STACK
                                  ? raw_stacks_intern(&recorder->stacks, (const void *)(sent + 1))
                                  : NULL;

    if (stack && (record.kind == MEMORY_MAP || record.kind == MEMORY_REMAP))
        settle_owner(recorder, &record, stack);
    memory_books_enter(books_of(recorder, record.space), &record, stack);
    raw_stacks_release(&recorder->stacks, stack);
    return ++recorder->records_read < MOST_RECORDS_IN_LOOK ? 0 : -EAGAIN;
}

struct memory_recorder *memory_recorder_create(const struct kernel *kernel, struct modules *modules,
                                               struct error *error)
{
    struct memory_recorder *recorder = must_calloc(1, sizeof(*recorder));

    recorder->modules = modules;
    recorder->records = ring_buffer__new(kernel->maps.memory_records, on_record, recorder, NULL);
    if (recorder->records)
        return recorder;
    error_set_exhausted(error, "record mappings and pages", errno);
    free(recorder);
    return NULL;
}

void memory_recorder_destroy(struct memory_recorder *recorder)
{
    if (!recorder)
        return;
    ring_buffer__free(recorder->records);
    hash_destroy(recorder->books, memory_books_destroy);
    raw_stacks_free(&recorder->stacks);
    free(recorder);
}

static enum page_state state_of(void *context, uint64_t address)
{
    int pagemap = *(const int *)context;
    uint64_t entry;

    pagemap_read(pagemap, address, &entry, 1);
    if (!(entry & PAGEMAP_PRESENT))
        return PAGE_UNKNOWN;
    if (entry & PAGEMAP_FILE_OR_SHARED)
        return PAGE_OF_FILE;
    return pagemap_is_huge(pagemap, address) ? PAGE_HUGE : PAGE_PRIVATE;
}

static void settle_pages(struct memory_books *books, const struct worker_facts *facts)
{
    if (TAILQ_EMPTY(&books->unsettled))
        return;
    bool is_running = facts->exit.reason == STILL_RUNNING;
    AUTO_CLOSE int pagemap = is_running ? pagemap_open(process_find_live_thread(facts->pid)) : -1;
    bool shares_pages = facts->footprint.inherited > 0 || (facts->is_fork && facts->rss_bytes == 0);

    pages_settle(books, &(struct page_witness){state_of, &pagemap, shares_pages});
}

static void read_books(struct memory_recorder *recorder, struct memory_books *books,
                       struct worker_reading *worker)
{
    /* A lost munmap would leave its mapping looking leaked. */
    if (books->records_lost != worker->facts.memory_records_lost)
        memory_books_clear(books);
    books->records_lost = worker->facts.memory_records_lost;
    settle_pages(books, &worker->facts);
    blind_spots_add(&worker->facts.blind_spots, BLIND_MAPPINGS_LOST, books->mappings_lost, NULL);

    hash_for_each (tally, books->tallies.table) {
        bool is_of_pages = domain_is_pages(tally->key.place.domain);
        struct site_reading site = {
            .stack = stack_retain(naming_name_stack(recorder->modules, tally->key.stack)),
            .place = tally->key.place,
            .estimated = is_of_pages || tally->is_sampled,
            .live_bytes = tally->bytes,
            .live_count = is_of_pages ? tally->bytes >> PAGE_BITS : tally->count,
            .resident_bytes = MIN(tally->resident_bytes, tally->bytes),
        };
        vec_push(&worker->sites, site);
    }
}

void memory_recorder_report(struct memory_recorder *recorder, const struct live_spaces *live,
                            struct observation *observation)
{
    recorder->records_read = 0;
    ring_buffer__consume(recorder->records);
    vec_for_each (worker, &observation->workers) {
        struct memory_books *books = hash_find(recorder->books, worker->facts.space);
        if (books)
            read_books(recorder, books, worker);
    }
    hash_for_each (books, recorder->books) {
        if (space_is_gone(live, books->space)) {
            hash_remove(recorder->books, books);
            memory_books_destroy(books);
        }
    }
}
