// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/cpuid.h"
#include "base/files/create.h"
#include "base/files/file.h"
#include "cli/command.h"
#include "cli/counting.h"
#include "commands/topdown/functions_run.h"
#include "commands/topdown/import/import.h"
#include "commands/topdown/locate.h"
#include "commands/topdown/plan.h"
#include "commands/topdown/render.h"
#include "pmu/perfmon.h"

#define BUILT_IN_LEVELS		3
#define MOST_INTERVALS_A_SECOND 50000

enum {
	OPTION_ALL = 0x2000,
	OPTION_CPU,
	OPTION_IMPORT,
	OPTION_LOCATE,
	OPTION_PER_FUNCTION,
	OPTION_SMT,
	OPTION_NO_SMT,
	OPTION_USER,
	OPTION_KERNEL,
};

static const char usage[] =
	"Usage: lowskid topdown [OPTION]... [-- COMMAND]\n"
	"       lowskid topdown --import FILE --cpu NAME [OPTION]...\n"
	"Say which stage of the pipeline holds a program back.\n"
	"\n"
	"  -l, --level N           how deep to go: 1 to 3, or to 6 with --perfmon (1)\n"
	"      --all               also show the nodes that are under their thresholds\n"
	"      --locate            go to level 3, then run again and sample the bottleneck's event\n"
	"      --per-function      also estimate each function's buckets, from short intervals\n"
	"      --hide NAMES        leave out the intervals in these functions, such as a polling loop\n"
	"  -F, --freq HZ           how many such intervals a second (4000)\n"
	"      --all-user          count in user mode only\n"
	"      --all-kernel        count in kernel mode only\n"
	"  -o, --output FILE       also save the results as JSON, which 'diff' reads\n" LSK_COUNTING_HELP
	"\n"
	"      --import FILE       compute from the output of 'perf stat'; - is standard input\n"
	"      --cpu NAME          the CPU that counted it, such as skx, icx, spr, adl or gnr\n"
	"      --smt, --no-smt     whether SMT was on; by default, the events tell\n"
	"\n"
	"Examples:\n"
	"  lowskid topdown --locate -- ./server\n"
	"  lowskid topdown --import counts.txt --cpu icx -l2\n";

struct topdown_command {
	struct lsk_counting counting;
	uint64_t level; /* 0 if not given. */
	bool has_format;
	bool show_all;
	bool locate;
	bool per_function;
	const char *modes;
	const char *import;
	const char *cpu; /* A model's name with --import, and else a list of CPUs. */
	enum lsk_smt smt;

	struct lsk_topdown_plan plan;
	struct lsk_topdown total;
	lsk_topdown_vec intervals;
	struct lsk_function_run functions;
};

static bool command_splits(const struct topdown_command *command)
{
	return command->per_function || command->functions.hidden.count;
}

static int import_options_check(const struct topdown_command *command, int argc)
{
	const struct lsk_counting *counting = &command->counting;
	const struct lsk_target *target = &counting->target;

	if (!command->cpu)
		return lsk_fail(
			LSK_ERR_USAGE,
			"--import needs --cpu NAME, such as icx, because the formulas differ by CPU");
	if (optind < argc || target->pids.count || target->tids.count || target->all_tasks ||
	    lsk_cpuset_count(&target->cpus) || target->delay_ms || target->no_inherit ||
	    target->as_root || counting->request.interval_ms || counting->request.no_multiplex ||
	    *command->modes || command->locate || command_splits(command))
		return lsk_fail(
			LSK_ERR_USAGE,
			"--import measures nothing; leave out the command and the options for measuring");
	return 0;
}

static int split_options_check(struct topdown_command *command)
{
	const struct lsk_count_request *request = &command->counting.request;

	if (!command_splits(command)) {
		if (command->functions.frequency)
			return lsk_fail(LSK_ERR_USAGE, "-F goes with --per-function or --hide");
		return 0;
	}
	if (request->interval_ms || request->no_multiplex || *command->modes == 'k')
		return lsk_fail(
			LSK_ERR_USAGE,
			"--per-function and --hide split one run in user mode, so they cannot go with -I, --no-multiplex or --all-kernel");
	if (!*command->modes)
		lsk_note(
			"counting --all-user, which keeps the timer's own interrupts out of the buckets");
	command->modes = "u";
	return 0;
}

static int output_options_check(const struct topdown_command *command)
{
	const struct lsk_counting *counting = &command->counting;

	if (counting->output && lsk_path_is_stdout(counting->output) && command->has_format &&
	    counting->format != LSK_TABLE_JSON)
		return lsk_fail(LSK_ERR_USAGE,
				"-o - prints JSON alone; leave out --format, or give -o a file");
	if (counting->output || counting->format != LSK_TABLE_CSV || !command->locate)
		return 0;
	if (command->per_function || counting->request.interval_ms || command->show_all)
		return lsk_fail(
			LSK_ERR_USAGE,
			"the CSV of --locate has the located code alone, and nothing of -I, --all or --per-function; use --format json, or add -o FILE");
	return 0;
}

static int options_check(struct topdown_command *command, int argc, char **argv)
{
	int err = output_options_check(command);

	if (err)
		return err;
	if (command->level > BUILT_IN_LEVELS && !command->counting.perfmon)
		return lsk_fail(LSK_ERR_USAGE, "levels past %d need --perfmon DIR",
				BUILT_IN_LEVELS);
	if (command->import)
		return import_options_check(command, argc);
	if (command->smt)
		return lsk_fail(LSK_ERR_USAGE, "--smt and --no-smt go with --import");
	if (command->locate && optind == argc)
		return lsk_fail(
			LSK_ERR_USAGE,
			"--locate measures twice, so it needs a command; beside -p or -C, '-- sleep 5' sets the time");
	if (!command->level)
		command->level = command->locate ? BUILT_IN_LEVELS : 1;
	if (command->cpu && lsk_cpuset_count(&command->counting.target.cpus))
		return lsk_fail(LSK_ERR_USAGE,
				"-C and --cpu are one option; give one list, such as 2,4-5");
	if (command->cpu && lsk_cpuset_parse(&command->counting.target.cpus, command->cpu))
		return lsk_fail(LSK_ERR_USAGE, "%s; a model's name goes with --import",
				lsk_error_message());
	err = split_options_check(command);
	if (err)
		return err;
	if (command->locate)
		lsk_target_allow_reruns(&command->counting.target, true);
	return lsk_counting_options_finish(&command->counting, argc, argv);
}

/* Gives 1 once it has printed the help. */
static int option_take(void *context, int option)
{
	struct topdown_command *command = context;

	switch (option) {
	case 'l':
		return lsk_option_number("-l", optarg, 1, LSK_TOPDOWN_MAX_LEVEL, &command->level);
	case OPTION_ALL:
		command->show_all = true;
		return 0;
	case OPTION_LOCATE:
		command->locate = true;
		return 0;
	case OPTION_PER_FUNCTION:
		command->per_function = true;
		return 0;
	case LSK_OPTION_HIDE:
		return lsk_filter_option_take(&command->functions.hidden, option, optarg);
	case 'F':
		return lsk_option_number("-F", optarg, 1, MOST_INTERVALS_A_SECOND,
					 &command->functions.frequency);
	case OPTION_USER:
	case OPTION_KERNEL:
		if (*command->modes == (option == OPTION_USER ? 'k' : 'u'))
			return lsk_fail(
				LSK_ERR_USAGE,
				"--all-user and --all-kernel exclude each other; leave out both to count both modes");
		command->modes = option == OPTION_USER ? "u" : "k";
		return 0;
	case OPTION_IMPORT:
		if (command->import)
			return lsk_fail(
				LSK_ERR_USAGE,
				"--import takes one file; to sum several, use 'cat FILE... | lowskid topdown --import -'");
		command->import = optarg;
		return 0;
	case OPTION_CPU:
		command->cpu = optarg;
		return 0;
	case OPTION_SMT:
	case OPTION_NO_SMT:
		if (command->smt == (option == OPTION_SMT ? LSK_SMT_OFF : LSK_SMT_ON))
			return lsk_fail(LSK_ERR_USAGE, "--smt and --no-smt exclude each other");
		command->smt = option == OPTION_SMT ? LSK_SMT_ON : LSK_SMT_OFF;
		return 0;
	case LSK_OPTION_COUNT_FORMAT:
		command->has_format = true;
		return lsk_counting_option(&command->counting, option);
	default:
		return lsk_counting_option(&command->counting, option);
	}
}

static int options_parse(struct topdown_command *command, int argc, char **argv)
{
	/* Of two options with one name, getopt_long() takes the first. */
	static const struct option options[] = {
		{ "level", required_argument, NULL, 'l' },
		{ "all", no_argument, NULL, OPTION_ALL },
		{ "all-user", no_argument, NULL, OPTION_USER },
		{ "all-kernel", no_argument, NULL, OPTION_KERNEL },
		{ "import", required_argument, NULL, OPTION_IMPORT },
		{ "cpu", required_argument, NULL, OPTION_CPU },
		{ "locate", no_argument, NULL, OPTION_LOCATE },
		{ "per-function", no_argument, NULL, OPTION_PER_FUNCTION },
		{ "hide", required_argument, NULL, LSK_OPTION_HIDE },
		{ "freq", required_argument, NULL, 'F' },
		{ "smt", no_argument, NULL, OPTION_SMT },
		{ "no-smt", no_argument, NULL, OPTION_NO_SMT },
		{ "help", no_argument, NULL, 'h' },
		LSK_COUNTING_OPTIONS,
		{ 0 },
	};
	static const struct lsk_syntax syntax = { usage, "+:l:F:h" LSK_COUNTING_LETTERS, options,
						  option_take };
	int err = lsk_options_parse(&syntax, command, argc, argv);

	return err ? err : options_check(command, argc, argv);
}

static void gaps_warn(const struct topdown_command *command, const struct lsk_topdown_tree *tree)
{
	const struct lsk_model *model = tree->method->core.model;
	char *missing = lsk_names_join(&tree->missing, " ");
	char *done_without = lsk_names_join(&tree->done_without, " ");

	if (command->level > (uint64_t)tree->method->depth)
		lsk_note("the tree of %s ends at level %d", model->title, tree->method->depth);
	if (tree->left_out.count && command->import)
		lsk_warn("%zu nodes of %s are left out, for want of: %s", tree->left_out.count,
			 model->title, missing);
	else if (tree->left_out.count)
		lsk_warn(
			"%zu nodes of %s are left out, because the run ended before their counters had a turn; run for longer, or use --no-multiplex",
			tree->left_out.count, model->title);
	if (tree->done_without.count && tree->nodes.count && command->import)
		lsk_warn("some nodes are approximate, for want of: %s", done_without);
	free(missing);
	free(done_without);
}

static size_t nodes_count(const struct lsk_topdown *topdown)
{
	size_t count = 0;

	for (size_t i = 0; i < topdown->count; i++)
		count += topdown->trees[i].nodes.count;
	return count;
}

/* Closes @saved. */
static int report_print(const struct topdown_command *command, struct lsk_topdown_report *report,
			FILE *saved)
{
	const struct lsk_counting *counting = &command->counting;

	report->show_all = command->show_all;
	for (size_t i = 0; i < report->total->count; i++)
		gaps_warn(command, &report->total->trees[i]);
	if (counting->output)
		lsk_topdown_print(report, LSK_TABLE_JSON, saved);
	if (!counting->output || saved != stdout)
		lsk_topdown_print(report, counting->format, stdout);
	return lsk_counting_output_close(counting, saved);
}

static int import_refuse(const struct topdown_command *command, const struct lsk_topdown *total)
{
	char *missing;

	if (!total->count)
		return lsk_fail(LSK_ERR_DATA, "%s counted no slots or cycles", command->import);
	missing = lsk_names_join(&total->trees[0].missing, " ");
	lsk_error_set(
		"%s lacks the raw Top-Down counts of %s; check --cpu, or have 'perf stat -e' count: %s",
		command->import, total->trees[0].method->core.model->title, missing);
	free(missing);
	return LSK_ERR_DATA;
}

static void parts_note(const struct lsk_stat_parts *parts)
{
	if (parts->runs > 1)
		lsk_note("this is the sum of %zu runs", parts->runs);
	if (parts->cgroups > 1)
		lsk_note("this is the sum of %zu cgroups", parts->cgroups);
	if (parts->inner_cgroups)
		lsk_note(
			"%zu of the cgroups lie under another, whose counts already include theirs",
			parts->inner_cgroups);
}

static int import_report(const struct topdown_command *command,
			 const struct lsk_topdown_import *import)
{
	struct lsk_topdown_report report = { &import->total, .intervals = &import->intervals };
	FILE *saved;

	if (import->other_mode_rows)
		lsk_warn(
			"%zu rows are left out, because their :u or :k differs from the first row's",
			import->other_mode_rows);
	if (!nodes_count(&import->total))
		return import_refuse(command, &import->total);
	parts_note(&import->parts);
	saved = lsk_output_open(command->counting.output);
	return saved ? report_print(command, &report, saved) : LSK_ERR_SYSTEM;
}

static int topdown_import(const struct topdown_command *command)
{
	const char *path = strcmp(command->import, "-") == 0 ? "/dev/stdin" : command->import;
	struct lsk_topdown_import import;
	struct lsk_cores cores;
	int err = lsk_cores_of_name(&cores, command->cpu);
	size_t size;
	char *text;

	if (!err && command->counting.perfmon)
		err = lsk_perfmon_load(&cores, command->counting.perfmon);
	if (err)
		return err;
	text = lsk_file_read(path, LSK_IMPORT_MAX_BYTES, &size);
	if (!text)
		return LSK_ERR_SYSTEM;

	err = lsk_topdown_import(&import, text, size, &cores, command->smt, command->level);
	if (err)
		lsk_error_set("%s: %s", command->import, lsk_error_message());
	else
		err = import_report(command, &import);
	lsk_topdown_import_free(&import);
	free(text);
	return err;
}

static void interval_take(void *context, const struct lsk_readouts *readouts, bool is_last)
{
	struct topdown_command *command = context;

	(void)is_last;
	lsk_topdown_of_readouts(lsk_vec_push(&command->intervals, (struct lsk_topdown){ 0 }),
				&command->plan, readouts);
}

static void total_take(void *context, const struct lsk_readouts *readouts, bool is_last)
{
	struct topdown_command *command = context;

	(void)is_last;
	lsk_topdown_of_readouts(&command->total, &command->plan, readouts);
}

static int measured_report(const struct topdown_command *command,
			   const struct lsk_run_outcome *outcome, FILE *saved)
{
	struct lsk_topdown_report report = { &command->total, &command->intervals,
					     .emulated = lsk_cpuid_is_emulated(),
					     .per_function = command->per_function };
	struct lsk_location location = { .status = outcome->status };
	char *failure = NULL;
	int err;

	/* The tree is worth having even if the second run fails. */
	if (command->locate && !outcome->status && !outcome->interrupted &&
	    lsk_topdown_locate(&location, &command->total, &command->counting.target,
			       command->modes, &command->functions.hidden))
		failure = lsk_strdup(lsk_error_message());
	if (command_splits(command))
		report.split = &command->functions.split;
	if (location.capture.reader.stream && !failure) {
		report.located_node = location.node;
		report.profile = &location.profile;
		report.rows = &location.rows;
	}
	err = report_print(command, &report, saved);
	if (!err && failure)
		err = lsk_fail(LSK_ERR_SYSTEM, "cannot locate %s: %s", location.node, failure);
	lsk_location_free(&location);
	free(failure);
	return err ? err : location.status;
}

static int topdown_measure(struct topdown_command *command)
{
	struct lsk_count_request *request = &command->counting.request;
	struct lsk_run_outcome outcome = { 0 };
	struct lsk_cores cores;
	int err = lsk_counting_cores(&command->counting, &cores);
	FILE *saved;

	if (!err)
		err = lsk_topdown_plan_init(&command->plan, &cores, command->level, command->modes);
	if (err)
		return err;
	saved = lsk_output_open(command->counting.output);
	if (!saved)
		return LSK_ERR_SYSTEM;

	request->list = &command->plan.list;
	request->schedule = &command->plan.schedule;
	request->on_interval = interval_take;
	request->on_total = total_take;
	request->context = command;
	lsk_schedule_warn(request->list);
	if (command->plan.is_ungrouped)
		lsk_warn(
			"this level has too many events to count a formula's inputs together; trust it for a steady workload only");
	if (command_splits(command)) {
		err = lsk_function_run_measure(&command->functions, &command->total, &command->plan,
					       request->target);
		outcome.status = command->functions.status;
	} else {
		err = lsk_count_run(request, &outcome);
	}
	if (!err && nodes_count(&command->total))
		return measured_report(command, &outcome, saved);

	lsk_counting_output_close(&command->counting, saved);
	if (err || outcome.status)
		return err ? err : outcome.status;
	if (command->functions.split.hidden)
		return lsk_fail(
			LSK_ERR_DATA,
			"every interval began or ended in hidden code; raise -F, or use 'record --stamp-counters'");
	return lsk_fail(LSK_ERR_DATA, "nothing was counted: the target hardly ran; run for longer");
}

int lsk_cmd_topdown(int argc, char **argv)
{
	struct topdown_command command = { .modes = "" };
	int status = options_parse(&command, argc, argv);

	if (!status)
		status = command.import ? topdown_import(&command) : topdown_measure(&command);
	else if (status > 0)
		status = 0;

	lsk_vec_for_each(interval, &command.intervals)
		lsk_topdown_free(interval);
	lsk_vec_free(&command.intervals);
	lsk_topdown_free(&command.total);
	lsk_function_run_free(&command.functions);
	lsk_topdown_plan_free(&command.plan);
	lsk_target_free(&command.counting.target);
	return status;
}
