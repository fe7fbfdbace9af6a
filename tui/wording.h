/* Words and styles that several pages share. */
#pragma once

#include "tui/view.h"

/* "exact    3%" while it runs, and then how it ended. */
struct short_text word_state(const struct worker_picture *worker);
enum style style_of_state(const struct view *view, const struct worker_picture *worker);

/* "12s ago" in a live view; "at 45s" in a saved one. */
struct short_text word_moment(const struct view *view, double time);

/* "56m00s left" */
struct short_text word_time_left(double seconds);

/* "1 block", "1,500 blocks" */
struct short_text word_count(int64_t count, const char *noun);

/* As blocks, mappings or pages. */
struct short_text word_blocks(int64_t count, struct site_place place);

enum style style_of_rate(int64_t bytes_per_second);

/* Of a ROW_EVENT. */
const char *word_event_kind(const struct row *row);
const char *event_text(const struct row *row);
pid_t event_pid(const struct row *row);
bool event_is_grave(const struct row *row);
