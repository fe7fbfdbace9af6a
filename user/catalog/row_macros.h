/* Shorthand for the catalog's rows, as in `ADDRESS OUT(1), SIZE ARG(2)`. */
#pragma once

#include "user/catalog/calls.h"

/* clang-format off */
#define ADDRESS [FIELD_ADDRESS] =
#define SIZE    [FIELD_SIZE] =
#define PITCH   [FIELD_PITCH] =
#define ROWS    [FIELD_ROWS] =
#define LAYERS  [FIELD_LAYERS] =
#define DEVICE  [FIELD_DEVICE] =
#define HANDLE  [FIELD_HANDLE] =

#define ARG(number)                     {.source = (number)}
#define RESULT                          {.source = SOURCE_RESULT}
#define WORD_AT(pointer, byte_offset)   {.source = (pointer), .is_pointer = true, .offset = (byte_offset)}
#define OUT(number)                     WORD_AT(number, 0)
/* clang-format on */

/* The first 8 bytes of a struct that is passed by value on the stack count as this argument. */
#define FIRST_ON_STACK 7
