// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "base/cpuid.h"
#include "capture/capture.h"
#include "cli/target_options.h"
#include "commands/record/options.h"

static void capture_summarise(const struct lsk_capture *capture)
{
	const struct lsk_plan *plan = &capture->plan;
	const char *how = plan->batched ? " (batched)" : " (an interrupt each)";
	uint64_t samples = capture->totals.samples;

	lsk_note("wrote %s: %" PRIu64 " samples%s, %" PRIu64 " stamps, %.1f s, %.0f KiB%s",
		 capture->path, samples, samples ? how : "", capture->stamps, capture->seconds,
		 capture->bytes / 1024.0, lsk_cpuid_is_emulated() ? ", emulated" : "");
	if (capture->clock_error_ns)
		lsk_note(
			"the kernel withholds the TSC here, so times come from its clock, to within %" PRIu64
			" ns",
			capture->clock_error_ns);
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
		lsk_warn("without a driver there are no samples and no kernel events, only stamps");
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

static int record_run(struct lsk_cmdline *cmdline)
{
	struct lsk_capture capture = { 0 };
	int err = lsk_record_options_finish(cmdline);

	lsk_notes_silence(lsk_cmdline_has(cmdline, "quiet"));
	if (!err)
		err = request_record(&capture, cmdline->request);
	lsk_notes_silence(false);
	lsk_capture_free(&capture);
	lsk_record_options_free(cmdline->request);
	return err;
}

static const struct lsk_option options[] = {
	{ "output", 'o', "FILE", "instead of " LSK_FILE_DEFAULT, LSK_TEXT(struct lsk_request, path),
	  .flags = LSK_LAST_WINS },
	{ "no-buildid-cache", 'N', NULL, "keep no copies of the binaries in ~/.cache/lowskid",
	  LSK_SET(struct lsk_request, keeps_binaries, false) },
	{ "control", 0, "fifo:CTL[,ACK]",
	  "take enable, disable, stop and ping from there, as perf does; or fd:CTL[,ACK]",
	  LSK_TEXT(struct lsk_request, target.control) },
	{ "quiet", 'q', .help = "print only warnings and errors" },
	/* A capture is always compressed. */
	{ "compression-level", 'z', "N", .flags = LSK_OPTIONAL },
	{ 0 },
};

const struct lsk_subcommand lsk_command_record = {
	.name = "record",
	.summary = "capture samples, stacks, kernel events and stamps",
	.synopsis = "[OPTION]... [-- COMMAND [ARGUMENT]...]",
	.description =
		"Without -e it takes the most precise cycles event, the best stacks and the kernel's events. With -e it takes only what is asked for. Stamps are always collected.",
	.examples = "lowskid record -- ./server\n"
		    "lowskid record -e mem_load_retired.l3_miss:uppp -c 1009 -g -p 4242\n"
		    "lowskid record --message handle_request --stage parse,reply -p 4242\n"
		    "lowskid record --pt --keep-over 50us -p 4242\n"
		    "lowskid record --quiet-cores 3 -p 4242 -- sleep 60",
	.groups = { { .options = options },
		    LSK_TARGET_GROUP(struct lsk_request, target),
		    { lsk_record_sample_options, .title = "Samples" },
		    { lsk_record_event_options, .title = "Kernel events and stamps" },
		    { lsk_record_message_options, .title = "Messages in a program without stamps" },
		    { lsk_record_trace_options, .title = "Intel PT" },
		    { lsk_record_flight_options, .title = "Flight recorder" },
		    { lsk_record_buffer_options, .title = "Buffers and limits" } },
	.runs_workload = true,
	LSK_REQUEST(struct lsk_request, .path = LSK_FILE_DEFAULT, .keeps_binaries = true,
		    .needs_data = true,
		    .flight = { .window_ns = 1000000, .max_bytes = 1ULL << 30 }),
	.run = record_run,
};
