/* The books of CUDA memory and pools, fed with made-up records. */
#include "tests/unit/unit.h"

#include "user/ledger/call_ledger.h"
#include "user/ledger/pool_summary.h"

enum { SPACE = 1, CUDA_OUT_OF_MEMORY = 2 };

#define TORCH_REPORT "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"
#define TORCH_GPU(index) (1 | (index) << 8)

static pool_spec_list specs;
static struct registry registry;
static struct call_ledger ledger;
static double now;

static int set_up(void **state)
{
    struct error error;

    assert_true(pool_specs_add(&specs, "name=p,alloc=get,size=arg1,free=put,ptr=arg1", &error));
    registry_init(&registry, &specs);
    call_ledger_init(&ledger, &registry);
    now = 1;
    return 0;
}

static int tear_down(void **state)
{
    while (ledger.books)
        call_ledger_drop(&ledger, ledger.books);
    assert_int_equal(ledger.room, MOST_BOOKED_BLOCKS);
    event_log_free(&ledger.log);
    assert_null(ledger.stacks.table);
    call_ledger_free(&ledger);
    registry_free(&registry);
    pool_specs_free(&specs);
    return 0;
}

static void enter(uint16_t recipe, struct call_record record)
{
    static const struct site_message STACK = {.key.stack_hash = 7};

    record.recipe = recipe;
    record.space = SPACE;
    record.time_ns = (uint64_t)(now * 1e9);
    call_ledger_enter(&ledger, &record, &STACK);
}

static uint16_t recipe_of(const char *symbol)
{
    uint16_t number = 1;

    while (strcmp(registry.calls.items[number].row->symbol, symbol) != 0)
        number++;
    return number;
}

#define CALL(symbol, ...) enter(recipe_of(symbol), (struct call_record){__VA_ARGS__})
#define AT(address, size) .fields[FIELD_ADDRESS] = (address), .fields[FIELD_SIZE] = (size)
#define FRESH(address, size) \
    .buffer_address = (address), .buffer_size = (size), .flags = RECORD_BUFFER_IS_FRESH

static struct pool_reading only_pool(void)
{
    pool_reading_list readings = {0};

    pool_summary_add_all(call_ledger_books(&ledger, SPACE), now, &readings);
    assert_int_equal(readings.count, 1);
    struct pool_reading reading = readings.count ? readings.items[0] : (struct pool_reading){0};
    vec_free(&readings);
    return reading;
}

static int64_t bytes_in(enum domain domain, int device)
{
    int64_t bytes = 0;

    hash_for_each (tally, call_ledger_books(&ledger, SPACE)->tallies.table)
        bytes += tally->key.place.domain == domain && tally->key.place.device == device
                     ? tally->bytes
                     : 0;
    return bytes;
}

static void idle_buffers_age_and_a_cap_keeps_the_latest(void **state)
{
    for (uint64_t i = 1; i <= 20; i++) {
        CALL("get", AT(i << 20, i * 1000), FRESH(i << 20, i * 1000));
        CALL("put", AT(i << 20, 0));
        now += 10;
    }
    struct pool_reading pool = only_pool();

    assert_int_equal(pool.held_bytes, 210000);
    assert_int_equal(pool.idle_by_age[1].bytes, 20000); /* idle for exactly 10 s */
    assert_int_equal(pool.idle_by_age[2].count, 5);     /* 20 to 60 s */
    assert_int_equal(pool.idle_by_size[10].count, 1);   /* up to 1,024 bytes */
    assert_int_equal(pool.freed_by_cap[0], 210000);
    assert_int_equal(pool.freed_by_cap[1], 136000); /* all but the last 4 */
    assert_int_equal(pool.freed_by_cap[2], 10000);  /* all but the last 16 */
    assert_int_equal(pool.freed_by_cap[3], 0);
}

static void an_older_buffer_is_as_large_as_its_largest_block(void **state)
{
    CALL("get", AT(0x1000, 100));
    CALL("put", AT(0x1000, 0));
    CALL("get", AT(0x1000, 120));
    CALL("put", AT(0x1000, 0));
    struct pool_reading pool = only_pool();

    assert_true(pool.is_since_attach);
    assert_int_equal(pool.misses, 0);
    assert_int_equal(pool.doubtful_requests, 1);
    assert_int_equal(pool.estimated_bytes, 120);
    assert_int_equal(pool.idle_buffers.count, 1);
    assert_int_equal(pool.held_bytes, 120);
    enter(RECIPE_HEAP_RELEASE, (struct call_record){AT(0x1000, 0)});
    assert_int_equal(only_pool().held_bytes, 0);
}

static void freeing_an_arena_ends_the_blocks_in_it(void **state)
{
    CALL("get", AT(0x1010, 100), FRESH(0x1000, 4096));
    CALL("get", AT(0x1100, 200));
    assert_int_equal(only_pool().held_bytes, 4096);
    enter(RECIPE_HEAP_RELEASE, (struct call_record){AT(0x1000, 4096)});

    assert_int_equal(only_pool().in_use.count, 0);
    assert_int_equal(bytes_in(DOMAIN_POOL, DEVICE_UNKNOWN), 0);
}

static void a_reporting_pool_is_whole_after_a_late_attach(void **state)
{
    CALL("cudaMalloc", AT(0x100000, 2000));
    CALL(TORCH_REPORT, AT(0x100000, 512), .fields[FIELD_DEVICE] = TORCH_GPU(3),
         .fields[FIELD_TOTAL_IN_USE] = 7512, .fields[FIELD_TOTAL_HELD] = 12000);
    assert_int_equal(bytes_in(DOMAIN_CUDA_DEVICE, 3), 2000);
    assert_int_equal(only_pool().in_use.bytes, 7512);

    CALL(TORCH_REPORT, AT(0x100000, -512), .fields[FIELD_DEVICE] = TORCH_GPU(3),
         .fields[FIELD_TOTAL_IN_USE] = 7000, .fields[FIELD_TOTAL_HELD] = 12000);
    CALL("cudaFree", AT(0x100000, 0)); /* as empty_cache() does, without a report */
    assert_int_equal(only_pool().held_bytes, 10000);
    assert_int_equal(only_pool().estimated_bytes, 0);

    CALL("cudaFree", AT(0x900000, 0)); /* a segment from before the attach */
    assert_int_equal(only_pool().estimated_bytes, 10000);
    CALL(TORCH_REPORT, AT(0x800000, 512), .fields[FIELD_DEVICE] = TORCH_GPU(3),
         .fields[FIELD_TOTAL_IN_USE] = 7512, .fields[FIELD_TOTAL_HELD] = 8000);
    assert_int_equal(only_pool().estimated_bytes, 0);
    assert_int_equal(ledger.log.events.items[0].event.bytes, 12000 - 8000);
}

static void an_empty_block_does_not_take_its_neighbour_along(void **state)
{
    CALL("get", AT(0x1000, 0), FRESH(0x1000, 4096));
    CALL("get", AT(0x1000, 500));
    CALL("put", AT(0x1000, 0));
    assert_int_equal(only_pool().in_use.bytes, 500);
    CALL("put", AT(0x1000, 0));
    assert_int_equal(only_pool().in_use.count, 0);
}

static void an_arenas_old_blocks_are_not_offered_for_release(void **state)
{
    CALL("_ZN11onnxruntime8BFCArena5AllocEm", AT(0x1000, 100));
    CALL("_ZN11onnxruntime8BFCArena4FreeEPv", AT(0x1000, 0));

    assert_int_equal(only_pool().held_bytes, 100);
    assert_int_equal(only_pool().idle_buffers.count, 0);
}

static void a_retry_loop_is_one_event_and_outlasts_flushes(void **state)
{
    for (int i = 0; i < 1000; i++)
        CALL("cudaMalloc", AT(0, 4096), .result = CUDA_OUT_OF_MEMORY);
    for (int i = 0; i < 2 * MOST_EVENTS; i++) {
        now += 5;
        CALL("get", AT(0x1000, 10), FRESH(0x1000, 10));
        enter(RECIPE_HEAP_RELEASE, (struct call_record){AT(0x1000, 10)});
    }
    assert_int_equal(ledger.log.events.count, MOST_EVENTS);
    assert_int_equal(ledger.log.dropped, MOST_EVENTS + 1);
    assert_int_equal(ledger.log.events.items[0].event.count, 1000);
    assert_int_equal(ledger.log.events.items[0].event.bytes, 4096);
}

static void past_the_limit_blocks_are_counted_as_lost(void **state)
{
    size_t withheld = ledger.room - 3;

    ledger.room -= withheld;
    for (uint64_t i = 1; i <= 5; i++)
        CALL("cudaMalloc", AT(i << 20, 1000));
    ledger.room += withheld;

    const blind_spot_list *spots = &call_ledger_books(&ledger, SPACE)->blind_spots;
    assert_int_equal(bytes_in(DOMAIN_CUDA_DEVICE, DEVICE_UNKNOWN), 3000);
    assert_int_equal(spots->items[0].kind, BLIND_CALLS_LOST);
    assert_int_equal(spots->items[0].count, 2);
}

static uint64_t next_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return *seed >> 33;
}

/* A target can pass anything. The sanitizers and tear_down() check that the books stay in order. */
static void nonsense_leaves_the_books_in_order(void **state)
{
    static const uint64_t VALUES[] = {0,   1,   2,      0x101,  100,        4096,
                                      150, 200, 0x1000, 0x1040, 1ULL << 63, UINT64_MAX};
    uint64_t seed = 1;

    for (int i = 0; i < 300000; i++) {
        struct call_record record = {.thread = next_random(&seed) % 3,
                                     .flags = next_random(&seed) % 16};

        for (size_t field = 0; field < RECORD_FIELDS; field++)
            record.fields[field] = VALUES[next_random(&seed) % ARRAY_SIZE(VALUES)];
        record.buffer_address = next_random(&seed) % 8 ? 0 : record.fields[FIELD_ADDRESS];
        record.buffer_size = next_random(&seed) % 5000;
        enter(next_random(&seed) % registry.calls.count, record);
    }
    hash_for_each (tally, call_ledger_books(&ledger, SPACE)->tallies.table)
        assert_true(tally->count > 0 && tally->bytes >= 0);
}

#define WITH_LEDGER(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

RUN_TESTS(WITH_LEDGER(idle_buffers_age_and_a_cap_keeps_the_latest),
          WITH_LEDGER(an_older_buffer_is_as_large_as_its_largest_block),
          WITH_LEDGER(freeing_an_arena_ends_the_blocks_in_it),
          WITH_LEDGER(a_reporting_pool_is_whole_after_a_late_attach),
          WITH_LEDGER(a_retry_loop_is_one_event_and_outlasts_flushes),
          WITH_LEDGER(past_the_limit_blocks_are_counted_as_lost),
          WITH_LEDGER(an_empty_block_does_not_take_its_neighbour_along),
          WITH_LEDGER(an_arenas_old_blocks_are_not_offered_for_release),
          WITH_LEDGER(nonsense_leaves_the_books_in_order))
