// SPDX-License-Identifier: GPL-2.0
#include "cli/counting.h"

#include "base/files/create.h"
#include "pmu/perfmon.h"

#define LEAST_INTERVAL_MS 10
#define MOST_INTERVAL_MS  (24ULL * 3600 * 1000)

const struct lsk_option lsk_counting_options[] = {
	{ "interval-print", 'I', "MS", "also report each interval of this length",
	  LSK_NUMBER(struct lsk_counting, request.interval_ms, LEAST_INTERVAL_MS,
		     MOST_INTERVAL_MS) },
	{ "no-multiplex", 0, NULL,
	  "run the command once for each set of counters, instead of multiplexing them",
	  LSK_FLAG(struct lsk_counting, request.no_multiplex) },
	{ "perfmon", 0, "PATH",
	  "add the events and metrics of Intel's perfmon files, or perf's pmu-events",
	  LSK_TEXT(struct lsk_counting, perfmon) },
	{ 0 },
};

int lsk_counting_take_cmdline(struct lsk_counting *counting, const struct lsk_cmdline *cmdline)
{
	struct lsk_count_request *request = &counting->request;
	int err = lsk_target_take_cmdline(&counting->target, cmdline);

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

int lsk_counting_cores(const struct lsk_counting *counting, struct lsk_cores *cores, bool needs_pmu)
{
	int err = needs_pmu || counting->perfmon ? lsk_count_cores(cores, &counting->target) :
						   lsk_count_any_cores(cores, &counting->target);

	return err || !counting->perfmon ? err : lsk_perfmon_load(cores, counting->perfmon);
}

int lsk_counting_output_close(const struct lsk_counting *counting, FILE *out)
{
	if (ftell(out))
		return lsk_output_close(out, counting->output);
	lsk_output_discard(out);
	return 0;
}
