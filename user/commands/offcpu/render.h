/* SPDX-License-Identifier: GPL-2.0 */
/* The answers of `lowskid offcpu`. */
#ifndef LSK_COMMANDS_OFFCPU_RENDER_H
#define LSK_COMMANDS_OFFCPU_RENDER_H

#include "commands/offcpu/offcpu.h"
#include "render/table.h"

enum lsk_offcpu_table {
	LSK_OFFCPU_THREADS,
	LSK_OFFCPU_WAITS,
	LSK_OFFCPU_INTERRUPTS,
	LSK_OFFCPU_TABLES
};

struct lsk_offcpu_view {
	enum lsk_offcpu_table table; /* LSK_OFFCPU_TABLES for all, which in CSV is the waits. */
	enum lsk_wait_state state;   /* Only these waits, or LSK_WAIT_STATES. */
	size_t limit;		     /* Rows of text, or 0. */
};

extern const char *const lsk_offcpu_table_names[LSK_OFFCPU_TABLES];

/* Where the format has no room for the capture's limits, they go to standard error. */
void lsk_offcpu_print(const struct lsk_offcpu *offcpu, const struct lsk_offcpu_view *view,
		      enum lsk_output_format format, FILE *out);

#endif
