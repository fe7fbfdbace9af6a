/* Python and the JVM: where their structures lie, and the descriptions of code that come back. */
#pragma once

#include "bpf/abi/unwind.h"

#include <linux/types.h>

/* How a line table is encoded, which also tells the language. */
enum code_format {
    CODE_PYTHON_3_8,
    CODE_PYTHON_3_10,
    CODE_PYTHON_3_11,
    CODE_HOTSPOT_11,
    CODE_HOTSPOT_21,
    CODE_FORMATS,
};

/* How to tell which native frame is running which Python frames. */
enum python_weave {
    WEAVE_BY_ADDRESS, /* each call of the evaluation loop runs one */
    WEAVE_BY_CFRAME,  /* each call keeps a link of a second chain on the native stack */
    WEAVE_BY_SHIM,    /* each call keeps an empty Python frame on the native stack */
};

struct address_span {
    __u64 start;
    __u64 size;
};

/* Addresses, then offsets that are named for their structure and field. */
struct python_layout {
    __u64 interpreters; /* the head of their list; 0 if the process has no Python */
    __u64 code_type;
    struct address_span text;
    struct address_span loop;
    struct address_span cold_loop; /* the part that the compiler has moved out of the way */
    __u16 interpreter_next, interpreter_threads;
    __u16 thread_next, thread_id, thread_frame;
    __u16 frame_size, frame_previous, frame_code, frame_instruction, frame_entry;
    __u16 code_name, code_file, code_lines, code_first_line, code_instructions;
    __u16 code_version; /* 0 if code objects are not numbered */
    __u16 ascii_size, unicode_size;
    __u8 thread_has_cframe; /* which stands between it and its frame */
    __u8 cframe_frame;
    __u8 weave;
    __u8 format;
};

struct hotspot_layout {
    __u64 code_heaps; /* these are the addresses of variables; 0 if the process has no JVM */
    __u64 interpreter;
    __u64 call_stub_return;
    __u64 counters_start, counters_end;
    __u16 array_length, array_items;
    __u16 queue_start, queue_size;
    __u16 heap_size, heap_low, heap_high, heap_map, heap_segment_bits, heap_block_size;
    __u16 blob_header_size, blob_code_start, blob_code_end, blob_frame_size, blob_frame_complete;
    __u16 nmethod_size, nmethod_method, nmethod_metadata, nmethod_scopes;
    __u16 nmethod_compilation, nmethod_calls, nmethod_calls_end;
    __u16 nmethod_deopt, nmethod_deopt_handle, nmethod_original_pc;
    __u16 call_size, call_pc, call_scope;
    __u16 method_body;
    __u16 body_size, body_words, body_flags, body_code_size, body_name, body_pool;
    __u16 pool_size, pool_class, pool_source; /* one of the two `source` offsets is 0 */
    __u16 class_name, class_source;
    __u16 symbol_length, symbol_text;
    __u8 format;
};

/* By the id of a layout. */
struct runtime_layout {
    struct python_layout python;
    struct hotspot_layout hotspot;
};

/*
 * BPF numbers each function that it meets and describes it once, while the thread that runs it
 * stands still. A managed frame is such a number and a position in the function's bytecode.
 */
#define FRAME_MANAGED (FRAME_OUTSIDE_MODULES | 1ULL << 62)
#define FRAME_POSITION_BITS 30
#define POSITION_UNKNOWN ((1U << FRAME_POSITION_BITS) - 1)
#define MAX_CODES 131072

enum code_part {
    PART_NAME,
    PART_CLASS,
    PART_FILE,
    PART_LINES,
    CODE_PARTS,
    PART_SUMMARY = CODE_PARTS, /* sent last */
};

#define LONGEST_CODE_TEXT 4096
#define LONGEST_LINE_TABLE (256 << 10)

struct code_summary {
    __u64 fingerprint; /* its key among the numbers */
    __u32 format;
    __s32 first_line;

    /* BPF can't fault pages in, so user space must read this method itself. Usually 0. */
    __u64 unread_method;
    __u32 pid;
    struct hotspot_layout hotspot;
};

#define BLOCK_BYTES 512

/* A copy of some of the target's memory. */
union target_block {
    __u8 bytes[BLOCK_BYTES];
    __u16 shorts[BLOCK_BYTES / sizeof(__u16)];
    __u32 ints[BLOCK_BYTES / sizeof(__u32)];
    __u64 words[BLOCK_BYTES / sizeof(__u64)];
    struct code_summary summary;
};

/* The next piece of one part of a description, cut after its last byte. */
struct code_message {
    __u32 number;
    __u16 part;
    __u16 width; /* of a character; 0 for UTF-8 */
    union target_block block;
};
