/* The decisions of the tracer that need no kernel. */
#include "tests/unit/unit.h"

#include "bpf/sampling.h"
#include "user/proc/maps.h"
#include "user/trace/kernel.h"
#include "user/trace/spaces.h"

enum { CAPACITY = 3200 };

static void sampling_starts_at_the_limit_and_spares_large_blocks(void **state)
{
    assert_int_equal(sampling_weight(1, 2399, CAPACITY), 1);
    assert_int_equal(sampling_weight(32, 2400, CAPACITY), 32);
    assert_int_equal(sampling_weight(32, 2500, CAPACITY), 128);
    assert_int_equal(sampling_weight(0, 2400, CAPACITY), 64);
    assert_int_equal(sampling_weight(2000, 2400, CAPACITY), 1);
    assert_int_equal(sampling_weight(32, 3100, CAPACITY), 0);
    for (__u64 count = 0; count < CAPACITY; count++)
        assert_int_equal(sampling_weight(LARGE_BLOCK_BYTES, count, CAPACITY), 1);
    assert_int_equal(sampling_weight(LARGE_BLOCK_BYTES, CAPACITY, CAPACITY), 0);
}

static void a_space_beyond_the_horizon_is_not_gone(void **state)
{
    struct live_spaces live = {.horizon = 9};

    assert_true(space_is_gone(&live, 7));
    vec_push(&live.spaces, 7);
    vec_push(&live.spaces, 2);
    live_spaces_sort(&live);
    assert_false(space_is_gone(&live, 2));
    assert_false(space_is_gone(&live, 7));
    assert_true(space_is_gone(&live, 9));
    assert_false(space_is_gone(&live, 10));
    vec_free(&live.spaces);
}

static void kernels_that_crash_seccomp_targets_are_known(void **state)
{
    static const char *const FAULTY[] = {"6.11", "6.11.0-9-generic", "6.12.13", "6.13.2-arch1"};
    static const char *const SOUND[] = {"6.1.0-59-amd64", "6.10.14", "6.12.14", "6.12.300+deb12",
                                        "6.13.3",         "7.0",     ""};

    for (size_t i = 0; i < ARRAY_SIZE(FAULTY); i++)
        assert_true(kernel_release_breaks_seccomp(FAULTY[i]));
    for (size_t i = 0; i < ARRAY_SIZE(SOUND); i++)
        assert_false(kernel_release_breaks_seccomp(SOUND[i]));
}

static void only_executable_file_mappings_are_code(void **state)
{
    struct code_mapping mapping;

    assert_true(
        maps_parse_line("7f10-7f20 r-xp 0002a000 fe:00 42    /a b/c.so (deleted)\n", &mapping));
    assert_int_equal(mapping.start, 0x7f10);
    assert_int_equal(mapping.end, 0x7f20);
    assert_int_equal(mapping.file_offset, 0x2a000);
    assert_new_string(mapping.path, "/a b/c.so");
    assert_false(maps_parse_line("7f10-7f20 r--p 00000000 fe:00 42    /lib/c.so\n", &mapping));
    assert_false(maps_parse_line("7f10-7f20 r-xp 00000000 00:00 0     [vdso]\n", &mapping));
    assert_false(maps_parse_line("7f10-7f20 rwxp 00000000 00:00 0     [anon:a /b]\n", &mapping));
    assert_false(maps_parse_line("7f10-/", &mapping));
}

RUN_TESTS(TEST(sampling_starts_at_the_limit_and_spares_large_blocks),
          TEST(a_space_beyond_the_horizon_is_not_gone),
          TEST(kernels_that_crash_seccomp_targets_are_known),
          TEST(only_executable_file_mappings_are_code))
