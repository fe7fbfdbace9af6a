#include "user/base/hash.h"

unsigned hash_bytes(const void *key, size_t size)
{
    unsigned hash;

    HASH_JEN(key, size, hash);
    return hash;
}
