/* The little of Protocol Buffers' encoding that a pprof profile needs. */
#pragma once

#include "user/base/vec.h"

#include <stdint.h>

typedef VEC(uint8_t) protobuf;

/* A bare number, as the elements of a packed field are. */
void protobuf_add_varint(protobuf *message, uint64_t value);

void protobuf_add_number(protobuf *message, unsigned field, uint64_t value);
void protobuf_add_bytes(protobuf *message, unsigned field, const void *bytes, size_t length);

/* Frees `inner`. */
void protobuf_add_message(protobuf *message, unsigned field, protobuf *inner);
