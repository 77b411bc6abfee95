/* SPDX-License-Identifier: GPL-2.0 */
/* The lines that 'perf stat' prints: plain, -x with any separator, or -j, in any locale. */
#ifndef LSK_COMMANDS_TOPDOWN_IMPORT_PERF_STAT_H
#define LSK_COMMANDS_TOPDOWN_IMPORT_PERF_STAT_H

#include <stdbool.h>

#define LSK_PERF_STAT_TEXT_MAX 256
#define LSK_PERF_STAT_LINE_MAX 4096

struct lsk_perf_stat_row {
	double time;			    /* The interval's end, or NAN. */
	char place[LSK_PERF_STAT_TEXT_MAX]; /* Its CPU, core, socket or thread, if any. */
	char cgroup[LSK_PERF_STAT_LINE_MAX];
	char terms[LSK_PERF_STAT_TEXT_MAX]; /* The event, as lsk_encoding_parse() takes it. */
	bool on_core;			    /* The event names the P cores, */
	bool on_atom;			    /* or the E cores. */
	bool user_only;
	bool kernel_only;
	bool is_latency; /* @count is the event's mean retire latency. */
	double count;	 /* Already scaled. NAN if it was not counted. */
	double share;	 /* The fraction of the time for which it ran. */
};

enum lsk_perf_stat_line {
	LSK_PERF_STAT_OTHER,
	LSK_PERF_STAT_ROW,
	LSK_PERF_STAT_SHARE,	 /* The end of the row before. Only @share is set. */
	LSK_PERF_STAT_STARTED,	 /* What -o writes before each run. */
	LSK_PERF_STAT_HEADING,	 /* The plain form's, over a run or the summary of its intervals. */
	LSK_PERF_STAT_BAD_COUNT, /* A row whose count is not a whole number. */
	LSK_PERF_STAT_REFLOWED,	 /* A part of a row of JSON, or several. */
};

/* Whether @terms is an event that the caller has a use for. */
typedef bool lsk_perf_stat_filter(void *context, const char *terms);

enum lsk_perf_stat_line lsk_perf_stat_parse(const char *line, struct lsk_perf_stat_row *row,
					    lsk_perf_stat_filter *is_wanted, void *context);

#endif
