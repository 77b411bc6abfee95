// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/files/create.h"
#include "cli/command.h"
#include "cli/options.h"
#include "commands/roofline/render.h"
#include "commands/roofline/run.h"

static const char usage[] =
	"Usage: lowskid roofline [OPTION]... -- COMMAND [ARGUMENT]...\n"
	"       lowskid roofline --peaks [OPTION]...\n"
	"       lowskid roofline --flops N --bytes N [OPTION]...\n"
	"Say whether arithmetic or bandwidth bounds a program, and how much room is left.\n"
	"\n"
	"      --peaks           measure the roofs again; otherwise they come from the cache\n"
	"      --all-threads     the roofs of all CPUs, and not of one (a COMMAND chooses itself)\n"
	"      --precision BITS  which arithmetic roof applies: 32 or 64 (a COMMAND shows its own)\n"
	"      --flops N         place a point by hand, without the module: its operations,\n"
	"      --bytes N         its traffic,\n"
	"      --time TIME       how long it took, such as 1.5s,\n"
	"      --level LEVEL     and where the traffic went: L1, L2, L3 or DRAM (DRAM)\n"
	"  -o, --output FILE     also draw it, as SVG\n"
	"      --as-root         under sudo, run COMMAND as root and not as the calling user\n"
	"      --format FORMAT   text, json or csv\n"
	"\n"
	"Examples:\n"
	"  lowskid roofline -o roofline.svg -- ./solver\n"
	"  lowskid roofline --flops 2e9 --bytes 8e9 --time 0.6s\n";

enum {
	OPTION_PEAKS = 256,
	OPTION_ALL_THREADS,
	OPTION_PRECISION,
	OPTION_FLOPS,
	OPTION_BYTES,
	OPTION_TIME,
	OPTION_LEVEL,
	OPTION_AS_ROOT,
	OPTION_FORMAT,
};

struct request {
	struct lsk_roofline roofline;
	struct lsk_roofline_point by_hand;
	bool has_format;
	bool afresh;
	bool all_threads;
	bool as_root;
	const char *output;
	enum lsk_table_format format;
};

static int amount_parse(const char *option, double *amount)
{
	char *end;

	*amount = strtod(optarg, &end);
	if (*end || !(*amount >= 1 && *amount <= 1e24))
		return lsk_fail(LSK_ERR_USAGE,
				"%s takes a number from 1 to 1e24, such as 2e9, not '%s'", option,
				optarg);
	return 0;
}

static int option_take(void *context, int option)
{
	struct request *request = context;
	uint64_t ns = 0;
	int err;

	switch (option) {
	case OPTION_PEAKS:
		request->afresh = true;
		return 0;
	case OPTION_ALL_THREADS:
		request->all_threads = true;
		return 0;
	case OPTION_PRECISION:
		request->roofline.precision = !strcmp(optarg, "64") ? 64 : 32;
		if (request->roofline.precision == 32 && strcmp(optarg, "32") != 0)
			return lsk_fail(LSK_ERR_USAGE, "--precision takes 32 or 64, not '%s'",
					optarg);
		return 0;
	case OPTION_FLOPS:
		return amount_parse("--flops", &request->by_hand.flops);
	case OPTION_BYTES:
		return amount_parse("--bytes", &request->by_hand.bytes);
	case OPTION_TIME:
		err = lsk_option_duration("--time", optarg, &ns);
		request->by_hand.seconds = ns / 1e9;
		return err || ns ? err : lsk_fail(LSK_ERR_USAGE, "--time must be above 0");
	case OPTION_LEVEL:
		request->by_hand.level = optarg;
		return 0;
	case OPTION_AS_ROOT:
		request->as_root = true;
		return 0;
	case 'o':
		request->output = optarg;
		return 0;
	case OPTION_FORMAT:
		request->has_format = true;
		return lsk_table_format_parse(optarg, &request->format);
	default:
		return LSK_OPTION_NOT_MINE;
	}
}

static bool svg_takes_stdout(const struct request *request)
{
	return request->output && lsk_path_is_stdout(request->output);
}

static int request_check(const struct request *request, bool has_command)
{
	const struct lsk_roofline_point *point = &request->by_hand;
	bool by_hand = point->flops || point->bytes || point->level || !isnan(point->seconds);

	if (request->has_format && svg_takes_stdout(request))
		return lsk_fail(LSK_ERR_USAGE,
				"-o - prints the SVG alone; leave out --format, or give -o a file");
	if (has_command && (by_hand || request->afresh || request->all_threads))
		return lsk_fail(
			LSK_ERR_USAGE,
			"a command is measured by itself; run --peaks, or place a point, without one");
	if (request->as_root && !has_command)
		return lsk_fail(LSK_ERR_USAGE, "--as-root goes with a command");
	if (by_hand && (!point->flops || !point->bytes))
		return lsk_fail(LSK_ERR_USAGE, "a point needs both --flops and --bytes");
	if (!has_command && !by_hand && !request->afresh)
		return lsk_fail(LSK_ERR_USAGE, "give a command, --peaks, or --flops and --bytes");
	return 0;
}

static int roofs_get(struct request *request)
{
	struct lsk_roofline *roofline = &request->roofline;
	struct lsk_roofline_point point = request->by_hand;
	int err = lsk_peaks_get(&roofline->peaks, request->all_threads, request->afresh);
	const struct lsk_roof *roof;

	if (err || !point.flops)
		return err;
	roof = lsk_peaks_bandwidth(&roofline->peaks, point.level ?: "DRAM");
	if (!roof)
		return lsk_fail(LSK_ERR_USAGE,
				"this machine has no roof for '%s'; --peaks lists them",
				point.level);
	point.traffic[0] = (struct lsk_traffic){ roof->name, .bytes = point.bytes };
	point.name = lsk_strdup("(by hand)");
	lsk_vec_push(&roofline->points, point);
	return 0;
}

static int request_run(struct request *request, char **command)
{
	struct lsk_target target = { .command = command,
				     .as_root = request->as_root,
				     .output_to_stderr = request->format != LSK_TABLE_TEXT ||
							 svg_takes_stdout(request) };
	int status = request_check(request, *command);
	FILE *out;

	if (!status)
		status = *command ? lsk_roofline_measure(&request->roofline, &target) :
				    roofs_get(request);
	if (status < 0)
		return status;
	if (!*command)
		lsk_roofline_judge(&request->roofline);
	if (!svg_takes_stdout(request))
		lsk_roofline_print(&request->roofline, request->format, stdout);
	if (!request->output)
		return status;
	out = lsk_output_open(request->output);
	if (!out)
		return LSK_ERR_SYSTEM;
	lsk_roofline_print_svg(&request->roofline, out);
	return lsk_output_close(out, request->output) ?: status;
}

int lsk_cmd_roofline(int argc, char **argv)
{
	static const struct option options[] = {
		{ "peaks", no_argument, NULL, OPTION_PEAKS },
		{ "all-threads", no_argument, NULL, OPTION_ALL_THREADS },
		{ "precision", required_argument, NULL, OPTION_PRECISION },
		{ "flops", required_argument, NULL, OPTION_FLOPS },
		{ "bytes", required_argument, NULL, OPTION_BYTES },
		{ "time", required_argument, NULL, OPTION_TIME },
		{ "level", required_argument, NULL, OPTION_LEVEL },
		{ "as-root", no_argument, NULL, OPTION_AS_ROOT },
		{ "output", required_argument, NULL, 'o' },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	static const struct lsk_syntax syntax = { usage, "+:o:h", options, option_take };
	struct request request = { .by_hand = {
					   .fp64_share = NAN, .seconds = NAN, .percent = NAN } };
	int err = lsk_options_parse(&syntax, &request, argc, argv);

	err = err ? LSK_MIN(err, 0) : request_run(&request, argv + optind);
	lsk_roofline_free(&request.roofline);
	return err;
}
