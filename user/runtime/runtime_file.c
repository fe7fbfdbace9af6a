#include "user/runtime/runtime_file.h"

#include "user/base/text.h"
#include "user/runtime/hotspot_build.h"
#include "user/runtime/python_build.h"

#include <string.h>

void runtime_file_read(struct runtime_file *file, Elf *elf)
{
    struct error error;

    *file = (struct runtime_file){.symbols = runtime_symbols_find(elf)};
    if (python_build_is_interpreter(&file->symbols) &&
        !python_build_read(elf, &file->symbols, &file->python, &error))
        file->problem = must_strdup(error.message);
}

void runtime_file_free(struct runtime_file *file)
{
    free(file->problem);
}

void runtime_search_add(struct runtime_search *search, const struct runtime_file *file,
                        const char *name, uint64_t bias)
{
    struct loaded_runtime loaded = {file, name, bias};

    /* If an extension drags libpython into a static interpreter, the library lies idle. */
    if (python_build_is_interpreter(&file->symbols) &&
        (!search->python.file || text_starts_with(search->python.name, "libpython")))
        search->python = loaded;
    if (file->symbols.of[SYMBOL_JVM_ANY].start)
        search->jvm = loaded;
    /* A JVM's tables are filled in at run time. It has done so when it loads this library. */
    search->jvm_has_started |= strcmp(name, "libjava.so") == 0;
}

static void note_problem(blind_spot_list *problems, const struct loaded_runtime *runtime,
                         const char *build)
{
    AUTO_FREE char *detail = must_format("%s: %s", runtime->name, build);

    blind_spots_add(problems, BLIND_RUNTIME_UNKNOWN, 1, detail);
}

bool runtime_search_finish(const struct runtime_search *search, pid_t thread,
                           struct runtime_layout *layout, blind_spot_list *problems)
{
    const struct loaded_runtime *python = &search->python;
    const struct loaded_runtime *jvm = &search->jvm;
    struct error error;

    *layout = (struct runtime_layout){0};
    if (python->file && python->file->problem)
        note_problem(problems, python, python->file->problem);
    else if (python->file)
        layout->python = python_layout_moved(python->file->python, python->bias);
    if (jvm->file && search->jvm_has_started &&
        !hotspot_build_read(thread, &jvm->file->symbols, jvm->bias, &layout->hotspot, &error))
        note_problem(problems, jvm, error.message);
    return layout->python.interpreters || layout->hotspot.code_heaps;
}
