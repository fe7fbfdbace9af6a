#include "user/export/text_lines.h"

#include "user/base/text.h"
#include "user/model/describe.h"
#include "user/model/headline.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>

enum { FRAME_INDENT = 8, SHORTEST_LINE = 80, LONGEST_LINE = 200 };

static int line_width(FILE *out)
{
    struct winsize size;
    bool is_terminal = ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_col > 0;

    return is_terminal ? MAX(size.ws_col, SHORTEST_LINE) : LONGEST_LINE;
}

void text_put_line(FILE *out, int indent, char *text)
{
    AUTO_FREE char *line = text;
    int room = line_width(out) - indent;
    int length = (int)strnlen(line, room + 1);

    if (length > room)
        length = room - (int)strlen("...");
    while ((line[length] & 0xc0) == 0x80) /* in the middle of a character */
        length--;
    fprintf(out, "%*s%.*s%s\n", indent, "", length, line, line[length] ? "..." : "");
}

void text_put_remainder(FILE *out, int indent, size_t all, size_t shown, const char *noun)
{
    if (all > shown)
        fprintf(out, "%*s... %zu more %s%s\n", indent, "", all - shown, noun,
                all - shown > 1 ? "s" : "");
}

/* How many frames from `first` on only pass the request along. The headline never does. */
static size_t plumbing_at(const struct stack *stack, size_t first)
{
    const struct frame *headline = headline_frame(stack);
    size_t allocator = stack_allocator_depth(stack);
    size_t end = first;

    while (end < stack->depth && stack->frames[end] != headline &&
           (end < allocator || frame_is_plumbing(stack->frames[end])))
        end++;
    return end - first;
}

/* How many frames from `first` on lie beneath the headline. */
static size_t frames_to_headline(const struct stack *stack, size_t first)
{
    const struct frame *headline = headline_frame(stack);
    size_t index = 0;

    while (stack->frames[index] != headline)
        index++;
    return index > first ? index - first : 0;
}

void text_put_stack(FILE *out, const struct stack *stack, size_t most_lines)
{
    size_t next = 0;

    for (size_t line = 0; line < most_lines && next < stack->depth; line++) {
        size_t folded = plumbing_at(stack, next);
        /* A deep library gets half of the lines, or it would crowd out the user's own. */
        size_t skipped = line == most_lines / 2 ? frames_to_headline(stack, next) : 0;

        if (skipped > MAX(folded, 1)) {
            text_put_line(out, FRAME_INDENT, must_format("(%zu more library frames)", skipped));
            next += skipped;
            continue;
        }

        text_put_line(out, FRAME_INDENT,
                      folded > 1 ? must_format("(%zu frames of plumbing)", folded)
                                 : describe_frame(stack->frames[next]));
        next += MAX(folded, 1);
    }
    text_put_remainder(out, FRAME_INDENT, stack->depth, next, "frame");
    if (stack->cut != CUT_NONE)
        text_put_line(out, FRAME_INDENT, describe_cut(stack->cut));
}

void text_put_paragraph(FILE *out, int indent, const char *label, const char *text)
{
    AUTO_FREE char *safe = text_to_printable(text ? text : "");
    int hanging = indent + (int)strlen(label);
    size_t room = line_width(out) - hanging;
    const char *rest = safe;

    fprintf(out, "%*s%s", indent, "", label);
    for (const char *end; strnlen(rest, room + 1) > room; rest = end + 1) {
        end = memrchr(rest, ' ', room + 1) ?: strchr(rest, ' ');
        if (!end)
            break;
        fprintf(out, "%.*s\n%*s", (int)(end - rest), rest, hanging, "");
    }
    fprintf(out, "%s\n", rest);
}
