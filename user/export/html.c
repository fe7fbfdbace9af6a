/* One page that needs nothing else: the JSON report, and the script in page/ that draws it. */
#include "user/base/hash.h"
#include "user/base/text.h"
#include "user/export/formats.h"
#include "user/model/describe_oom.h"
#include "user/model/headline.h"

#define EMBED(name, path)                                                                   \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection"); \
    extern const char name[] __attribute__((visibility("hidden")))

EMBED(PAGE_STYLE, "user/export/page/style.css");
EMBED(PAGE_COMMON, "user/export/page/common.js");
EMBED(PAGE_CHART, "user/export/page/chart.js");
EMBED(PAGE_FLAME, "user/export/page/flame.js");
EMBED(PAGE_SECTIONS, "user/export/page/sections.js");

/* The policy has the browser itself refuse any request, whatever a report holds. */
static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>memwatch report</title>\n";

enum { MOST_KILLS_TOLD = 5, MOST_PLUMBING = 5000 };

struct plumbing {
    uintptr_t identity; /* the frame's address */
    UT_hash_handle hh;
};

static void put_text(FILE *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '<' || *text == '>' || *text == '&')
            fprintf(out, "&#%d;", *text);
        else
            fputc(*text, out);
    }
}

static void put_kill(FILE *out, const struct snapshot *snapshot,
                     const struct worker_picture *victim)
{
    line_list lines = describe_oom_kill(snapshot, victim);

    fputs("<article class=\"kill\">", out);
    vec_for_each (line, &lines) {
        fputs("<p>", out);
        put_text(out, *line);
        fputs("</p>", out);
    }
    fputs("</article>\n", out);
    line_list_free(&lines);
}

/* What is worded in C is put in the page ready-made, so that all formats say the same. */
static void put_verdict(FILE *out, const struct snapshot *snapshot)
{
    size_t kills = 0;

    fputs("<section id=\"verdict\">\n", out);
    vec_for_each (worker, &snapshot->workers) {
        if ((*worker)->facts.exit.reason == KILLED_BY_OOM && kills++ < MOST_KILLS_TOLD)
            put_kill(out, snapshot, *worker);
    }
    if (snapshot->findings.count == 0)
        fprintf(out, "<article><p>%s</p></article>\n", verdict_sentence(snapshot->verdict));
    fputs("</section>\n", out);
}

static void put_plumbing_of(FILE *out, struct plumbing **listed, const struct stack *stack)
{
    for (size_t i = 0; i < stack->depth && HASH_COUNT(*listed) < MOST_PLUMBING; i++) {
        const struct frame *frame = stack->frames[i];
        uintptr_t identity = (uintptr_t)frame;

        if (hash_find(*listed, identity) || !frame_is_plumbing(frame))
            continue;
        struct plumbing *entry = must_calloc(1, sizeof(*entry));
        AUTO_FREE char *key = must_format("%s %s %s", frame->function ?: "", frame->module ?: "",
                                          frame->file ? path_basename(frame->file) : "");

        entry->identity = identity;
        hash_add(*listed, identity, entry);
        fputs("<li>", out);
        put_text(out, key);
        fputs("</li>", out);
    }
}

/* The frames that the page folds away, by the keys of isPlumbing() in common.js. */
static void put_plumbing(FILE *out, const struct snapshot *snapshot)
{
    struct plumbing *listed = NULL;

    fputs("<ul id=\"plumbing\" hidden>", out);
    vec_for_each (finding, &snapshot->findings) {
        if (finding->stack)
            put_plumbing_of(out, &listed, finding->stack);
    }
    vec_for_each (worker, &snapshot->workers) {
        vec_for_each (site, &(*worker)->sites)
            put_plumbing_of(out, &listed, site->stack);
    }
    fputs("</ul>\n", out);
    hash_destroy(listed, free);
}

static void put_plain_text(FILE *out, const struct export_request *request)
{
    AUTO_FREE char *text = NULL;
    size_t length;
    FILE *memory = must_exist(open_memstream(&text, &length));

    export_text(request, memory);
    fclose(memory);
    fputs("<details id=\"plain\" open><summary>As plain text</summary><pre>", out);
    put_text(out, text);
    fputs("</pre></details>\n", out);
}

void export_html(const struct export_request *request, FILE *out)
{
    fprintf(out, "%s<style>\n%s</style>\n<h1>memwatch report</h1>\n", HEAD, PAGE_STYLE);
    put_verdict(out, request->snapshot);
    put_plain_text(out, request);
    put_plumbing(out, request->snapshot);

    /* The JSON writer escapes "</" and "<!", so no name can end this element. */
    fputs("<script type=\"application/json\" id=\"report\">", out);
    export_json(request, out);
    fprintf(out, "</script>\n<script>\n%s%s%s%s</script>\n</html>\n", PAGE_COMMON, PAGE_CHART,
            PAGE_FLAME, PAGE_SECTIONS);
}
