// SPDX-License-Identifier: GPL-2.0
#include "cli/reading_filter.h"

#include <string.h>

#include "base/text.h"
#include "cli/time_range.h"

#define FILTER(id) .take = lsk_take_filter, .number = (id), .flags = LSK_REPEATS

const struct lsk_option lsk_thread_filter_options[] = {
	{ "time", 0, "FROM,TO",
	  "2s,3.5s after the first sample; 10%,50%; or seconds as dump shows them. Either may be left out.",
	  FILTER(LSK_FILTER_TIME) },
	{ "pid", 'p', "PIDS", "only these processes", FILTER(LSK_FILTER_PIDS) },
	{ "tid", 't', "TIDS", "only these threads", FILTER(LSK_FILTER_TIDS) },
	{ "comms", 'c', "NAMES", "only the threads with these names", FILTER(LSK_FILTER_COMMS) },
	{ "cpu", 'C', "CPUS", "only these CPUs, such as 0-3,8", FILTER(LSK_FILTER_CPUS) },
	{ 0 },
};

const struct lsk_option lsk_code_filter_options[] = {
	{ "dsos", 'd', "NAMES", "only these programs and libraries", FILTER(LSK_FILTER_DSOS) },
	{ "symbols", 'S', "NAMES", "only these functions; a part of a name or a glob will do",
	  FILTER(LSK_FILTER_SYMBOLS) },
	{ "under", 0, "NAMES", "only these functions and what they call",
	  FILTER(LSK_FILTER_UNDER) },
	{ "hide", 0, "NAMES", "leave out these polling loops, and say how much that was",
	  FILTER(LSK_FILTER_HIDE) },
	{ 0 },
};

const char *lsk_filter_option_name(int id)
{
	const struct lsk_option *option = lsk_thread_filter_options;

	while (option->number != (uint64_t)id)
		option = option[1].name ? option + 1 : lsk_code_filter_options;
	return option->name;
}

static int ids_add(struct lsk_map *ids, const struct lsk_filter_option *given)
{
	g_autofree char *copy = lsk_strdup(given->value);

	for (char *rest = copy; rest;) {
		const char *text = strsep(&rest, ",");
		uint64_t id;

		if (!lsk_text_to_u64(text, &id) || id > INT32_MAX)
			return lsk_fail(LSK_ERR_USAGE,
					"--%s takes a whole number from 0 to %d, not '%s'",
					lsk_filter_option_name(given->id), INT32_MAX, text);
		lsk_map_insert(ids, id);
	}
	return 0;
}

static int cpus_add(struct lsk_filter *filter, const char *list)
{
	struct lsk_cpuset cpus = { 0 };

	if (lsk_cpuset_parse(&cpus, list) || !lsk_cpuset_count(&cpus))
		return lsk_fail(LSK_ERR_USAGE, "--cpu takes a list such as 0-3,8, not '%s'", list);
	lsk_cpuset_for_each(cpu, &cpus)
		lsk_cpuset_add(&filter->cpus, cpu);
	filter->by_cpu = true;
	return 0;
}

/* A comma with a space after it is inside a name, as in "std::map<int, int>::find". */
static int names_add(struct lsk_filter *filter, const struct lsk_filter_option *given)
{
	const char *start = given->value;

	for (const char *at = start;; at++) {
		if (*at && (*at != ',' || at[1] == ' '))
			continue;
		if (at == start)
			return lsk_fail(LSK_ERR_USAGE,
					"--%s takes names with commas between, not '%s'",
					lsk_filter_option_name(given->id), given->value);
		lsk_vec_push(&filter->names[given->id],
			     (struct lsk_name_search){ .text = g_strndup(start, at - start) });
		if (!*at)
			return 0;
		start = at + 1;
	}
}

static int option_apply(struct lsk_filter *filter, const struct lsk_filter_option *given,
			struct lsk_stream *stream)
{
	g_autofree char *before = filter->text, *resolved = NULL;
	int err;

	if (given->id == LSK_FILTER_TIME)
		err = lsk_time_range_apply(filter, given->value, stream, &resolved);
	else if (given->id == LSK_FILTER_CPUS)
		err = cpus_add(filter, given->value);
	else if (given->id == LSK_FILTER_PIDS || given->id == LSK_FILTER_TIDS)
		err = ids_add(given->id == LSK_FILTER_PIDS ? &filter->pids : &filter->tids, given);
	else
		err = names_add(filter, given);
	filter->text = lsk_format("%s%s--%s %s", before ?: "", before ? " " : "",
				  lsk_filter_option_name(given->id), resolved ?: given->value);
	return err;
}

int lsk_filter_option_take(lsk_filter_options *options, int id, const char *value)
{
	struct lsk_filter_option given = { id, value };
	struct lsk_filter trial = { 0 };
	int err = option_apply(&trial, &given, NULL);

	lsk_filter_free(&trial);
	lsk_vec_for_each(earlier, options) {
		if (id == LSK_FILTER_TIME && earlier->id == id)
			return lsk_fail(LSK_ERR_USAGE, "give --time once");
	}
	if (!err)
		lsk_vec_push(options, given);
	return err;
}

int lsk_take_filter(const struct lsk_given *given, void *field)
{
	return lsk_filter_option_take(field, (int)given->option->number, given->text);
}

int lsk_stacks_require(const struct lsk_stream *stream, const char *option)
{
	const struct lsk_description *description = lsk_stream_description(stream);

	if (description->call_graph != LSK_CALL_GRAPH_NONE || description->kernel_stacks)
		return 0;
	return lsk_fail(LSK_ERR_UNSUPPORTED, "%s has no stacks, which %s needs; record with -g",
			lsk_stream_name(stream), option);
}

int lsk_cpus_require(const struct lsk_stream *stream)
{
	if (!lsk_stream_description(stream)->no_cpus)
		return 0;
	return lsk_fail(
		LSK_ERR_UNSUPPORTED,
		"%s does not say which CPU a sample is from; record with perf's --sample-cpu",
		lsk_stream_name(stream));
}

int lsk_times_require(const struct lsk_stream *stream)
{
	if (!lsk_stream_description(stream)->no_times)
		return 0;
	return lsk_fail(LSK_ERR_UNSUPPORTED,
			"%s does not say when a sample was taken; record with perf's -T",
			lsk_stream_name(stream));
}

static int option_check(int id, struct lsk_stream *stream, const char *name)
{
	if (!stream &&
	    (id == LSK_FILTER_SYMBOLS || id == LSK_FILTER_UNDER || id == LSK_FILTER_HIDE))
		return 0;
	if (!stream)
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"%s has folded stacks, which only --symbols, --under and --hide can filter, not --%s",
			name, lsk_filter_option_name(id));
	if (id == LSK_FILTER_CPUS)
		return lsk_cpus_require(stream);
	if (id == LSK_FILTER_TIME)
		return lsk_times_require(stream);
	return id == LSK_FILTER_UNDER ? lsk_stacks_require(stream, "--under") : 0;
}

int lsk_filter_build(struct lsk_filter *filter, const lsk_filter_options *options,
		     struct lsk_stream *stream, const char *name)
{
	lsk_vec_for_each(given, options) {
		int err = option_check(given->id, stream, name);

		if (!err)
			err = option_apply(filter, given, stream);
		if (err)
			return err;
	}
	return 0;
}

static void name_warn(const struct lsk_name_search *wanted, int list, const char *file)
{
	g_autofree char *parts = lsk_name_search_format_parts(wanted);
	g_autofree char *nearest = lsk_name_search_format_nearest(wanted);

	if (parts)
		lsk_note("--%s '%s' matches %s", lsk_filter_option_name(list), wanted->text, parts);
	if (!wanted->is_met)
		lsk_warn("--%s '%s' matches nothing in %s%s", lsk_filter_option_name(list),
			 wanted->text, file,
			 list < LSK_FILTER_SYMBOLS ?
				 "; it takes whole names, as 'lowskid report' shows them" :
				 nearest);
}

void lsk_filter_warn(const struct lsk_filter *filter, const char *name)
{
	const uint64_t *samples = filter->samples;

	for (int list = 0; list < LSK_FILTER_LISTS; list++) {
		if (!(filter->searched >> list & 1))
			continue;
		lsk_vec_for_each(wanted, &filter->names[list])
			name_warn(wanted, list, name);
	}
	if (!samples[LSK_KEPT] && samples[LSK_LEFT_OUT] + samples[LSK_HIDDEN])
		lsk_warn(
			"the filters leave none of the samples in %s%s", name,
			filter->from || filter->until ?
				"; a time counts from the first sample only if it has a unit, as in 2s" :
				"");
}
