#include "user/symbolize/native.h"

#include "user/base/hash.h"
#include "user/symbolize/demangle.h"
#include "user/symbolize/source_index.h"
#include "user/symbolize/symbol_index.h"

struct named_address {
    uint64_t address;
    frame_list frames;
    UT_hash_handle hh;
};

struct native_symbolizer {
    const char *module;
    int fd;
    struct debug_files debug;

    bool is_loaded;
    struct symbol_index symbols;
    struct source_index *sources;
    struct named_address *named;
};

struct native_symbolizer *native_symbolizer_create(const char *module, int fd,
                                                   struct debug_files debug)
{
    struct native_symbolizer *symbolizer = must_calloc(1, sizeof(*symbolizer));

    *symbolizer = (struct native_symbolizer){.module = module, .fd = fd, .debug = debug};
    return symbolizer;
}

static void named_address_destroy(struct named_address *named)
{
    vec_for_each (frame, &named->frames)
        frame_release(*frame);
    vec_free(&named->frames);
    free(named);
}

void native_symbolizer_destroy(struct native_symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    hash_destroy(symbolizer->named, named_address_destroy);
    symbol_index_free(&symbolizer->symbols);
    source_index_destroy(symbolizer->sources);
    free(symbolizer);
}

static void load(struct native_symbolizer *symbolizer)
{
    int separate = symbolizer->debug.separate;

    symbol_index_add_file(&symbolizer->symbols, symbolizer->fd);
    symbol_index_add_file(&symbolizer->symbols, separate);
    symbolizer->sources =
        source_index_create(separate >= 0 ? separate : symbolizer->fd, symbolizer->debug.shared);
    symbolizer->is_loaded = true;
}

static void name_address(struct native_symbolizer *symbolizer, struct named_address *named)
{
    AUTO_FREE char *symbol = symbol_index_find(&symbolizer->symbols, named->address);
    source_place_list places = {0};

    if (symbolizer->sources)
        source_index_find(symbolizer->sources, named->address, &places);
    if (places.count == 0)
        vec_push(&places, (struct source_place){0});
    /* DWARF gives a static C++ function no more than its bare name; the symbol has it all. */
    if (symbol)
        vec_last(&places)->function = symbol;

    vec_for_each (place, &places) {
        AUTO_FREE char *function = demangle(place->function);
        struct frame frame = {
            .function = function,
            .file = place->file,
            .line = place->file && place->line > 0 ? place->line : 0,
            .module = symbolizer->module,
            .address = named->address,
            .inlined = place != vec_last(&places),
        };
        vec_push(&named->frames, frame_create(&frame));
    }
    vec_free(&places);
}

void native_symbolizer_name(struct native_symbolizer *symbolizer, uint64_t address,
                            frame_list *frames)
{
    struct named_address *named = hash_find(symbolizer->named, address);

    if (!named) {
        if (!symbolizer->is_loaded)
            load(symbolizer);
        named = must_calloc(1, sizeof(*named));
        named->address = address;
        name_address(symbolizer, named);
        hash_add(symbolizer->named, address, named);
    }
    vec_for_each (frame, &named->frames)
        vec_push(frames, *frame);
}
