/* The screen. It only draws snapshots and reads keys; the caller owns the loop. */
#pragma once

#include "tui/hooks.h"

struct dashboard;

/* Whether standard output is a terminal that can show it. */
bool dashboard_is_possible(void);

/* Takes over the terminal. NULL if that is not possible. */
struct dashboard *dashboard_open(struct dashboard_hooks hooks);

/* Restores the terminal. Takes NULL. */
void dashboard_close(struct dashboard *dashboard);

/* Takes over `snapshot`. It is shown after some calls of dashboard_work(). */
void dashboard_show(struct dashboard *dashboard, struct snapshot *snapshot);

/* While it has work, call dashboard_work() whenever no key is waiting. Takes NULL. */
bool dashboard_has_work(const struct dashboard *dashboard);
void dashboard_work(struct dashboard *dashboard);

/* Shows `text` in place of the status, or of the page before the first snapshot. NULL ends it. */
void dashboard_set_notice(struct dashboard *dashboard, const char *text);

/* Answers the `save` hook. */
void dashboard_saved(struct dashboard *dashboard, const char *outcome);

/* Call when standard input is readable. False if the user asks to quit. */
bool dashboard_read_keys(struct dashboard *dashboard);

/* Call on SIGWINCH. */
void dashboard_resize(struct dashboard *dashboard);
