// SPDX-License-Identifier: GPL-2.0
#include "base/cpuid.h"
#include "base/files/create.h"
#include "cli/command.h"
#include "cli/counting.h"
#include "commands/stat/render.h"

#define DEFAULT_EVENTS "cycles,instructions,branches,branch-misses"
#define MOST_RUNS      100000

enum {
	OPTION_PER_THREAD = 0x2000
};

static const char usage[] =
	"Usage: lowskid stat [OPTION]... [-- COMMAND]\n"
	"Count events.\n"
	"\n"
	"  -e, --event LIST        such as cycles:u,{branches,branch-misses},r20d1; see 'lowskid list'\n"
	"  -A, --no-aggr           a row for each CPU\n"
	"      --per-thread        a row for each thread\n"
	"  -r, --repeat N          run the command N times, and give means with their spread\n"
	"  -o, --output FILE       write the results there, apart from the command's output\n" LSK_COUNTING_HELP
	"\n"
	"Examples:\n"
	"  lowskid stat -- ./server\n"
	"  lowskid stat -e cycles,instructions -I 1000 -p 4242\n";

struct stat_command {
	struct lsk_counting counting;
	LSK_VEC(const char *) event_lists;
	uint64_t runs;
	struct lsk_evlist list;
	struct lsk_schedule schedule;
	struct lsk_stat interval;
	struct lsk_stat total;
	struct lsk_stat_printer printer;
};

/* Gives 1 once it has printed the help. */
static int option_take(void *context, int option)
{
	struct stat_command *stat = context;

	switch (option) {
	case 'e':
		lsk_vec_push(&stat->event_lists, optarg);
		return 0;
	case 'A':
		stat->counting.request.per_cpu = true;
		return 0;
	case OPTION_PER_THREAD:
		stat->counting.request.per_thread = true;
		return 0;
	case 'r':
		return lsk_option_number("-r", optarg, 1, MOST_RUNS, &stat->runs);
	default:
		return lsk_counting_option(&stat->counting, option);
	}
}

static int options_parse(struct stat_command *stat, int argc, char **argv)
{
	static const struct option options[] = {
		{ "event", required_argument, NULL, 'e' },
		{ "no-aggr", no_argument, NULL, 'A' },
		{ "per-thread", no_argument, NULL, OPTION_PER_THREAD },
		{ "repeat", required_argument, NULL, 'r' },
		{ "help", no_argument, NULL, 'h' },
		LSK_COUNTING_OPTIONS,
		{ 0 },
	};
	const struct lsk_count_request *request = &stat->counting.request;
	static const struct lsk_syntax syntax = { usage, "+:e:Ar:h" LSK_COUNTING_LETTERS, options,
						  option_take };
	int err = lsk_options_parse(&syntax, stat, argc, argv);

	if (!err)
		err = lsk_counting_options_finish(&stat->counting, argc, argv);
	if (!err && stat->runs > 1 && (!stat->counting.target.command || request->interval_ms))
		return lsk_fail(LSK_ERR_USAGE, "-r needs a command, and cannot go with -I");
	if (!err && request->per_thread &&
	    (request->per_cpu || request->no_multiplex || stat->runs > 1))
		return lsk_fail(
			LSK_ERR_USAGE,
			"--per-thread splits one run of all CPUs, so it cannot go with -A, -r or --no-multiplex");
	return err;
}

static int events_schedule(struct stat_command *stat)
{
	int err = lsk_counting_cores(&stat->counting, &stat->list.cores);

	if (!err && !stat->event_lists.count) {
		lsk_note("counting -e " DEFAULT_EVENTS);
		lsk_vec_push(&stat->event_lists, DEFAULT_EVENTS);
	}
	lsk_vec_for_each(events, &stat->event_lists)
		err = err ? err : lsk_evlist_parse(&stat->list, *events);
	lsk_vec_for_each(evsel, &stat->list.evsels) {
		if (!err && evsel->period)
			err = lsk_fail(LSK_ERR_USAGE, "'%s' has a period, which is for 'record'",
				       evsel->name);
	}
	if (err)
		return err;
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
	lsk_stat_print_interval(&stat->printer, &stat->interval);
	lsk_stat_free(&stat->interval);
}

static void total_take(void *context, const struct lsk_readouts *readouts, bool is_last)
{
	struct stat_command *stat = context;

	readouts_take(stat, &stat->total, readouts, is_last);
}

static void turns_warn(const struct lsk_stat *total)
{
	lsk_vec_for_each(row, &total->rows) {
		if (!row->count.count) {
			lsk_warn(
				"the run ended before '%s' had a turn on the counters; run for longer, or use --no-multiplex",
				row->evsel->name);
			return;
		}
	}
}

static int stat_run(struct stat_command *stat)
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
		.format = stat->counting.format,
		.emulated = lsk_cpuid_is_emulated(),
		.per_cpu = request->per_cpu,
		.per_thread = request->per_thread,
		.has_intervals = request->interval_ms,
	};
	if (!stat->printer.out)
		return LSK_ERR_SYSTEM;

	for (uint64_t run = 0; run < stat->runs && !err && !outcome.status && !outcome.interrupted;
	     run++)
		err = lsk_count_run(request, &outcome);
	if (stat->total.seconds.count) {
		lsk_stat_print_total(&stat->printer, &stat->total);
		turns_warn(&stat->total);
	}
	if (lsk_counting_output_close(&stat->counting, stat->printer.out))
		return LSK_ERR_SYSTEM;
	return err ? err : outcome.status;
}

int lsk_cmd_stat(int argc, char **argv)
{
	struct stat_command stat = { .runs = 1 };
	int status = options_parse(&stat, argc, argv);

	if (!status)
		status = events_schedule(&stat);
	if (!status)
		status = stat_run(&stat);
	else if (status > 0)
		status = 0;

	json_decref(stat.printer.intervals);
	lsk_stat_free(&stat.interval);
	lsk_stat_free(&stat.total);
	lsk_schedule_free(&stat.schedule);
	lsk_evlist_free(&stat.list);
	lsk_vec_free(&stat.event_lists);
	lsk_target_free(&stat.counting.target);
	return status;
}
