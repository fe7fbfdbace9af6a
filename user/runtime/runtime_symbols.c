#include "user/runtime/runtime_symbols.h"

#include "user/elf/symbols.h"

#include <string.h>

static const char *const NAMES[RUNTIME_SYMBOLS] = {
    [SYMBOL_PYTHON_ANY] = "PyEval_EvalCode",
    [SYMBOL_PYTHON_SINCE_3_8] = "PyCode_NewWithPosOnlyArgs",
    [SYMBOL_PYTHON_SINCE_3_9] = "PyFrame_GetCode",
    [SYMBOL_PYTHON_SINCE_3_10] = "PyIter_Send",
    [SYMBOL_PYTHON_VERSION] = "Py_Version",
    [SYMBOL_PYTHON_TRACES_REFERENCES] = "PyModule_Create2TraceRefs",
    [SYMBOL_PYTHON_RUNTIME] = "_PyRuntime",
    [SYMBOL_PYTHON_CODE_TYPE] = "PyCode_Type",
    [SYMBOL_PYTHON_LOOP] = "_PyEval_EvalFrameDefault",
    [SYMBOL_PYPY] = "PyPyEval_EvalCode",
    [SYMBOL_JVM_ANY] = "JVM_FindClassFromBootLoader",
    [SYMBOL_HOTSPOT_FIELDS] = "gHotSpotVMStructs",
    [SYMBOL_HOTSPOT_TYPES] = "gHotSpotVMTypes",
};

static void note_symbol(const struct elf_symbol *symbol, void *context)
{
    struct runtime_symbols *symbols = context;
    const char *name = symbol->name;

    /* By two letters first, since a framework has a million symbols. */
    for (size_t i = 0; i < RUNTIME_SYMBOLS; i++) {
        if (name[0] == NAMES[i][0] && name[1] == NAMES[i][1] && strcmp(name, NAMES[i]) == 0)
            symbols->of[i] = (struct address_span){symbol->address, symbol->size};
    }
}

struct runtime_symbols runtime_symbols_find(Elf *elf)
{
    struct runtime_symbols symbols = {0};

    elf_visit_functions_and_data(elf, note_symbol, &symbols);
    return symbols;
}
