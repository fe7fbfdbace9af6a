/* HotSpot's integers of one to five bytes, in which it stores scopes and line tables. */
#pragma once

#include "bpf/abi/runtime.h"

#define NUMBER_MOST_BYTES 5
#define NUMBER_GOES_ON 192 /* a byte from here on is not the last */
#define NUMBER_BITS_PER_BYTE 6

/* Decodes the one in the low end of `bytes`, and adds its length to `*offset`. */
static inline __u32 hotspot_number(__u64 bytes, enum code_format format, __u32 *offset)
{
    __u32 bias = format == CODE_HOTSPOT_21; /* which never writes a zero byte */
    __u32 number = 0;

    for (__u32 i = 0; i < NUMBER_MOST_BYTES; i++, bytes >>= 8) {
        number += ((__u8)bytes - bias) << i * NUMBER_BITS_PER_BYTE;
        ++*offset;
        if ((__u8)bytes < NUMBER_GOES_ON)
            break;
    }
    return number;
}
