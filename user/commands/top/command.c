// SPDX-License-Identifier: GPL-2.0
#include "base/files/create.h"
#include "base/text.h"
#include "cli/target_options.h"
#include "commands/record/record.h"
#include "commands/top/render.h"

#define SAVED_DEFAULT "top.data"
#define NS_PER_S      1000000000ULL
/* Rings are emptied no more often. */
#define INTERVAL_LEAST_NS (NS_PER_S / 2)
#define INTERVAL_MOST_NS  (3600 * NS_PER_S)
/* The first and the last second have no messages. */
#define KEEP_BEYOND_NS (2 * NS_PER_S)
#define FOCUSES	       100

struct request {
	struct lsk_top top; /* First, and it begins with the struct that record's options fill. */
	struct lsk_top_output output;
	uint64_t over_ns;
};

/* A bare number is seconds, as in perf. */
static int interval_take(const struct lsk_given *given, void *field)
{
	g_autofree char *seconds = lsk_format("%ss", given->text);
	uint64_t *ns = field;

	if ((!lsk_text_to_ns(given->text, ns) && !lsk_text_to_ns(seconds, ns)) ||
	    *ns < INTERVAL_LEAST_NS || *ns > INTERVAL_MOST_NS)
		return lsk_given_refuse(given, "seconds from 0.5 to 3600");
	return 0;
}

static int request_finish(struct request *request, const struct lsk_cmdline *cmdline)
{
	struct lsk_request *capture = &request->top.request;
	struct lsk_target *target = &capture->target;
	int err;

	if (!cmdline->nr_arguments && !target->pids.count && !target->tids.count)
		target->all_tasks = true;
	capture->path = request->output.saved_path;
	if (lsk_path_is_stdout(capture->path))
		return lsk_fail(LSK_ERR_USAGE, "standard output has the display; give -o a file");
	err = lsk_record_options_finish(cmdline);
	capture->path = NULL;
	capture->driver_optional = false;
	/* As in perf top. Unwinding would more than double what it costs to leave running. */
	if (capture->stacks == LSK_STACKS_AUTO)
		capture->stacks = LSK_STACKS_NONE;
	/* They serve only to explain messages, and those of a whole machine cost much. */
	capture->kevents_named |= target->all_tasks && !capture->messages.function;
	request->top.keep_ns =
		LSK_MAX(request->top.keep_ns, request->top.interval_ns + KEEP_BEYOND_NS);
	request->top.window.slow =
		(struct lsk_tail_options){ LSK_TAIL_PERCENTILE, request->over_ns,
					   lsk_cmdline_has(cmdline, "over"), .focuses = FOCUSES };
	request->top.context = &request->output;
	request->output.format = cmdline->format;
	return err;
}

static int top_run(struct lsk_cmdline *cmdline)
{
	struct request *request = cmdline->request;
	bool browses = lsk_browser_has_terminal() && !lsk_cmdline_has(cmdline, "stdio format");
	int err = request_finish(request, cmdline);

	if (!err && browses) {
		request->top.show = lsk_top_browse;
		lsk_held_output_begin(&request->output.held, true);
		err = lsk_top_run(&request->top);
		lsk_held_output_end(&request->output.held);
	} else if (!err) {
		request->top.show = lsk_top_print;
		request->top.request.target.output_to_stderr = true;
		err = lsk_top_run(&request->top);
	}
	lsk_record_options_free(&request->top.request);
	return err;
}

static const struct lsk_option options[] = {
	{ "interval", 'd', "SECONDS", "between refreshes (2)",
	  LSK_TAKE(struct request, top.interval_ns, interval_take) },
	{ "keep", 0, "TIME", "how much to show and to save (10s)",
	  LSK_DURATION(struct request, top.keep_ns) },
	{ "output", 'o', "FILE", "where the key w saves that (" SAVED_DEFAULT ")",
	  LSK_TEXT(struct request, output.saved_path) },
	{ "over", 0, "TIME", "the slow messages are those over this, and not the slowest 0.1%",
	  LSK_DURATION(struct request, over_ns) },
	{ "stdio", .help = "print a table for each interval, as without a terminal" },
	{ "limit", 'E', "N", "rows in such a table, or 0 for all (20)",
	  LSK_LIMIT(struct request, output.limit) },
	{ 0 },
};

const struct lsk_subcommand lsk_command_top = {
	.name = "top",
	.summary = "the hot functions, Top-Down and slow messages, live",
	.synopsis = "[OPTION]... [-- COMMAND [ARGUMENT]...]",
	.description =
		"The browser of 'view' on the last seconds of a live capture, of the whole machine unless something else is named. ? lists the keys.",
	.examples = "sudo lowskid top\n"
		    "lowskid top -g --message handle_request --over 50us -p 4242",
	.groups = { { .options = options },
		    LSK_TARGET_GROUP(struct lsk_request, target),
		    { lsk_record_live_options, .title = "Samples and kernel events" },
		    { lsk_record_message_options,
		      .title = "Messages in a program without stamps" } },
	.formats = LSK_FORMAT_BIT(LSK_OUTPUT_TEXT) | LSK_FORMAT_BIT(LSK_OUTPUT_JSON),
	.format_help = "text, or json for an object on a line for each interval",
	.runs_workload = true,
	LSK_REQUEST(struct request,
		    .top = { .interval_ns = 2 * NS_PER_S, .keep_ns = 10 * NS_PER_S },
		    .output = { SAVED_DEFAULT, .limit = 20 }),
	.run = top_run,
};
