// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "base/cpuid.h"
#include "capture/capture.h"
#include "cli/command.h"
#include "commands/record/options.h"

static void capture_summarise(const struct lsk_capture *capture)
{
	const struct lsk_plan *plan = &capture->plan;
	const char *how = plan->batched ? " (batched)" : " (an interrupt each)";
	uint64_t samples = capture->totals.samples;

	lsk_note("wrote %s: %" PRIu64 " samples%s, %" PRIu64 " stamps, %.1f s, %.0f KiB%s",
		 capture->path, samples, samples ? how : "", capture->stamps, capture->seconds,
		 capture->bytes / 1024.0, lsk_cpuid_is_emulated() ? ", emulated" : "");
	if (plan->config.trace.flags)
		lsk_note("the trace has %.0f KiB of packets", capture->totals.trace_bytes / 1024.0);
	if (plan->events.evsels.count && !samples && !capture->stamps)
		lsk_warn("no sample was taken; run for longer, or lower the period with -c");
}

static int request_record(struct lsk_capture *capture, const struct lsk_request *request)
{
	int err = lsk_capture_plan(capture, request);

	if (err)
		return err;
	if (capture->no_driver) {
		lsk_warn("%s", capture->no_driver);
		lsk_warn(
			"without the module there are no samples and no kernel events, only stamps");
	}
	lsk_note("running as: %s", capture->repeat_line);
	err = lsk_capture_run(capture);
	if (err)
		return err;

	if (!capture->discarded)
		capture_summarise(capture);
	else if (!capture->no_driver)
		lsk_note("the command failed before anything was captured, so %s is not written",
			 capture->path);
	/* With no stamps either, it was samples that the user wanted. */
	if (capture->no_driver && !capture->stamps)
		return lsk_fail(LSK_ERR_UNSUPPORTED, "nothing was recorded: %s",
				capture->no_driver);
	return capture->status;
}

int lsk_cmd_record(int argc, char **argv)
{
	struct lsk_capture capture = { 0 };
	struct lsk_request request;
	int err = lsk_record_options_parse(&request, argc, argv);

	err = err ? LSK_MIN(err, 0) : request_record(&capture, &request);
	lsk_capture_free(&capture);
	lsk_record_options_free(&request);
	return err;
}
