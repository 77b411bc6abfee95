// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/files/create.h"
#include "cli/target_options.h"
#include "commands/roofline/roofline.h"

struct request {
	struct lsk_roofline roofline;
	struct lsk_roofline_point by_hand;
	struct lsk_target target;
	bool afresh;
	bool all_threads;
	const char *output;
};

static int amount_take(const struct lsk_given *given, void *field)
{
	double *amount = field;
	char *end;

	*amount = strtod(given->text, &end);
	if (*end || !(*amount >= 1 && *amount <= 1e24))
		return lsk_given_refuse(given, "a number from 1 to 1e24, such as 2e9");
	return 0;
}

static int precision_take(const struct lsk_given *given, void *field)
{
	if (strcmp(given->text, "32") != 0 && strcmp(given->text, "64") != 0)
		return lsk_given_refuse(given, "32 or 64");
	*(unsigned int *)field = strtoul(given->text, NULL, 10);
	return 0;
}

static int seconds_take(const struct lsk_given *given, void *field)
{
	uint64_t ns = 0;
	int err = lsk_take_duration(given, &ns);

	*(double *)field = ns / 1e9;
	return err || ns ? err : lsk_fail(LSK_ERR_USAGE, "--time must be above 0");
}

static bool svg_takes_stdout(const struct request *request)
{
	return request->output && lsk_path_is_stdout(request->output);
}

static int options_check(const struct request *request, const struct lsk_cmdline *cmdline)
{
	bool by_hand = lsk_cmdline_has(cmdline, "flops bytes time level");
	bool has_command = cmdline->nr_arguments;

	if (lsk_cmdline_has(cmdline, "format") && svg_takes_stdout(request))
		return lsk_fail(LSK_ERR_USAGE,
				"-o - prints the SVG alone; leave out --format, or give -o a file");
	if (has_command && (by_hand || request->afresh || request->all_threads))
		return lsk_fail(
			LSK_ERR_USAGE,
			"a command is measured by itself; run --peaks, or place a point, without one");
	if (request->target.as_root && !has_command)
		return lsk_fail(LSK_ERR_USAGE, "--as-root goes with a command");
	if (by_hand && (!request->by_hand.flops || !request->by_hand.bytes))
		return lsk_fail(LSK_ERR_USAGE, "a point needs both --flops and --bytes");
	if (!has_command && !by_hand && !request->afresh)
		return lsk_fail(LSK_ERR_USAGE, "give a command, --peaks, or --flops and --bytes");
	return 0;
}

static int roofs_get(struct request *request)
{
	struct lsk_roofline *roofline = &request->roofline;
	int err = lsk_peaks_get(&roofline->peaks, request->all_threads, request->afresh);

	if (!err && request->by_hand.flops)
		err = lsk_roofline_add_by_hand(roofline, request->by_hand);
	if (!err)
		lsk_roofline_judge(roofline);
	return err;
}

static int results_print(const struct request *request, enum lsk_output_format format)
{
	FILE *out;

	if (!svg_takes_stdout(request))
		lsk_roofline_print(&request->roofline, format, stdout);
	if (!request->output)
		return 0;
	out = lsk_output_open(request->output);
	if (!out)
		return LSK_ERR_SYSTEM;
	lsk_roofline_print_svg(&request->roofline, out);
	return lsk_output_close(out, request->output);
}

static int roofline_run(struct lsk_cmdline *cmdline)
{
	struct request *request = cmdline->request;
	struct lsk_target *target = &request->target;
	int status, err = options_check(request, cmdline);

	if (err)
		return err;
	target->command = cmdline->arguments;
	target->output_to_stderr = cmdline->format != LSK_OUTPUT_TEXT || svg_takes_stdout(request);
	status = cmdline->nr_arguments ? lsk_roofline_measure(&request->roofline, target) :
					 roofs_get(request);
	if (status >= 0)
		err = results_print(request, cmdline->format);
	lsk_roofline_free(&request->roofline);
	return err ? err : status;
}

static const struct lsk_option options[] = {
	{ "peaks", 0, NULL, "measure the roofs again; otherwise they come from the cache",
	  LSK_FLAG(struct request, afresh) },
	{ "all-threads", 0, NULL,
	  "the roofs of all CPUs, and not of one (with a COMMAND, as many as it used)",
	  LSK_FLAG(struct request, all_threads) },
	{ "precision", 0, "BITS",
	  "which arithmetic roof applies: 32 or 64 (with a COMMAND, as measured)",
	  LSK_TAKE(struct request, roofline.precision, precision_take) },
	{ "output", 'o', "FILE", "also draw it, as SVG", LSK_TEXT(struct request, output) },
	{ 0 },
};

static const struct lsk_option point_options[] = {
	{ "flops", 0, "N", "its floating-point operations",
	  LSK_TAKE(struct request, by_hand.flops, amount_take) },
	{ "bytes", 0, "N", "its memory traffic",
	  LSK_TAKE(struct request, by_hand.bytes, amount_take) },
	{ "time", 0, "TIME", "how long it took, such as 1.5s",
	  LSK_TAKE(struct request, by_hand.seconds, seconds_take) },
	{ "level", 0, "LEVEL", "where the traffic went: L1, L2, L3 or DRAM (DRAM)",
	  LSK_TEXT(struct request, by_hand.level) },
	{ 0 },
};

const struct lsk_subcommand lsk_command_roofline = {
	.name = "roofline",
	.summary = "whether arithmetic or bandwidth is the limit",
	.synopsis = "[OPTION]... -- COMMAND [ARGUMENT]...\n"
		    "--peaks [OPTION]...\n"
		    "--flops N --bytes N [OPTION]...",
	.description =
		"Say whether arithmetic or bandwidth bounds a program, and how much faster its roof would let it run.",
	.examples = "lowskid roofline -o roofline.svg -- ./solver\n"
		    "lowskid roofline --flops 2e9 --bytes 8e9 --time 0.6s",
	.groups = { { .options = options },
		    { lsk_as_root_options, .offset = offsetof(struct request, target) },
		    { lsk_driver_options, .offset = offsetof(struct request, target) },
		    { point_options, .title = "To place a point by hand, without counters" } },
	.formats = LSK_FORMATS_TABLE,
	.runs_workload = true,
	LSK_REQUEST(struct request,
		    .by_hand = { .fp64_share = NAN, .seconds = NAN, .percent = NAN }),
	.run = roofline_run,
};
