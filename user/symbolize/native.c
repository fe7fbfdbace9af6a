#include "user/symbolize/native.h"

#include "user/base/clock.h"
#include "user/base/hash.h"
#include "user/symbolize/demangle.h"
#include "user/symbolize/source_index.h"
#include "user/symbolize/symbol_index.h"

#include <malloc.h>
#include <math.h>

/* Lines are kept so many times as long as they took to read, which bounds the cost of rereading. */
static const double KEPT_PER_SECOND_SPENT = 50;
static const double SHORTEST_KEPT_SECONDS = 2;

struct named_address {
    uint64_t address;
    frame_list frames;
    UT_hash_handle hh;
};

struct native_symbolizer {
    const char *module;
    int fd;
    struct debug_files debug;

    bool has_symbols;
    struct symbol_index symbols;
    bool has_sought_sources;
    struct source_index *sources;
    double spent_on_sources;
    double last_use;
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

static char *find_symbol(struct native_symbolizer *symbolizer, uint64_t address)
{
    if (!symbolizer->has_symbols) {
        symbol_index_add_file(&symbolizer->symbols, symbolizer->fd);
        symbol_index_add_file(&symbolizer->symbols, symbolizer->debug.separate);
        symbolizer->has_symbols = true;
    }
    return symbol_index_find(&symbolizer->symbols, address);
}

static void find_places(struct native_symbolizer *symbolizer, uint64_t address,
                        source_place_list *places)
{
    int separate = symbolizer->debug.separate;
    double spent = clock_spent();

    if (!symbolizer->has_sought_sources)
        symbolizer->sources = source_index_create(separate >= 0 ? separate : symbolizer->fd,
                                                  symbolizer->debug.shared);
    symbolizer->has_sought_sources = true;
    if (symbolizer->sources)
        source_index_find(symbolizer->sources, address, places);
    symbolizer->spent_on_sources += clock_spent() - spent;
    symbolizer->last_use = clock_now();
}

void native_symbolizer_rest(struct native_symbolizer *symbolizer, double now)
{
    double kept = fmax(symbolizer->spent_on_sources * KEPT_PER_SECOND_SPENT, SHORTEST_KEPT_SECONDS);

    if (!symbolizer->sources || now - symbolizer->last_use < kept)
        return;
    source_index_destroy(symbolizer->sources);
    symbolizer->sources = NULL;
    symbolizer->has_sought_sources = false;
    symbolizer->spent_on_sources = 0;
    malloc_trim(0); /* libdw's small blocks lie among ours, so the heap can't just shrink */
}

static void name_address(struct native_symbolizer *symbolizer, struct named_address *named)
{
    AUTO_FREE char *symbol = find_symbol(symbolizer, named->address);
    source_place_list places = {0};

    find_places(symbolizer, named->address, &places);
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
        named = must_calloc(1, sizeof(*named));
        named->address = address;
        name_address(symbolizer, named);
        hash_add(symbolizer->named, address, named);
    }
    vec_for_each (frame, &named->frames)
        vec_push(frames, *frame);
}
