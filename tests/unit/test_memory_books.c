/* The books of mappings and pages, against a table of every page. */
#include "tests/unit/unit.h"

#include "bpf/page_sampling.h"
#include "user/ledger/pages.h"

#include <string.h>

enum { PAGE = 4096, PAGES = 2048, OWNERS = 5 };

static struct raw_stacks stacks;
static struct memory_books *books;
static enum page_state reported_state;

static int set_up(void **state)
{
    books = memory_books_create(1, &stacks);
    reported_state = PAGE_PRIVATE;
    return 0;
}

static int tear_down(void **state)
{
    memory_books_clear(books);
    assert_null(books->tallies.table);
    memory_books_destroy(books);
    assert_null(stacks.table);
    return 0;
}

static void enter(struct memory_record record, uint64_t owner)
{
    struct site_message message = {.key.stack_hash = owner};
    struct raw_stack *stack = raw_stacks_intern(&stacks, &message);

    memory_books_enter(books, &record, stack);
    raw_stacks_release(&stacks, stack);
}

static void fault(uint64_t page)
{
    if (page_is_sampled_finely(page))
        enter((struct memory_record){.kind = MEMORY_PAGE,
                                     .level = FINEST_PAGE_LEVEL,
                                     .address = page * PAGE},
              1);
}

static enum page_state state_of(void *context, uint64_t address)
{
    return reported_state;
}

static int64_t bytes_of(enum domain domain, uint64_t owner)
{
    int64_t bytes = 0;

    pages_settle(books, &(struct page_witness){state_of, NULL, true});
    hash_for_each (tally, books->tallies.table) {
        assert_true(tally->resident_bytes >= 0);
        if (tally->key.place.domain == domain && tally->key.stack->hash == owner)
            bytes += tally->bytes;
    }
    return bytes;
}

static void change_at_random(unsigned short *seed, unsigned char *owners)
{
    uint64_t first = (uint64_t)nrand48(seed) % (PAGES - 200);
    uint64_t count = 1 + (uint64_t)nrand48(seed) % 99;
    uint64_t owner = (uint64_t)nrand48(seed) % OWNERS;
    struct memory_record record = {
        .kind = owner ? MEMORY_MAP : MEMORY_UNMAP, .address = first * PAGE, .size = count * PAGE};

    enter(record, owner);
    memset(owners + first, (int)owner, count);
    for (uint64_t page = first; owner && page < first + count; page++)
        fault(page);
    if (!owner || nrand48(seed) % 4 != 0)
        return;
    uint64_t target = (first + PAGES / 2) % (PAGES - 200);

    enter((struct memory_record){.kind = MEMORY_REMAP,
                                 .address = target * PAGE,
                                 .size = 2 * count * PAGE,
                                 .old_address = record.address,
                                 .old_size = record.size},
          OWNERS);
    memset(owners + first, 0, count);
    memset(owners + target, (int)owner, 2 * count);
}

static void any_order_of_changes_adds_up(void **state)
{
    unsigned short seed[3] = {4, 5, 6};
    unsigned char owners[PAGES] = {0};

    for (int round = 0; round < 3000; round++) {
        int64_t truth[OWNERS] = {0};

        change_at_random(seed, owners);
        for (size_t page = 0; page < PAGES; page++)
            truth[owners[page]] += PAGE;
        for (uint64_t owner = 1; owner < OWNERS && round % 3 == 0; owner++)
            assert_int_equal(bytes_of(DOMAIN_MMAP, owner), truth[owner]);
    }
}

static void one_page_of_each_run_is_sampled_at_each_level(void **state)
{
    unsigned sampled[COARSEST_LEVEL + 1] = {0};

    for (uint64_t page = 7ULL << COARSEST_LEVEL; page < 8ULL << COARSEST_LEVEL; page++) {
        bool is_sampled = page_is_sampled_finely(page);

        for (unsigned level = FINEST_PAGE_LEVEL; is_sampled && level <= COARSEST_LEVEL; level++) {
            sampled[level]++;
            is_sampled = page_survives(page, level);
        }
    }
    for (unsigned level = FINEST_PAGE_LEVEL; level <= COARSEST_LEVEL; level++)
        assert_int_equal(sampled[level], 1U << (COARSEST_LEVEL - level));
}

static void a_stride_does_not_fool_the_sampling(void **state)
{
    for (uint64_t page = 0; page < 64 * 40000ULL; page += 64)
        fault(page);
    assert_near(bytes_of(DOMAIN_PAGES, 1), 40000.0 * PAGE, 0.1 * 40000 * PAGE);
}

static void thinning_bounds_the_pages_and_keeps_their_total(void **state)
{
    const uint64_t pages = 1 << 21;

    for (uint64_t page = 0; page < pages; page++)
        fault(page);
    assert_int_equal(bytes_of(DOMAIN_PAGES, 1), pages * PAGE);
    assert_in_range(books->page_count, 1, MOST_SAMPLED_PAGES);
}

static void a_huge_page_counts_once_and_whole(void **state)
{
    reported_state = PAGE_HUGE;
    for (uint64_t page = 512; page < 1024; page++)
        fault(page);
    enter((struct memory_record){.kind = MEMORY_MAYBE_HUGE_PAGE, .address = 600ULL * PAGE}, 1);
    assert_int_equal(bytes_of(DOMAIN_PAGES, 1), 512 * PAGE);

    reported_state = PAGE_PRIVATE;
    enter((struct memory_record){.kind = MEMORY_MAYBE_HUGE_PAGE, .address = 2000ULL * PAGE}, 1);
    assert_int_equal(bytes_of(DOMAIN_PAGES, 1), 512 * PAGE);
}

static void a_huge_page_is_awaited_while_its_fault_lasts(void **state)
{
    reported_state = PAGE_UNKNOWN;
    enter((struct memory_record){.kind = MEMORY_MAYBE_HUGE_PAGE, .address = 600ULL * PAGE}, 1);
    assert_int_equal(bytes_of(DOMAIN_PAGES, 1), 0);
    reported_state = PAGE_HUGE;
    assert_int_equal(bytes_of(DOMAIN_PAGES, 1), 512 * PAGE);

    reported_state = PAGE_UNKNOWN;
    enter((struct memory_record){.kind = MEMORY_MAYBE_HUGE_PAGE, .address = 2000ULL * PAGE}, 1);
    for (int look = 0; look < 10; look++)
        assert_int_equal(bytes_of(DOMAIN_PAGES, 1), 512 * PAGE);
    assert_true(TAILQ_EMPTY(&books->unsettled));
}

static void a_pacer_settles_at_its_rate(void **state)
{
    __u64 pacer = 0;
    unsigned samples = 0;

    /* 30,000 chances a second, for 100 seconds after a start of 10. */
    for (__u64 chance = 0; chance < 110 * 30000ULL; chance++) {
        __u64 now = chance * 1000000000 / 30000;

        if (chance % (1U << pacer_level(pacer, now)) != 0)
            continue;
        pacer = pacer_after_sample(pacer, now, PAGE_SAMPLES_PER_SECOND);
        samples += now > 10000000000ULL;
    }
    assert_near(samples, 100 * PAGE_SAMPLES_PER_SECOND, PAGE_SAMPLES_PER_SECOND);
}

#define BOOKS_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

RUN_TESTS(BOOKS_TEST(any_order_of_changes_adds_up),
          TEST(one_page_of_each_run_is_sampled_at_each_level),
          BOOKS_TEST(a_stride_does_not_fool_the_sampling),
          BOOKS_TEST(thinning_bounds_the_pages_and_keeps_their_total),
          BOOKS_TEST(a_huge_page_counts_once_and_whole),
          BOOKS_TEST(a_huge_page_is_awaited_while_its_fault_lasts),
          TEST(a_pacer_settles_at_its_rate))
