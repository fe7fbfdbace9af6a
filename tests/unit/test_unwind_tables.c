/* From call frame instructions to the pages that BPF searches. */
#include "tests/unit/unit.h"

#include "tests/unit/libdw_rule_x86_64.h"
#include "user/elf/elf_file.h"
#include "user/elf/unwind_page.h"
#include "user/elf/unwind_rows.h"

#include <fcntl.h>

#define LIBRARIES "/usr/lib/x86_64-linux-gnu/"

static unwind_row_list rows_of(Elf *elf)
{
    const atomic_bool cancelled = false;
    unwind_row_list rows = {0};
    struct error error;

    assert_true(unwind_rows_build(elf, &cancelled, &rows, &error));
    return rows;
}

/* Each of libdw's rows in [start, end) must have `rule`; where it has none, neither may we. */
static void compare_with_libdw(Dwarf_CFI *cfi, uint64_t start, uint64_t end,
                               struct unwind_rule rule)
{
    for (Dwarf_Addr address = start; address < end;) {
        AUTO_FREE Dwarf_Frame *frame = NULL;
        struct unwind_rule theirs = {.cfa = CFA_NO_RULE};
        Dwarf_Addr next = end;
        bool is_signal_frame;

        if (dwarf_cfi_addrframe(cfi, address, &frame) == 0 &&
            dwarf_frame_info(frame, NULL, &next, &is_signal_frame) >= 0)
            theirs = rule_by_libdw(frame, is_signal_frame);
        if (memcmp(&rule, &theirs, sizeof(rule)) != 0)
            fail_msg("the rules differ at %#lx", address);
        address = next > address ? next : end;
    }
}

static void rules_are_those_that_libdw_finds(void **state)
{
    static const char *const PATHS[] = {LIBRARIES "libc.so.6", LIBRARIES "libm.so.6",
                                        LIBRARIES "libstdc++.so.6", LIBRARIES "libjemalloc.so.2",
                                        LIBRARIES "ld-linux-x86-64.so.2"};

    for (size_t i = 0; i < ARRAY_SIZE(PATHS); i++) {
        struct error error;
        AUTO_CLOSE int fd = open(PATHS[i], O_RDONLY | O_CLOEXEC);
        AUTO_ELF Elf *elf = elf_file_open(fd, &error);
        Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);
        unwind_row_list rows = rows_of(elf);

        assert_true(rows.count > 1000);
        for (const struct unwind_row *row = rows.items; row < vec_last(&rows); row++)
            compare_with_libdw(cfi, row->address, row[1].address, row->rule);
        dwarf_cfi_end(cfi);
        vec_free(&rows);
    }
}

static bool runs_to_its_end(const uint8_t *program, size_t size)
{
    static const uint8_t USUAL[] = {DW_CFA_def_cfa, DWARF_RSP, 8, DW_CFA_offset | 16, 1};
    struct frame_preamble preamble = {1, (uint64_t)-8, .instructions = {USUAL, USUAL + 5}};
    struct cfi_machine machine;
    uint64_t length = 0;

    assert_true(cfi_start(&machine, &preamble, (struct byte_cursor){program, program + size}));
    while (length != UINT64_MAX) {
        if (!cfi_next_row(&machine, &length))
            return false;
    }
    return true;
}

#define RUNS(...) runs_to_its_end((uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static void damaged_instructions_are_refused(void **state)
{
    uint8_t hoarder[CFI_MOST_REMEMBERED + 1];

    memset(hoarder, DW_CFA_remember_state, sizeof(hoarder));
    assert_true(runs_to_its_end(hoarder, CFI_MOST_REMEMBERED));
    assert_false(runs_to_its_end(hoarder, sizeof(hoarder)));
    assert_false(RUNS(DW_CFA_restore_state));
    assert_false(RUNS(DW_CFA_advance_loc4, 1, 0));
    assert_false(RUNS(DW_CFA_def_cfa_offset, 0x80));
    assert_false(RUNS(DW_CFA_def_cfa_expression, 2, DW_OP_deref));
    assert_false(RUNS(DW_CFA_def_cfa_expression, 1, DW_OP_deref, DW_CFA_def_cfa_offset, 8));
    assert_false(RUNS(DW_CFA_high_user, 0));
}

/* Returns how many pages it took. */
static size_t pack_and_compare(const struct unwind_row *rows, size_t count)
{
    size_t pages = 0;

    for (const struct unwind_row *row = rows; row < rows + count; pages++) {
        struct unwind_page page;
        size_t taken = unwind_page_fill(&page, row, (size_t)(rows + count - row));

        assert_in_range(taken, 1, ROWS_PER_PAGE);
        for (size_t i = 0; i < taken; i++, row++) {
            assert_int_equal(page.address + (page.rows[i] >> ROW_RULE_BITS), row->address);
            assert_memory_equal(&page.rules[page.rows[i] % RULES_PER_PAGE], &row->rule,
                                sizeof(row->rule));
        }
    }
    return pages;
}

static size_t pages_for(uint32_t count, uint32_t spacing, uint32_t rule_count)
{
    AUTO_FREE struct unwind_row *rows = must_calloc(count, sizeof(*rows));

    for (uint32_t i = 0; i < count; i++)
        rows[i] = (struct unwind_row){i * spacing, {.cfa_offset = (int32_t)(i % rule_count)}};
    return pack_and_compare(rows, count);
}

static void a_page_ends_when_its_rows_rules_or_reach_do(void **state)
{
    assert_int_equal(pages_for(ROWS_PER_PAGE, 4, RULES_PER_PAGE), 1);
    assert_int_equal(pages_for(ROWS_PER_PAGE + 1, 4, 2), 2);
    assert_int_equal(pages_for(RULES_PER_PAGE + 1, 4, RULES_PER_PAGE + 1), 2);
    assert_int_equal(pages_for(2, UINT32_MAX >> ROW_RULE_BITS, 2), 1);
    assert_int_equal(pages_for(3, (UINT32_MAX >> ROW_RULE_BITS) + 1, 2), 3);
}

RUN_TESTS(TEST(rules_are_those_that_libdw_finds), TEST(damaged_instructions_are_refused),
          TEST(a_page_ends_when_its_rows_rules_or_reach_do))
