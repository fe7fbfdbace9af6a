/* The symbols by which a file is known for an interpreter or a JVM. */
#pragma once

#include "bpf/abi/runtime.h"

#include <gelf.h>

enum runtime_symbol {
    SYMBOL_PYTHON_ANY,
    SYMBOL_PYTHON_SINCE_3_8,
    SYMBOL_PYTHON_SINCE_3_9,
    SYMBOL_PYTHON_SINCE_3_10,
    SYMBOL_PYTHON_VERSION,
    SYMBOL_PYTHON_TRACES_REFERENCES,
    SYMBOL_PYTHON_RUNTIME,
    SYMBOL_PYTHON_CODE_TYPE,
    SYMBOL_PYTHON_LOOP,
    SYMBOL_PYPY,
    SYMBOL_JVM_ANY,
    SYMBOL_HOTSPOT_FIELDS,
    SYMBOL_HOTSPOT_TYPES,
    RUNTIME_SYMBOLS,
};

/* ELF addresses. One that the file does not define starts at 0. */
struct runtime_symbols {
    struct address_span of[RUNTIME_SYMBOLS];
};

struct runtime_symbols runtime_symbols_find(Elf *elf);
