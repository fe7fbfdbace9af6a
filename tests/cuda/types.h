/*
 * What the stand-ins for libcuda and libcudart share. The names are our own; only the
 * numbers and layouts that cross the calls are as in NVIDIA's libraries.
 */
#pragma once

#include <stddef.h>

enum status {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NO_DRIVER = 35,
    INVALID_DEVICE = 101,
    INVALID_CONTEXT = 201,
};

enum { DEVICES = 2, ROW_ALIGNMENT = 512 };

/* Of each device, and of pinned memory. */
#define CAPACITY (8UL << 30)

/* More than there is. */
#define TOO_MUCH (1UL << 40)
