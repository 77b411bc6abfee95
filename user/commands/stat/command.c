// SPDX-License-Identifier: GPL-2.0
#include "base/cpuid.h"
#include "base/files/create.h"
#include "capture/perf/events/access.h"
#include "cli/command.h"
#include "cli/counting.h"
#include "commands/stat/render.h"
#include "commands/stat/run.h"
#include "pmu/encoding.h"

#define MOST_RUNS 100000

struct stat_command {
	struct lsk_counting counting;
	LSK_VEC(const char *) event_lists;
	uint64_t runs;
	bool is_detailed;
	bool of_regions;
	const char *separator;
	struct lsk_evlist list;
	struct lsk_schedule schedule;
	struct lsk_uncore uncore;
	struct lsk_stat interval;
	struct lsk_stat total;
	struct lsk_stat_printer printer;
};

static int options_check(struct stat_command *stat, const struct lsk_cmdline *cmdline)
{
	const struct lsk_count_request *request = &stat->counting.request;
	int err = lsk_counting_take_cmdline(&stat->counting, cmdline);

	if (err)
		return err;
	if (stat->runs > 1 && (!stat->counting.target.command || request->interval_ms))
		return lsk_fail(LSK_ERR_USAGE, "-r needs a command, and cannot go with -I");
	if (request->per_thread && (request->per_cpu || request->no_multiplex || stat->runs > 1))
		return lsk_fail(
			LSK_ERR_USAGE,
			"--per-thread splits one run of all CPUs, so it cannot go with -A, -r or --no-multiplex");
	return 0;
}

/* Those of 'perf stat', as far as this machine and this user can have them. */
static char *default_events(const struct stat_command *stat)
{
	const struct lsk_cores *cores = &stat->list.cores;
	const struct lsk_cpu_caps *caps = &cores->kinds[0].caps;
	GString *events = g_string_new("task-clock");

	if (!caps->user_only || !stat->counting.request.per_thread)
		g_string_append(events, ",context-switches,cpu-migrations");
	g_string_append(events, ",page-faults");
	if (lsk_cores_have_pmu(cores))
		g_string_append(events, ",cycles,instructions,branches,branch-misses");
	else
		lsk_note(
			"there is no PMU here that lowskid can use, so no cycles, instructions or branches; 'lowskid doctor' says why");
	if (lsk_cores_have_pmu(cores) && caps->metrics)
		g_string_append(
			events,
			",slots,topdown-retiring,topdown-bad-spec,topdown-fe-bound,topdown-be-bound");
	return g_string_free(events, false);
}

/* Those of perf's -d that every kind of core here has. */
static char *cache_events(const struct lsk_cores *cores)
{
	static const char *const names[] = { "L1-dcache-loads", "L1-dcache-load-misses",
					     "LLC-loads", "LLC-load-misses" };
	GString *events = g_string_new(NULL);

	for (size_t i = 0; lsk_cores_have_pmu(cores) && i < LSK_ARRAY_SIZE(names); i++) {
		struct lsk_encoding encoding;
		bool is_known = true;

		for (size_t kind = 0; kind < cores->count; kind++)
			is_known &=
				!lsk_encoding_parse(&encoding, cores->kinds[kind].model, names[i]);
		if (is_known)
			g_string_append_printf(events, "%s%s", events->len ? "," : "", names[i]);
		else
			lsk_note("-d leaves out %s, which this CPU lacks", names[i]);
	}
	if (!lsk_cores_have_pmu(cores))
		lsk_note("-d adds the caches' events, which need a PMU");
	return g_string_free(events, !events->len);
}

/* The events of other PMUs go to the uncore, and the rest to the list. */
static int events_parse(struct stat_command *stat, const char *text)
{
	g_autoptr(GString) rest = g_string_new(NULL);
	bool in_group = false, has_uncore = false;

	while (*text) {
		size_t length = lsk_event_text_length(text);
		g_autofree char *event = g_strstrip(g_strndup(text, length));
		int err;

		if (in_group || !lsk_sysfs_event_is_meant(event)) {
			in_group = text[length] == '{' || (in_group && text[length] != '}');
			g_string_append_len(rest, text, (gssize)(length + !!text[length]));
		} else {
			err = lsk_uncore_add(&stat->uncore, LSK_SYSFS_PMUS, event);
			if (err)
				return err;
			has_uncore = true;
		}
		text += length + !!text[length];
	}
	if (has_uncore && g_str_has_suffix(rest->str, ","))
		g_string_truncate(rest, rest->len - 1);
	return has_uncore && !rest->len ? 0 : lsk_evlist_parse(&stat->list, rest->str);
}

static int uncore_open(struct stat_command *stat, bool wants_usual)
{
	int err = lsk_uncore_open(&stat->uncore, &stat->counting.target);

	if (err || stat->uncore.events.count || !wants_usual ||
	    !lsk_perf_allows(LSK_PERF_WHOLE_CPUS))
		return err;
	lsk_uncore_add_memory(&stat->uncore, LSK_SYSFS_PMUS);
	lsk_uncore_add_energy_and_frequency(&stat->uncore, LSK_SYSFS_PMUS);
	if (lsk_uncore_open(&stat->uncore, &stat->counting.target)) {
		lsk_note("there are no counts of the whole machine, as %s", lsk_error_message());
		lsk_uncore_free(&stat->uncore);
	}
	return 0;
}

static int events_schedule(struct stat_command *stat)
{
	int err = lsk_counting_cores(&stat->counting, &stat->list.cores, false);
	g_autofree char *usual = NULL, *caches = NULL;

	if (err)
		return err;
	stat->list.only_counts = true;
	if (!stat->event_lists.count) {
		usual = default_events(stat);
		lsk_note("counting -e %s", usual);
		lsk_vec_push(&stat->event_lists, usual);
	}
	caches = stat->is_detailed ? cache_events(&stat->list.cores) : NULL;
	if (caches)
		lsk_vec_push(&stat->event_lists, caches);
	lsk_vec_for_each(events, &stat->event_lists) {
		err = events_parse(stat, *events);
		if (err)
			return err;
	}
	/* A driver needs something to count. */
	err = stat->list.evsels.count ? 0 : lsk_evlist_parse(&stat->list, "task-clock");
	if (err)
		return err;
	err = uncore_open(stat, stat->is_detailed || (usual && stat->counting.target.all_tasks));
	if (err)
		return err;
	lsk_vec_for_each(evsel, &stat->list.evsels) {
		if (evsel->period)
			return lsk_fail(LSK_ERR_USAGE, "'%s' has a period, which is for 'record'",
					evsel->name);
	}
	lsk_schedule_warn(&stat->list);
	return lsk_schedule_build(&stat->schedule, &stat->list);
}

static void readouts_take(const struct stat_command *stat, struct lsk_stat *into,
			  const struct lsk_readouts *readouts, bool is_last)
{
	if (readouts->thread || !stat->counting.request.per_thread)
		lsk_stat_add(into, readouts);
	if (is_last)
		lsk_stat_end_run(into, readouts);
}

static void interval_take(void *context, const struct lsk_readouts *readouts, bool is_last)
{
	struct stat_command *stat = context;

	readouts_take(stat, &stat->interval, readouts, is_last);
	if (!is_last)
		return;
	lsk_uncore_read(&stat->uncore);
	lsk_stat_print_interval(&stat->printer, &stat->interval);
	lsk_stat_free(&stat->interval);
}

static void total_take(void *context, const struct lsk_readouts *readouts, bool is_last)
{
	struct stat_command *stat = context;

	readouts_take(stat, &stat->total, readouts, is_last);
}

static void uncounted_warn(const struct lsk_stat *total)
{
	lsk_vec_for_each(row, &total->rows) {
		if (!row->count.count) {
			lsk_warn(
				"'%s' was not counted: the events are multiplexed, and the run ended before it was scheduled; run for longer, stop other users of the PMU, or use --no-multiplex",
				row->evsel->name);
			return;
		}
	}
}

static int events_count(struct stat_command *stat, enum lsk_output_format format)
{
	struct lsk_count_request *request = &stat->counting.request;
	struct lsk_run_outcome outcome = { 0 };
	int err = 0;

	/* The runs need not agree, since their spread is shown. */
	if (stat->runs > 1)
		lsk_target_allow_reruns(&stat->counting.target, false);
	request->list = &stat->list;
	request->schedule = &stat->schedule;
	request->on_interval = interval_take;
	request->on_total = total_take;
	request->context = stat;
	stat->printer = (struct lsk_stat_printer){
		.out = lsk_output_open(stat->counting.output),
		.format = format,
		.separator = stat->separator,
		.uncore = &stat->uncore,
		.emulated = lsk_cpuid_is_emulated(),
		.per_cpu = request->per_cpu,
		.per_thread = request->per_thread,
		.has_intervals = request->interval_ms,
	};
	if (!stat->printer.out)
		return LSK_ERR_SYSTEM;

	for (uint64_t run = 0; run < stat->runs && !err && !outcome.status && !outcome.interrupted;
	     run++) {
		err = lsk_count_run(request, &outcome);
		if (!err && lsk_target_measures_command(request->target))
			lsk_stat_add_times(&stat->total, outcome.cpu_seconds,
					   outcome.system_seconds);
	}
	if (stat->total.seconds.count) {
		lsk_uncore_read(&stat->uncore);
		lsk_stat_print_total(&stat->printer, &stat->total);
		uncounted_warn(&stat->total);
	}
	if (lsk_counting_output_close(&stat->counting, stat->printer.out))
		return LSK_ERR_SYSTEM;
	return err ? err : outcome.status;
}

static int regions_count(struct stat_command *stat, enum lsk_output_format format)
{
	g_autofree char *events = NULL;

	lsk_vec_push(&stat->event_lists, NULL);
	events = g_strjoinv(",", (char **)stat->event_lists.items);
	return lsk_regions_count(&stat->counting, events, format);
}

static int events_run(struct stat_command *stat, enum lsk_output_format format)
{
	int err = events_schedule(stat);

	if (err)
		return err;
	return events_count(stat, format);
}

static int stat_run(struct lsk_cmdline *cmdline)
{
	struct stat_command *stat = cmdline->request;
	int status = options_check(stat, cmdline);

	if (!status)
		status = stat->of_regions ? regions_count(stat, cmdline->format) :
					    events_run(stat, cmdline->format);

	json_decref(stat->printer.intervals);
	lsk_stat_free(&stat->interval);
	lsk_stat_free(&stat->total);
	lsk_uncore_free(&stat->uncore);
	lsk_schedule_free(&stat->schedule);
	lsk_evlist_free(&stat->list);
	lsk_vec_free(&stat->event_lists);
	lsk_target_free(&stat->counting.target);
	return status;
}

static int metrics_refuse(const struct lsk_given *given, void *field)
{
	const char *level = strstr(given->text, "opdownL") ?: strstr(given->text, "tma_L");
	int depth = level ? (int)strtol(strchr(level, 'L') + 1, NULL, 10) : 3;

	(void)field;
	return lsk_fail(
		LSK_ERR_USAGE,
		"stat has no %s; 'lowskid topdown -l%d' gives the Top-Down metrics, and stat gives IPC and miss rates beside their events",
		given->name, depth);
}

static const struct lsk_option options[] = {
	{ "event", 'e', "LIST",
	  "such as cycles:u,{branches,branch-misses},r20d1,page-faults; see 'lowskid list'",
	  LSK_TEXTS(struct stat_command, event_lists) },
	{ "detailed", 'd', NULL,
	  "also the caches' loads and misses, and memory traffic, energy and frequency",
	  LSK_FLAG(struct stat_command, is_detailed) },
	{ "field-separator", 'x', "TEXT", "perf's columns with this between them, and no heading",
	  LSK_TEXT(struct stat_command, separator), .excludes = "format" },
	{ "metrics", 'M', "LIST", LSK_TAKE_WHOLE(metrics_refuse) },
	{ "no-aggr", 'A', NULL, "a row for each CPU",
	  LSK_FLAG(struct stat_command, counting.request.per_cpu) },
	{ "per-thread", 0, NULL, "a row for each thread",
	  LSK_FLAG(struct stat_command, counting.request.per_thread) },
	{ "regions", 0, NULL, "counts and Top-Down for each stage that the program stamps",
	  LSK_FLAG(struct stat_command, of_regions),
	  .excludes =
		  "detailed field-separator no-aggr per-thread repeat interval-print no-multiplex" },
	{ "repeat", 'r', "N", "run the command N times, and give means with their spread",
	  LSK_NUMBER(struct stat_command, runs, 1, MOST_RUNS) },
	{ "output", 'o', "FILE", "write the results there, apart from the command's output",
	  LSK_TEXT(struct stat_command, counting.output) },
	{ 0 },
};

const struct lsk_subcommand lsk_command_stat = {
	.name = "stat",
	.summary = "count events",
	.synopsis = "[OPTION]... [-- COMMAND]",
	.description =
		"Count events. Without -e, they are those of 'perf stat' that this machine has.",
	.examples = "lowskid stat -- ./server\n"
		    "lowskid stat -e cycles,instructions -I 1000 -p 4242",
	.groups = { { .options = options }, LSK_COUNTING_GROUPS(struct stat_command, counting) },
	.formats = LSK_FORMATS_TABLE,
	.runs_workload = true,
	LSK_REQUEST(struct stat_command, .runs = 1),
	.run = stat_run,
};
