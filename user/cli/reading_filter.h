/* SPDX-License-Identifier: GPL-2.0 */
/* The options that choose a part of a capture. */
#ifndef LSK_CLI_READING_FILTER_H
#define LSK_CLI_READING_FILTER_H

#include "cli/command.h"
#include "query/filter.h"

/* A filter's id is one of these, or an enum lsk_filter_list. */
enum {
	LSK_FILTER_TIME = LSK_FILTER_LISTS,
	LSK_FILTER_PIDS,
	LSK_FILTER_TIDS,
	LSK_FILTER_CPUS,
};

struct lsk_filter_option {
	int id;
	const char *value;
};

typedef LSK_VEC(struct lsk_filter_option) lsk_filter_options;

/* They fill an lsk_filter_options. */
extern const struct lsk_option lsk_thread_filter_options[];
extern const struct lsk_option lsk_code_filter_options[];

/* For a command that words a filter's help its own way. */
#define LSK_FILTER(type, member, id) LSK_TAKE(type, member, lsk_take_filter), .number = (id)
int lsk_take_filter(const struct lsk_given *given, void *field);
/* Without its dashes. */
const char *lsk_filter_option_name(int id);
/* Checks @value, and keeps it in @options. */
int lsk_filter_option_take(lsk_filter_options *options, int id, const char *value);

/* @stream is NULL for folded stacks. @name is the file's. */
int lsk_filter_build(struct lsk_filter *filter, const lsk_filter_options *options,
		     struct lsk_stream *stream, const char *name);
/* Warns of names that nothing had, and of a filter that left nothing. */
void lsk_filter_warn(const struct lsk_filter *filter, const char *name);
/* These fail unless the samples of @stream have them. @option is what needs the stacks. */
int lsk_cpus_require(const struct lsk_stream *stream);
int lsk_times_require(const struct lsk_stream *stream);
int lsk_stacks_require(const struct lsk_stream *stream, const char *option);

#endif
