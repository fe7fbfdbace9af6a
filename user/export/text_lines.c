#include "user/export/text_lines.h"

#include "user/base/text.h"
#include "user/model/describe.h"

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

void text_put_stack(FILE *out, const struct stack *stack, size_t most_frames)
{
    for (size_t i = 0; i < MIN(stack->depth, most_frames); i++)
        text_put_line(out, FRAME_INDENT, describe_frame(stack->frames[i]));
    text_put_remainder(out, FRAME_INDENT, stack->depth, most_frames, "frame");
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
