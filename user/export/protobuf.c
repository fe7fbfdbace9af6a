#include "user/export/protobuf.h"

enum { WIRE_VARINT = 0, WIRE_DELIMITED = 2, WIRE_BITS = 3 };

void protobuf_add_varint(protobuf *message, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        vec_push(message, (uint8_t)(value | 0x80));
    vec_push(message, (uint8_t)value);
}

void protobuf_add_number(protobuf *message, unsigned field, uint64_t value)
{
    protobuf_add_varint(message, field << WIRE_BITS | WIRE_VARINT);
    protobuf_add_varint(message, value);
}

void protobuf_add_bytes(protobuf *message, unsigned field, const void *bytes, size_t length)
{
    protobuf_add_varint(message, field << WIRE_BITS | WIRE_DELIMITED);
    protobuf_add_varint(message, length);
    for (size_t i = 0; i < length; i++)
        vec_push(message, ((const uint8_t *)bytes)[i]);
}

void protobuf_add_message(protobuf *message, unsigned field, protobuf *inner)
{
    protobuf_add_bytes(message, field, inner->items, inner->count);
    vec_free(inner);
}
