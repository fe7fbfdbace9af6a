/* A library with a leak, built like any distribution's: -O2, without frame pointers. */
#include "tests/workloads/workload.h"

void *codec_scratch(size_t size);
int codec_decode(int frames, int frame_size, int is_damaged);

static FRAME int decode_frame(size_t size, int is_damaged)
{
    char *pixels = keep(malloc(size)); /* mark: leak */

    memset(pixels, 1, size);
    if (is_damaged)
        return 0; /* the bug: `pixels` is not freed */
    free(keep(pixels));
    return 1;
}

/* Returns the number of good frames. */
int codec_decode(int frames, int frame_size, int is_damaged)
{
    int decoded = 0;

    for (int i = 0; i < frames; i++)
        decoded += decode_frame((size_t)frame_size, is_damaged);
    return decoded;
}

void *codec_scratch(size_t size)
{
    return keep(malloc(size));
}
