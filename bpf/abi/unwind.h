/* The tables that user space builds for the unwinder, and the stacks that come back. */
#pragma once

#include <linux/types.h>

#define MAX_STACK_DEPTH 256

/* How to find the canonical frame address: the caller's stack pointer. */
enum cfa_rule {
    CFA_NO_RULE,
    CFA_UNSUPPORTED,
    CFA_OUTERMOST,    /* there is no caller */
    CFA_SP_PLUS,      /* sp + cfa_offset */
    CFA_FP_PLUS,      /* fp + cfa_offset */
    CFA_AT_FP_PLUS,   /* stored at fp + cfa_offset, in functions that realign the stack */
    CFA_SIGNAL_FRAME, /* the registers are in the kernel's signal context */
};

/* How to find the caller's frame pointer. */
enum fp_rule {
    FP_UNCHANGED,
    FP_AT_CFA_PLUS,
    FP_AT_FP_PLUS,
    FP_LOST,
};

struct unwind_rule {
    __s32 cfa_offset;
    __s16 fp_offset;
    __u8 cfa;
    __u8 fp;
};

/* Holds from its ELF address up to the next row's. */
struct unwind_row {
    __u32 address;
    struct unwind_rule rule;
};

/* With the kernel's own header, a page just fits a 4 KiB slab object. */
#define ROWS_PER_PAGE 866
#define RULES_PER_PAGE 64
#define ROW_RULE_BITS 6
#define MAX_UNWIND_PAGES 65536
#define MAX_MODULES 16384

/* Neighbouring rows repeat a few rules, so each page lists its own once. */
struct unwind_page {
    __u32 address; /* of the first row */
    __u32 row_count;
    __u32 rows[ROWS_PER_PAGE]; /* the distance from `address`, above the index of a rule */
    struct unwind_rule rules[RULES_PER_PAGE];
};

/* One entry of a list that is stored in a hash map: a module's pages, or a layout's regions. */
struct list_key {
    __u32 list;
    __u32 index;
};

#define MAX_REGIONS 262144

/* An executable mapping of a file. */
struct code_region {
    __u64 start;
    __u64 end;
    __u64 bias; /* run-time address less ELF address */
    __u32 module;
    __u32 unused;
};

/* An address space's regions, sorted. They never change: a new picture gets a new id. */
struct layout_ref {
    __u32 id;
    __u32 region_count;
    __u32 code_epoch;  /* the worker's, when the picture was taken */
    __u32 has_runtime; /* Python or a JVM */
};

enum stack_ending {
    ENDING_COMPLETE,
    ENDING_TOO_DEEP,
    ENDING_UNKNOWN_CODE,
    ENDING_TABLE_MISSING,
    ENDING_NO_RULE,
    ENDING_UNSUPPORTED_RULE,
    ENDING_UNREADABLE,
    ENDING_RUNTIME_LOST,
    ENDING_NOT_RECORDED,
    ENDING_NOT_YET, /* the walk goes on; never stored */
};

/*
 * A frame is a module and an ELF address inside the call instruction, so one
 * call path has the same frames in every worker, wherever its code is loaded.
 * Code outside any known file is given by its run-time address.
 */
#define FRAME_ADDRESS_BITS 32
#define FRAME_OUTSIDE_MODULES (1ULL << 63)
#define MAX_MODULE_ID 0x7fffffffU

_Static_assert(sizeof(struct unwind_rule) == sizeof(__u64), "rules are cached as one word");
_Static_assert(RULES_PER_PAGE == 1 << ROW_RULE_BITS, "a row can name each rule, and no more");
_Static_assert(sizeof(struct unwind_page) == 3984, "a larger page would take 8 KiB");
