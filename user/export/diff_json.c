#include "user/export/diff_output.h"
#include "user/export/json_writer.h"

static void put_changes(struct json_writer *writer, const char *name, const change_list *changes)
{
    json_begin(json_line(writer), name, '[');
    vec_for_each (change, changes) {
        json_begin(json_line(writer), NULL, '{');
        json_put_text(writer, "domain", domain_name(change->place.domain));
        json_put_text(writer, "detail", domain_detail(change->place.domain));
        json_put_text(writer, "pool", change->place.pool);
        if (change->stack)
            json_put_integer(writer, "stack", (int64_t)json_stack_id(writer, change->stack));
        json_put_integer(writer, "change_bytes", change_gain(change));
        json_put_integer(writer, "old_bytes", change->bytes[BEFORE]);
        json_put_integer(writer, "new_bytes", change->bytes[AFTER]);
        json_put_integer(writer, "old_count", change->count[BEFORE]);
        json_put_integer(writer, "new_count", change->count[AFTER]);
        json_put_flag(writer, "estimated", change->estimated);
        json_end(writer, '}');
    }
    json_end(writer, ']');
}

void diff_write_json(const struct diff *diff, FILE *out)
{
    struct json_writer *writer = &(struct json_writer){.out = out};

    json_begin(writer, NULL, '{');
    json_put_text(writer, "schema", "memwatch-diff/1");
    put_changes(writer, "totals", &diff->totals);
    put_changes(writer, "changes", &diff->stacks);
    json_put_stacks(writer);
    json_end(writer, '}');
    fputc('\n', out);
}
