/* SPDX-License-Identifier: GPL-2.0 */
/* The two ways to show a live capture. */
#ifndef LSK_COMMANDS_TOP_RENDER_H
#define LSK_COMMANDS_TOP_RENDER_H

#include "commands/top/run.h"

/* The context of either. */
struct lsk_top_output {
	const char *saved_path;
	struct lsk_held_output held;
	enum lsk_output_format format;
	uint64_t limit;
};

int lsk_top_browse(struct lsk_top *top);
int lsk_top_print(struct lsk_top *top);

#endif
