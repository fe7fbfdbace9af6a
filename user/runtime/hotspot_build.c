#include "user/runtime/hotspot_build.h"

#include "user/proc/memory.h"
#include "user/runtime/hotspot_tables.h"

#include <string.h>

#define AT(member) \
    offsetof(struct hotspot_layout, member), sizeof(((struct hotspot_layout *)NULL)->member)

/* A member is the sum of its rows. A row with no field stands for the type's size. */
static const struct row {
    size_t offset;
    size_t size;
    const char *type;
    const char *field;
    int first_version;
    int last_version; /* 0 if it is still there */
} ROWS[] = {
    {AT(code_heaps), "CodeCache", "_heaps", 0, 0},
    {AT(interpreter), "AbstractInterpreter", "_code", 0, 0},
    {AT(call_stub_return), "StubRoutines", "_call_stub_return_address", 0, 0},
    {AT(counters_start), "PerfMemory", "_start", 0, 0},
    {AT(counters_end), "PerfMemory", "_top", 0, 0},
    {AT(array_length), "GenericGrowableArray", "_len", 0, 11},
    {AT(array_length), "GrowableArrayBase", "_len", 17, 0},
    {AT(array_items), "GrowableArray<int>", "_data", 0, 0},
    {AT(queue_start), "StubQueue", "_stub_buffer", 0, 0},
    {AT(queue_size), "StubQueue", "_buffer_limit", 0, 0},
    {AT(heap_size), "CodeHeap", NULL, 0, 0},
    {AT(heap_low), "CodeHeap", "_memory", 0, 0},
    {AT(heap_low), "VirtualSpace", "_low", 0, 0},
    {AT(heap_high), "CodeHeap", "_memory", 0, 0},
    {AT(heap_high), "VirtualSpace", "_high", 0, 0},
    {AT(heap_map), "CodeHeap", "_segmap", 0, 0},
    {AT(heap_map), "VirtualSpace", "_low", 0, 0},
    {AT(heap_segment_bits), "CodeHeap", "_log2_segment_size", 0, 0},
    {AT(heap_block_size), "HeapBlock", NULL, 0, 0},
    {AT(blob_header_size), "CodeBlob", "_header_size", 0, 0},
    {AT(blob_code_start), "CodeBlob", "_code_begin", 0, 0},
    {AT(blob_code_end), "CodeBlob", "_code_end", 0, 0},
    {AT(blob_frame_size), "CodeBlob", "_frame_size", 0, 0},
    {AT(blob_frame_complete), "CodeBlob", "_frame_complete_offset", 0, 0},
    {AT(nmethod_size), "nmethod", NULL, 0, 0},
    {AT(nmethod_method), "CompiledMethod", "_method", 0, 0},
    {AT(nmethod_metadata), "nmethod", "_metadata_offset", 0, 0},
    {AT(nmethod_scopes), "CompiledMethod", "_scopes_data_begin", 0, 0},
    {AT(nmethod_compilation), "nmethod", "_compile_id", 0, 0},
    {AT(nmethod_calls), "nmethod", "_scopes_pcs_offset", 0, 0},
    {AT(nmethod_calls_end), "nmethod", "_dependencies_offset", 0, 0},
    {AT(nmethod_deopt), "CompiledMethod", "_deopt_handler_begin", 0, 0},
    {AT(nmethod_deopt_handle), "CompiledMethod", "_deopt_mh_handler_begin", 0, 0},
    {AT(nmethod_original_pc), "nmethod", "_orig_pc_offset", 0, 0},
    {AT(call_size), "PcDesc", NULL, 0, 0},
    {AT(call_pc), "PcDesc", "_pc_offset", 0, 0},
    {AT(call_scope), "PcDesc", "_scope_decode_offset", 0, 0},
    {AT(method_body), "Method", "_constMethod", 0, 0},
    {AT(body_size), "ConstMethod", NULL, 0, 0},
    {AT(body_words), "ConstMethod", "_constMethod_size", 0, 0},
    {AT(body_flags), "ConstMethod", "_flags", 0, 17},
    {AT(body_flags), "ConstMethod", "_flags._flags", 21, 0},
    {AT(body_code_size), "ConstMethod", "_code_size", 0, 0},
    {AT(body_name), "ConstMethod", "_name_index", 0, 0},
    {AT(body_pool), "ConstMethod", "_constants", 0, 0},
    {AT(pool_size), "ConstantPool", NULL, 0, 0},
    {AT(pool_class), "ConstantPool", "_pool_holder", 0, 0},
    {AT(pool_source), "ConstantPool", "_source_file_name_index", 17, 0},
    {AT(class_source), "InstanceKlass", "_source_file_name_index", 0, 11},
    {AT(class_name), "Klass", "_name", 0, 0},
    {AT(symbol_length), "Symbol", "_length", 0, 0},
    {AT(symbol_text), "Symbol", "_body", 0, 0},
};

/* The tables say nothing of how frames and numbers are encoded, so only these are trusted. */
static bool is_supported(int version)
{
    return version == 11 || version == 17 || version == 21;
}

static int read_version(pid_t thread, const hotspot_entry_list *entries)
{
    const struct hotspot_entry *entry =
        hotspot_tables_find(entries, "Abstract_VM_Version", "_vm_major_version");
    int32_t version = 0;

    return entry && memory_read(thread, entry->value, &version, sizeof(version)) ? version : 0;
}

static void add_to_member(struct hotspot_layout *layout, const struct row *row, uint64_t value)
{
    char *member = (char *)layout + row->offset;
    uint64_t sum = 0;

    memcpy(&sum, member, row->size);
    sum += value;
    memcpy(member, &sum, row->size);
}

static bool fill(const hotspot_entry_list *entries, int version, struct hotspot_layout *layout,
                 struct error *error)
{
    if (version == 0)
        return error_set(error, "a JVM whose tables can't be read");
    if (!is_supported(version))
        return error_set(error, "HotSpot %d", version);
    layout->format = version >= 21 ? CODE_HOTSPOT_21 : CODE_HOTSPOT_11;
    for (const struct row *row = ROWS; row < ROWS + ARRAY_SIZE(ROWS); row++) {
        if (version < row->first_version || (row->last_version && version > row->last_version))
            continue;
        const struct hotspot_entry *entry = hotspot_tables_find(entries, row->type, row->field);
        if (!entry)
            return error_set(error, "HotSpot %d without %s::%s", version, row->type,
                             row->field ? row->field : "size");
        add_to_member(layout, row, entry->value);
    }
    return (layout->nmethod_size <= BLOCK_BYTES && layout->heap_size <= BLOCK_BYTES &&
            layout->call_size > 0) ||
           error_set(error, "HotSpot %d with unusual structures", version);
}

bool hotspot_build_read(pid_t thread, const struct runtime_symbols *symbols, uint64_t bias,
                        struct hotspot_layout *layout, struct error *error)
{
    uint64_t fields = symbols->of[SYMBOL_HOTSPOT_FIELDS].start;
    hotspot_entry_list entries = {0};
    struct hotspot_layout found = {0};

    if (fields == 0)
        return error_set(error, "a JVM other than HotSpot");
    hotspot_tables_read(thread, fields + bias, symbols->of[SYMBOL_HOTSPOT_TYPES].start + bias,
                        &entries);
    bool is_known = fill(&entries, read_version(thread, &entries), &found, error);
    hotspot_tables_free(&entries);
    if (is_known)
        *layout = found;
    return is_known;
}
