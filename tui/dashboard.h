/* The live screen. It only draws snapshots and reads keys; the caller owns the loop. */
#pragma once

#include "user/model/snapshot.h"

struct dashboard;

/* Takes over the terminal. NULL if there is none that can show it. */
struct dashboard *dashboard_open(void);

/* Restores the terminal. Takes NULL. */
void dashboard_close(struct dashboard *dashboard);

/* The snapshot must stay valid until the next one is shown. */
void dashboard_show(struct dashboard *dashboard, const struct snapshot *snapshot);

/* Shows printable `text` in place of the blind spots; NULL takes it away. */
void dashboard_set_notice(struct dashboard *dashboard, const char *text);

/* Call when standard input is readable. False if the user asks to quit. */
bool dashboard_read_keys(struct dashboard *dashboard);

/* Call on SIGWINCH. */
void dashboard_resize(struct dashboard *dashboard);
