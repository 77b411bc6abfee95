// SPDX-License-Identifier: GPL-2.0
#include "cli/reading_filter.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

#define NS_PER_S 1000000000ULL
/* A share is in billionths of a percent, so that it reads as seconds do. */
#define WHOLE (100 * NS_PER_S)

static const struct known_option {
	int option;
	const char *name;
	enum lsk_filter_list list; /* LSK_FILTER_LISTS if it takes no names. */
	bool folded;		   /* Folded stacks have what it needs. */
} known_options[] = {
	{ LSK_OPTION_TIME, "--time", LSK_FILTER_LISTS, false },
	{ 'p', "--pid", LSK_FILTER_LISTS, false },
	{ 't', "--tid", LSK_FILTER_LISTS, false },
	{ 'C', "--cpu", LSK_FILTER_LISTS, false },
	{ LSK_OPTION_COMMS, "--comms", LSK_FILTER_COMMS, false },
	{ LSK_OPTION_DSOS, "--dsos", LSK_FILTER_DSOS, false },
	{ 'S', "--symbols", LSK_FILTER_SYMBOLS, true },
	{ LSK_OPTION_UNDER, "--under", LSK_FILTER_UNDER, true },
	{ LSK_OPTION_HIDE, "--hide", LSK_FILTER_HIDE, true },
};

/* One end of a range of time. */
struct moment {
	enum {
		MOMENT_OPEN,
		MOMENT_CLOCK,
		MOMENT_AFTER_FIRST,
		MOMENT_SHARE,
	} kind;
	uint64_t value;
};

static const struct known_option *option_find(int option)
{
	for (size_t i = 0; i < LSK_ARRAY_SIZE(known_options); i++) {
		if (known_options[i].option == option)
			return &known_options[i];
	}
	return NULL;
}

const char *lsk_filter_option_name(int option)
{
	const struct known_option *known = option_find(option);

	return known ? known->name : NULL;
}

/* Exactly, since a double would lose the nanoseconds of a long uptime. NULL if it is no number. */
static const char *billionths_parse(const char *text, uint64_t *value)
{
	size_t whole = strspn(text, "0123456789");
	uint64_t unit = NS_PER_S;

	if (!whole || whole > 10)
		return NULL;
	*value = strtoull(text, NULL, 10) * unit;
	text += whole;
	if (*text != '.')
		return text;
	for (text++; *text >= '0' && *text <= '9'; text++) {
		unit /= 10;
		*value += (*text - '0') * unit;
	}
	return text;
}

static bool moment_parse(struct moment *moment, const char *text)
{
	const char *rest = billionths_parse(text, &moment->value);

	if (!*text) {
		moment->kind = MOMENT_OPEN;
		return true;
	}
	if (rest && strcmp(rest, "%") == 0) {
		moment->kind = MOMENT_SHARE;
		return moment->value <= WHOLE;
	}
	moment->kind = rest && !*rest ? MOMENT_CLOCK : MOMENT_AFTER_FIRST;
	return moment->kind == MOMENT_CLOCK || lsk_text_to_ns(text, &moment->value);
}

/* perf's "10%/2" is the second tenth. @ends[0] has the tenth. */
static bool slice_parse(struct moment ends[2], const char *text)
{
	uint64_t size = ends[0].value, number;

	if (!size || !lsk_text_to_u64(text, &number) || !number || number > WHOLE / size)
		return false;
	ends[0].value = size * (number - 1);
	ends[1] = (struct moment){ MOMENT_SHARE, size * number };
	return true;
}

static int range_parse(struct moment ends[2], const char *text)
{
	size_t length = strcspn(text, ",-/");
	const char *second = text + length + !!text[length];
	char *first = lsk_format("%.*s", (int)length, text);
	bool sound = moment_parse(&ends[0], first);

	free(first);
	ends[1] = (struct moment){ MOMENT_OPEN, 0 };
	if (sound && text[length] == '/')
		sound = ends[0].kind == MOMENT_SHARE && slice_parse(ends, second);
	else if (sound && !text[length] && ends[0].kind == MOMENT_SHARE)
		sound = slice_parse(ends, "1");
	else if (sound)
		sound = moment_parse(&ends[1], second) && (length || text[length] == ',');
	if (!sound)
		return lsk_fail(
			LSK_ERR_USAGE,
			"--time takes one range, such as 2s,3.5s or 10%%,50%% or 8123.4,8125.0, not '%s'",
			text);
	if (ends[0].kind && ends[0].kind == ends[1].kind && ends[0].value > ends[1].value)
		return lsk_fail(LSK_ERR_USAGE, "--time %s ends before it starts", text);
	return 0;
}

static uint64_t moment_to_ns(const struct moment *moment, uint64_t first, uint64_t last)
{
	if (moment->kind == MOMENT_SHARE)
		return first + (uint64_t)((__uint128_t)(last - first) * moment->value / WHOLE);
	if (moment->kind == MOMENT_AFTER_FIRST)
		return first + LSK_MIN(moment->value, UINT64_MAX - first);
	return moment->value;
}

static void text_add(struct lsk_filter *filter, const char *name, const char *value)
{
	char *text = filter->text ? lsk_format("%s %s %s", filter->text, name, value) :
				    lsk_format("%s %s", name, value);

	free(filter->text);
	filter->text = text;
}

static int range_set(struct lsk_filter *filter, const char *value, struct lsk_stream *stream)
{
	uint64_t *bounds[2] = { &filter->from, &filter->until }, first = 0, last = 0;
	char shown[2][32] = { "", "" }, *text;
	struct moment ends[2];
	int err = range_parse(ends, value);
	bool shares, relative;

	if (err || !stream)
		return err;
	shares = ends[0].kind == MOMENT_SHARE || ends[1].kind == MOMENT_SHARE;
	relative =
		shares || ends[0].kind == MOMENT_AFTER_FIRST || ends[1].kind == MOMENT_AFTER_FIRST;
	if (relative)
		lsk_stream_find_span(stream, &first, shares ? &last : NULL);
	if (relative && !first && lsk_stream_description(stream)->from_perf)
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"%s has no samples or kernel events to tell when it ran; give --time in seconds, as they are shown",
			lsk_stream_name(stream));

	for (int i = 0; i < 2; i++) {
		uint64_t ns = moment_to_ns(&ends[i], lsk_stream_time_to_ns(stream, first),
					   lsk_stream_time_to_ns(stream, last));

		/* The way to nanoseconds and back may round the first or the last sample away. */
		if (ends[i].kind == MOMENT_OPEN || (i == 0 && !ends[i].value) ||
		    (i == 1 && ends[i].kind == MOMENT_SHARE && ends[i].value == WHOLE))
			continue;
		/* Ranges that meet share no sample. */
		ns -= i == 1 && ends[i].kind != MOMENT_CLOCK && ns;
		*bounds[i] = LSK_MAX(lsk_stream_time_from_ns(stream, ns), 1);
		snprintf(shown[i], sizeof(shown[i]), "%" PRIu64 ".%09" PRIu64,
			 (uint64_t)(ns / NS_PER_S), (uint64_t)(ns % NS_PER_S));
	}
	text = lsk_format("%s,%s", shown[0], shown[1]);
	text_add(filter, "--time", text);
	free(text);
	return 0;
}

static int ids_add(struct lsk_map *ids, const char *name, const char *list)
{
	char *copy = lsk_strdup(list), *rest = copy;
	int err = 0;

	while (rest && !err) {
		uint64_t id = 0;

		err = lsk_option_number(name, strsep(&rest, ","), 0, INT32_MAX, &id);
		lsk_map_insert(ids, id);
	}
	free(copy);
	return err;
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
static int names_add(struct lsk_filter *filter, const struct known_option *known, const char *list)
{
	const char *start = list;

	for (const char *at = list;; at++) {
		if (*at && (*at != ',' || at[1] == ' '))
			continue;
		if (at == start)
			return lsk_fail(LSK_ERR_USAGE,
					"%s takes names with commas between, not '%s'", known->name,
					list);
		lsk_vec_push(&filter->names[known->list],
			     (struct lsk_filter_name){ lsk_format("%.*s", (int)(at - start), start),
						       false });
		if (!*at)
			return 0;
		start = at + 1;
	}
}

static int option_apply(struct lsk_filter *filter, const struct lsk_filter_option *given,
			struct lsk_stream *stream)
{
	const struct known_option *known = option_find(given->option);

	if (given->option == LSK_OPTION_TIME)
		return range_set(filter, given->value, stream);
	text_add(filter, known->name, given->value);
	if (given->option == 'C')
		return cpus_add(filter, given->value);
	if (known->list == LSK_FILTER_LISTS)
		return ids_add(given->option == 'p' ? &filter->pids : &filter->tids, known->name,
			       given->value);
	return names_add(filter, known, given->value);
}

int lsk_filter_option_take(lsk_filter_options *options, int option, const char *value)
{
	struct lsk_filter_option given = { option, value };
	struct lsk_filter trial = { 0 };
	int err = option_apply(&trial, &given, NULL);

	lsk_filter_free(&trial);
	lsk_vec_for_each(earlier, options) {
		if (option == LSK_OPTION_TIME && earlier->option == option)
			return lsk_fail(LSK_ERR_USAGE, "give --time once");
	}
	if (!err)
		lsk_vec_push(options, given);
	return err;
}

static int option_check(int option, struct lsk_stream *stream, const char *name)
{
	const struct known_option *known = option_find(option);
	const struct lsk_description *description;

	if (!stream && !known->folded)
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"%s has folded stacks, which only --symbols, --under and --hide can filter, not %s",
			name, known->name);
	if (!stream)
		return 0;
	description = lsk_stream_description(stream);
	if (option == 'C' && description->no_cpus)
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"%s does not say which CPU a sample is from; record with perf's --sample-cpu",
			name);
	if (option == LSK_OPTION_TIME && description->no_times)
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"%s does not say when a sample was taken; record with perf's -T",
				name);
	if (option == LSK_OPTION_UNDER && description->call_graph == LSK_CALL_GRAPH_NONE &&
	    !description->kernel_stacks)
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"%s has no stacks, which --under needs; record with -g", name);
	return 0;
}

int lsk_filter_build(struct lsk_filter *filter, const lsk_filter_options *options,
		     struct lsk_stream *stream, const char *name)
{
	lsk_vec_for_each(given, options) {
		int err = option_check(given->option, stream, name) ?:
				  option_apply(filter, given, stream);

		if (err)
			return err;
	}
	return 0;
}

void lsk_filter_warn(const struct lsk_filter *filter, const char *name)
{
	const uint64_t *samples = filter->samples;

	for (size_t i = 0; i < LSK_ARRAY_SIZE(known_options); i++) {
		if (!(filter->searched >> known_options[i].list & 1))
			continue;
		lsk_vec_for_each(wanted, &filter->names[known_options[i].list]) {
			if (!wanted->met)
				lsk_warn(
					"%s '%s' matches nothing in %s; it takes whole names, as 'lowskid report' shows them",
					known_options[i].name, wanted->text, name);
		}
	}
	if (!samples[LSK_KEPT] && samples[LSK_LEFT_OUT] + samples[LSK_HIDDEN])
		lsk_warn(
			"the filters leave none of the samples in %s%s", name,
			filter->from || filter->until ?
				"; a time counts from the first sample only if it has a unit, as in 2s" :
				"");
}

int lsk_take_filter(const struct lsk_given *given, void *field)
{
	return lsk_filter_option_take(field, (int)given->option->number, given->text);
}

#define FILTER(id) .take = lsk_take_filter, .number = (id), .flags = LSK_REPEATS

const struct lsk_option lsk_thread_filter_options[] = {
	{ "time", 0, "FROM,TO",
	  "2s,3.5s after the first sample; 10%,50%; or seconds as dump shows them. Either may be left out.",
	  FILTER(LSK_OPTION_TIME) },
	{ "pid", 'p', "PIDS", "only these processes", FILTER('p') },
	{ "tid", 't', "TIDS", "only these threads", FILTER('t') },
	{ "comms", 0, "NAMES", "only the threads with these names", FILTER(LSK_OPTION_COMMS) },
	{ "cpu", 'C', "CPUS", "only these CPUs, such as 0-3,8", FILTER('C') },
	{ 0 },
};

const struct lsk_option lsk_code_filter_options[] = {
	{ "dsos", 0, "NAMES", "only these programs and libraries", FILTER(LSK_OPTION_DSOS) },
	{ "symbols", 'S', "NAMES", "only these functions", FILTER('S') },
	{ "under", 0, "NAMES", "only these functions and what they call",
	  FILTER(LSK_OPTION_UNDER) },
	{ "hide", 0, "NAMES", "leave out these polling loops, and say how much that was",
	  FILTER(LSK_OPTION_HIDE) },
	{ 0 },
};
