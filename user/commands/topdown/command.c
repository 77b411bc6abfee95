// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/cpuid.h"
#include "base/files/create.h"
#include "base/files/file.h"
#include "cli/counting.h"
#include "cli/reading_filter.h"
#include "commands/topdown/render.h"
#include "commands/topdown/run.h"
#include "pmu/perfmon.h"

#define BUILT_IN_LEVELS 3
#define MOST_FREQUENCY	50000
#define MOST_LOCATED	6

enum mode {
	MODE_BOTH,
	MODE_USER,
	MODE_KERNEL,
};

static const char *const modifiers[] = { [MODE_BOTH] = "", [MODE_USER] = "u", [MODE_KERNEL] = "k" };

struct request {
	struct lsk_counting counting;
	int level; /* 0 if not given. */
	bool show_all;
	const char *locate; /* The nodes, "" for the bottleneck, or NULL. */
	bool per_function;
	lsk_filter_options hidden;
	uint64_t frequency;
	enum mode mode;
	const char *import;
	const char *cpu; /* A model's name with --import, and else a list of CPUs. */
	enum lsk_smt smt;

	enum lsk_output_format format;
	struct lsk_topdown_run run;
	struct lsk_topdown_functions functions;
	lsk_location_vec locations;
};

static bool request_splits(const struct request *request)
{
	return request->per_function || request->hidden.count;
}

/* Only these options let the command run more than once. */
static bool request_takes_latencies(const struct request *request)
{
	return (request->locate || request->counting.request.no_multiplex) &&
	       !request_splits(request);
}

static int output_options_check(const struct request *request, const struct lsk_cmdline *cmdline)
{
	const char *output = request->counting.output;

	if (output && lsk_path_is_stdout(output) && lsk_cmdline_has(cmdline, "format") &&
	    request->format != LSK_OUTPUT_JSON)
		return lsk_fail(LSK_ERR_USAGE,
				"-o - prints JSON alone; leave out --format, or give -o a file");
	if (!output && request->format == LSK_OUTPUT_CSV && request->locate &&
	    lsk_cmdline_has(cmdline, "per-function interval-print all"))
		return lsk_fail(
			LSK_ERR_USAGE,
			"the CSV of --locate has the located code alone, and nothing of -I, --all or --per-function; use --format json, or add -o FILE");
	if (!output && request->format == LSK_OUTPUT_CSV && request->locate &&
	    (strchr(request->locate, ',') || strcmp(request->locate, "all") == 0))
		return lsk_fail(LSK_ERR_USAGE,
				"CSV has the located code of one node; use --format json");
	if (request->level > BUILT_IN_LEVELS && !request->counting.perfmon)
		return lsk_fail(LSK_ERR_USAGE, "levels past %d need --perfmon DIR",
				BUILT_IN_LEVELS);
	return 0;
}

static int import_options_check(const struct request *request, const struct lsk_cmdline *cmdline)
{
	if (!request->cpu)
		return lsk_fail(
			LSK_ERR_USAGE,
			"--import needs --cpu NAME, such as icx, because the formulas differ by CPU");
	if (cmdline->nr_arguments || lsk_cmdline_has_any(cmdline, lsk_target_options) ||
	    lsk_cmdline_has(
		    cmdline,
		    "interval-print no-multiplex all-user all-kernel locate per-function hide"))
		return lsk_fail(
			LSK_ERR_USAGE,
			"--import measures nothing; leave out the command and the options for measuring");
	return 0;
}

static int measure_options_check(struct request *request, const struct lsk_cmdline *cmdline)
{
	struct lsk_target *target = &request->counting.target;

	if (request->locate && !cmdline->nr_arguments)
		return lsk_fail(
			LSK_ERR_USAGE,
			"--locate measures twice, so it needs a command; beside -p or -C, '-- sleep 5' sets the time");
	if (request->cpu && lsk_cpuset_count(&target->cpus))
		return lsk_fail(LSK_ERR_USAGE,
				"-C and --cpu are one option; give one list, such as 2,4-5");
	if (request->cpu && lsk_cpuset_parse(&target->cpus, request->cpu))
		return lsk_fail(LSK_ERR_USAGE, "%s; a model's name goes with --import",
				lsk_error_message());
	if (request_splits(request) &&
	    lsk_cmdline_has(cmdline, "interval-print no-multiplex all-kernel"))
		return lsk_fail(
			LSK_ERR_USAGE,
			"--per-function and --hide split one run in user mode, so they cannot go with -I, --no-multiplex or --all-kernel");

	if (request_splits(request) && request->mode == MODE_BOTH) {
		lsk_note(
			"counting --all-user, which keeps the timer's own interrupts out of the buckets");
		request->mode = MODE_USER;
	}
	if (!request->level)
		request->level = request->locate ? BUILT_IN_LEVELS : 1;
	if (request->locate)
		lsk_target_allow_reruns(target, true);
	return lsk_counting_take_cmdline(&request->counting, cmdline);
}

/* Closes @saved. */
static int report_print(const struct request *request, struct lsk_topdown_report *report,
			FILE *saved)
{
	const struct lsk_counting *counting = &request->counting;

	report->show_all = request->show_all;
	lsk_topdown_warn(report->total, request->level, request->import);
	if (counting->output)
		lsk_topdown_print(report, LSK_OUTPUT_JSON, saved);
	if (!counting->output || saved != stdout)
		lsk_topdown_print(report, request->format, stdout);
	return lsk_counting_output_close(counting, saved);
}

static int import_print(const struct request *request, const struct lsk_topdown_import *import)
{
	struct lsk_topdown_report report = { &import->total, .intervals = &import->intervals };
	int err = lsk_topdown_import_warn(import, request->import);
	FILE *saved;

	if (err)
		return err;
	saved = lsk_output_open(request->counting.output);
	return saved ? report_print(request, &report, saved) : LSK_ERR_SYSTEM;
}

static int topdown_import(const struct request *request)
{
	const char *path = strcmp(request->import, "-") == 0 ? "/dev/stdin" : request->import;
	struct lsk_topdown_import import;
	g_autofree char *text = NULL;
	struct lsk_cores cores;
	int err = lsk_cores_of_name(&cores, request->cpu);
	size_t size;

	if (!err && request->counting.perfmon)
		err = lsk_perfmon_load(&cores, request->counting.perfmon);
	if (err)
		return err;
	text = lsk_file_read(path, LSK_IMPORT_MAX_BYTES, &size);
	if (!text)
		return LSK_ERR_SYSTEM;

	err = lsk_topdown_import(&import, text, size, &cores, request->smt, request->level);
	if (err)
		lsk_error_set("%s: %s", request->import, lsk_error_message());
	else
		err = import_print(request, &import);
	lsk_topdown_import_free(&import);
	return err;
}

static int hidden_apply(const struct request *request, struct lsk_reader *reader)
{
	return lsk_filter_build(&reader->filter, &request->hidden, reader->stream, "the run");
}

static int functions_count(struct request *request)
{
	struct lsk_split *split = &request->functions.split;
	struct lsk_topdown_run *run = &request->run;
	int err = lsk_split_record(split, &run->plan.schedule, &request->counting.target,
				   request->frequency);

	run->outcome.status = split->status;
	if (!err)
		err = hidden_apply(request, &split->reader);
	if (err)
		return err;
	lsk_topdown_functions_read(&request->functions, &run->total, &run->plan);
	if (request->hidden.count)
		lsk_filter_warn(&split->reader.filter, "the run");
	return 0;
}

static bool node_is_called(const struct lsk_method_node *node, const char *name)
{
	return strcasecmp(node->leaf, name) == 0 || strcasecmp(node->name, name) == 0;
}

static bool plan_has_node(const struct lsk_topdown_plan *plan, const char *name)
{
	for (size_t core = 0; core < plan->list.cores.count; core++) {
		lsk_vec_for_each(node, &plan->cores[core].method.nodes) {
			if (node->level <= plan->level && node_is_called(node, name))
				return true;
		}
	}
	return false;
}

/* Before anything runs. */
static int nodes_check(const struct request *request)
{
	g_auto(GStrv) names = g_strsplit(request->locate ?: "", ",", 0);

	for (char **name = names; *name && strcmp(request->locate ?: "", "all") != 0; name++) {
		if (!plan_has_node(&request->run.plan, *name))
			return lsk_fail(
				LSK_ERR_USAGE,
				"this CPU has no node '%s' down to level %d; 'lowskid topdown -l%d --all' shows those that it has",
				*name, request->level, request->level);
	}
	return 0;
}

static void others_note(const struct lsk_topdown_tree *tree)
{
	lsk_location_vec all = { 0 };

	lsk_locations_add_bottlenecks(&all, tree, MOST_LOCATED);
	if (all.count > 1)
		lsk_note("%zu nodes matter; --locate=all samples each, and --locate=%s one of them",
			 all.count,
			 all.items[all.items[0]->node == tree->bottleneck]->node->source->leaf);
	lsk_locations_free(&all);
}

static void nodes_choose(struct request *request, const struct lsk_topdown_tree *tree)
{
	bool wants_all = strcmp(request->locate, "all") == 0;
	g_auto(GStrv) names = g_strsplit(wants_all ? "" : request->locate, ",", 0);

	if (wants_all) {
		lsk_locations_add_bottlenecks(&request->locations, tree, MOST_LOCATED);
	} else if (!*names && tree->bottleneck) {
		lsk_locations_add(&request->locations, tree->bottleneck);
		others_note(tree);
	}
	if (!*names && !request->locations.count)
		lsk_note("no node is over its threshold, so there is nothing to locate");
	for (char **name = names; *name; name++) {
		size_t count = request->locations.count;

		lsk_vec_for_each(node, &tree->nodes) {
			if (request->locations.count == count &&
			    node_is_called(node->source, *name))
				lsk_locations_add(&request->locations, node);
		}
		if (request->locations.count == count)
			lsk_warn("%s was not counted, so it is not located", *name);
	}
}

/* Gives an error or the command's status. */
static int nodes_locate(struct request *request, struct lsk_topdown_report *report)
{
	nodes_choose(request, lsk_topdown_busiest(report->total));
	report->locations.items = request->locations.items;
	lsk_vec_for_each(item, &request->locations) {
		struct lsk_location *location = *item;
		int err = lsk_location_record(location, report->total, &request->counting.target,
					      modifiers[request->mode],
					      item == request->locations.items);

		if (!err && !location->status)
			err = hidden_apply(request, &location->reader);
		if (err)
			return lsk_fail(LSK_ERR_SYSTEM, "cannot locate %s: %s",
					location->node->source->name, lsk_error_message());
		if (location->status)
			return location->status;
		lsk_location_read(location);
		report->locations.count++;
	}
	return 0;
}

static void latencies_add(struct request *request)
{
	struct lsk_topdown_run *run = &request->run;

	if (request_takes_latencies(request))
		lsk_topdown_add_latencies(run, &request->counting.target, modifiers[request->mode],
					  request->show_all);
	else if (!request_splits(request) &&
		 lsk_topdown_awaits_latencies(lsk_topdown_busiest(&run->total), request->level,
					      false))
		lsk_note(
			"some nodes need retire latencies, and so another run; --locate or --no-multiplex adds them");
}

static int counts_print(struct request *request, FILE *saved)
{
	const struct lsk_topdown_run *run = &request->run;
	struct lsk_topdown_report report = {
		.total = &run->total,
		.intervals = &run->intervals,
		.emulated = lsk_cpuid_is_emulated(),
		.functions = request_splits(request) ? &request->functions : NULL,
		.per_function = request->per_function,
	};
	g_autofree char *failure = NULL;
	int status = run->outcome.status, err;

	/* The tree is worth having even if a later run fails. */
	if (request->locate && !status && !run->outcome.interrupted)
		status = nodes_locate(request, &report);
	failure = lsk_strdup(lsk_error_message());
	err = report_print(request, &report, saved);
	if (err)
		return err;
	return status < 0 ? lsk_fail(status, "%s", failure) : status;
}

static int topdown_measure(struct request *request)
{
	struct lsk_topdown_run *run = &request->run;
	struct lsk_cores cores;
	int err = lsk_counting_cores(&request->counting, &cores, true);
	FILE *saved;

	if (err)
		return err;
	if (request->mode == MODE_BOTH && cores.kinds[0].caps.user_only) {
		lsk_note(
			"counting in user mode only; the kernel's needs root, or 'sysctl kernel.perf_event_paranoid=1'");
		request->mode = MODE_USER;
	}
	err = lsk_topdown_plan_init(&run->plan, &cores, request->level, modifiers[request->mode],
				    request_takes_latencies(request));
	if (!err)
		err = nodes_check(request);
	if (err)
		return err;
	saved = lsk_output_open(request->counting.output);
	if (!saved)
		return LSK_ERR_SYSTEM;

	lsk_schedule_warn(&run->plan.list);
	if (run->plan.is_ungrouped)
		lsk_warn(
			"this level has too many events to count a formula's inputs together; trust it for a steady workload only");
	if (request_splits(request))
		err = functions_count(request);
	else
		err = lsk_topdown_count(run, request->counting.request);
	if (!err && lsk_topdown_busiest(&run->total)) {
		latencies_add(request);
		return counts_print(request, saved);
	}

	lsk_counting_output_close(&request->counting, saved);
	if (err || run->outcome.status)
		return err ? err : run->outcome.status;
	if (request->functions.split.hidden)
		return lsk_fail(
			LSK_ERR_DATA,
			"every interval began or ended in hidden code; raise -F, or use 'record --stamp-counters'");
	return lsk_fail(LSK_ERR_DATA, "nothing was counted: the target hardly ran; run for longer");
}

static int topdown_run(struct lsk_cmdline *cmdline)
{
	struct request *request = cmdline->request;
	int status;

	request->format = cmdline->format;
	status = output_options_check(request, cmdline);
	if (!status)
		status = request->import ? import_options_check(request, cmdline) :
					   measure_options_check(request, cmdline);
	if (!status)
		status = request->import ? topdown_import(request) : topdown_measure(request);

	lsk_locations_free(&request->locations);
	lsk_topdown_functions_free(&request->functions);
	lsk_topdown_run_free(&request->run);
	lsk_vec_free(&request->hidden);
	lsk_target_free(&request->counting.target);
	return status;
}

static const struct lsk_option options[] = {
	{ "level", 'l', "N", "how deep to go: 1 to 3, or to 6 with --perfmon (1)",
	  LSK_NUMBER(struct request, level, 1, LSK_TOPDOWN_MAX_LEVEL) },
	{ "all", 0, NULL, "also show the nodes that are under their thresholds",
	  LSK_FLAG(struct request, show_all) },
	{ "locate", 0, "NODES",
	  "go to level 3, then run again and sample the event of the bottleneck, of these nodes, or of all that matter",
	  LSK_TEXT(struct request, locate), .flags = LSK_OPTIONAL },
	{ "per-function", 0, NULL,
	  "also estimate each function's buckets, from short timer intervals",
	  LSK_FLAG(struct request, per_function) },
	{ "hide", 0, "NAMES", "leave out the intervals in these functions, such as a polling loop",
	  LSK_FILTER(struct request, hidden, LSK_FILTER_HIDE), .flags = LSK_REPEATS },
	{ "freq", 'F', "HZ", "how many such intervals per second (4000)",
	  LSK_NUMBER(struct request, frequency, 1, MOST_FREQUENCY), .needs = "per-function hide" },
	{ "all-user", 0, NULL, "count in user mode only", LSK_SET(struct request, mode, MODE_USER),
	  .excludes = "all-kernel" },
	{ "all-kernel", 0, NULL, "count in kernel mode only",
	  LSK_SET(struct request, mode, MODE_KERNEL) },
	{ "output", 'o', "FILE", "also save the results as JSON, which 'diff' reads",
	  LSK_TEXT(struct request, counting.output) },
	{ "import", 0, "FILE",
	  "compute from the output of 'perf stat', or of several runs joined; - is standard input",
	  LSK_TEXT(struct request, import) },
	{ "cpu", 0, "NAME",
	  "with --import: the CPU that counted it, such as skx, icx, spr, adl or gnr",
	  LSK_TEXT(struct request, cpu) },
	{ "smt", 0, NULL, "with --import: SMT was on; by default, the events tell",
	  LSK_SET(struct request, smt, LSK_SMT_ON), .needs = "import", .excludes = "no-smt" },
	{ "no-smt", 0, NULL, "with --import: SMT was off",
	  LSK_SET(struct request, smt, LSK_SMT_OFF), .needs = "import" },
	{ 0 },
};

const struct lsk_subcommand lsk_command_topdown = {
	.name = "topdown",
	.summary = "which stage of the pipeline holds a program back",
	.synopsis = "[OPTION]... [-- COMMAND]\n"
		    "--import FILE --cpu NAME [OPTION]...",
	.description = "Say which stage of the pipeline holds a program back.",
	.examples = "lowskid topdown --locate -- ./server\n"
		    "lowskid topdown --locate=Branch_Mispredicts,DRAM_Bound -- ./server\n"
		    "lowskid topdown --import counts.txt --cpu icx -l2",
	.groups = { { .options = options }, LSK_COUNTING_GROUPS(struct request, counting) },
	.formats = LSK_FORMATS_TABLE,
	.runs_workload = true,
	LSK_REQUEST(struct request, .mode = MODE_BOTH),
	.run = topdown_run,
};
