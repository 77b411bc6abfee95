/* SPDX-License-Identifier: GPL-2.0 */
/* The last seconds of a live capture, read as any other capture is. */
#ifndef LSK_COMMANDS_TOP_WINDOW_H
#define LSK_COMMANDS_TOP_WINDOW_H

#include "capture/live/history.h"
#include "commands/view/view.h"

/* Set the first two, and leave the rest zero. */
struct lsk_window_reader {
	struct lsk_history *history;
	struct lsk_tail_options slow;

	struct lsk_reader reader;
	struct lsk_content content;
	uint64_t names_version;
	int64_t symbols_made_us;
};

/* Replaces the content. */
int lsk_window_read(struct lsk_window_reader *window, bool is_over);
/* Writes the capture that the content is from. */
int lsk_window_save(const struct lsk_window_reader *window, const char *path);
void lsk_window_free(struct lsk_window_reader *window);

#endif
