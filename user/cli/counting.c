// SPDX-License-Identifier: GPL-2.0
#include "cli/counting.h"

#include "base/files/create.h"
#include "pmu/perfmon.h"

#define LEAST_INTERVAL_MS 10
#define MOST_INTERVAL_MS  (24 * 3600 * 1000)

int lsk_counting_option(struct lsk_counting *counting, int option)
{
	uint64_t number;
	int err;

	switch (option) {
	case 'I':
		err = lsk_option_number("-I", optarg, LEAST_INTERVAL_MS, MOST_INTERVAL_MS, &number);
		if (!err)
			counting->request.interval_ms = number;
		return err;
	case 'o':
		counting->output = optarg;
		return 0;
	case LSK_OPTION_COUNT_FORMAT:
		return lsk_table_format_parse(optarg, &counting->format);
	case LSK_OPTION_NO_MULTIPLEX:
		counting->request.no_multiplex = true;
		return 0;
	case LSK_OPTION_PERFMON:
		counting->perfmon = optarg;
		return 0;
	default:
		return lsk_target_option(&counting->target, option);
	}
}

int lsk_counting_options_finish(struct lsk_counting *counting, int argc, char **argv)
{
	struct lsk_count_request *request = &counting->request;
	int err = lsk_target_options_finish(&counting->target, argc, argv);

	request->target = &counting->target;
	if (err || !request->no_multiplex)
		return err;
	if (!counting->target.command)
		return lsk_fail(LSK_ERR_USAGE,
				"--no-multiplex needs a command that it can run again");
	if (request->interval_ms || request->per_cpu)
		return lsk_fail(LSK_ERR_USAGE,
				"--no-multiplex joins whole runs, so it cannot go with %s",
				request->per_cpu ? "-A" : "-I");
	lsk_target_allow_reruns(&counting->target, true);
	return 0;
}

int lsk_counting_cores(const struct lsk_counting *counting, struct lsk_cores *cores)
{
	int err = lsk_count_cores(cores, &counting->target);

	return err || !counting->perfmon ? err : lsk_perfmon_load(cores, counting->perfmon);
}

int lsk_counting_output_close(const struct lsk_counting *counting, FILE *out)
{
	if (ftell(out))
		return lsk_output_close(out, counting->output);
	lsk_output_discard(out);
	return 0;
}
