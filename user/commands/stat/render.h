/* SPDX-License-Identifier: GPL-2.0 */
/* The report of 'stat'. */
#ifndef LSK_COMMANDS_STAT_RENDER_H
#define LSK_COMMANDS_STAT_RENDER_H

#include "capture/count/uncore.h"
#include "commands/stat/stat.h"
#include "render/table.h"

struct lsk_stat_printer {
	FILE *out;
	enum lsk_output_format format;
	const char *separator; /* If set, the format is perf's -x instead. */
	const struct lsk_uncore *uncore;
	bool emulated;
	bool per_cpu;
	bool per_thread;
	bool has_intervals;
	bool has_begun;
	json_t *intervals;
};

/* Text and CSV come at once. JSON waits for the total, so as to be one document. */
void lsk_stat_print_interval(struct lsk_stat_printer *printer, const struct lsk_stat *stat);
void lsk_stat_print_total(struct lsk_stat_printer *printer, const struct lsk_stat *stat);

#endif
