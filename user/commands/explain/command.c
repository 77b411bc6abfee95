// SPDX-License-Identifier: GPL-2.0
#include "base/cpuid.h"
#include "base/files/create.h"
#include "base/files/file.h"
#include "cli/target_options.h"
#include "commands/explain/render.h"
#include "commands/explain/run.h"

#define DEFAULT_PAGE   "explain.html"
#define MOST_FREQUENCY 10000000
#define ATTACHED_NS    2000000000

struct request {
	struct lsk_investigation investigation;
	const char *page;
	bool keeps_private;
};

static int page_write(const struct request *request, const struct lsk_content *content)
{
	FILE *page = lsk_output_open(request->page);

	if (!page)
		return LSK_ERR_SYSTEM;
	lsk_explanation_print_html(&request->investigation.explanation, content, page);
	return lsk_output_close(page, request->page);
}

static int results_print(struct request *request, enum lsk_output_format format)
{
	const struct lsk_explanation *explanation = &request->investigation.explanation;
	struct lsk_content content = {
		.reader = &request->investigation.reader,
		.file = LSK_EXPLAIN_CAPTURE,
		.slow = { LSK_EXPLAIN_PERCENTILE, .focuses = LSK_VIEW_FOCUSES },
	};
	int err;

	lsk_explanation_print(explanation, format, stdout);
	fflush(stdout);
	if (!content.reader->stream)
		return page_write(request, NULL);
	/* It can fail only on the stamps, and the conclusion has said so. */
	lsk_content_read(&content);
	err = page_write(request, &content);
	lsk_content_free(&content);
	return err;
}

/* The page is made to be sent on, and arguments may hold passwords. */
static char *program_name(const struct request *request)
{
	const struct lsk_target *target = &request->investigation.target;

	if (target->pids.count)
		return lsk_file_read_line("/proc/%u/comm", target->pids.items[0]);
	return request->keeps_private ? g_strjoinv(" ", (char **)target->command) :
					g_path_get_basename(target->command[0]);
}

static int request_finish(struct request *request, const struct lsk_cmdline *cmdline)
{
	struct lsk_explanation *explanation = &request->investigation.explanation;
	struct lsk_target *target = &request->investigation.target;

	if (lsk_path_is_stdout(request->page))
		return lsk_fail(LSK_ERR_USAGE,
				"standard output has the conclusion; give -o a file");
	if (!cmdline->nr_arguments && !target->pids.count)
		return lsk_fail(LSK_ERR_USAGE,
				"explain needs a command that it can run several times, or -p");
	if (lsk_cmdline_has(cmdline, "duration") && !target->duration_ns)
		return lsk_fail(LSK_ERR_USAGE, "--duration takes a time above 0, such as 2s");
	if (lsk_target_take_cmdline(target, cmdline))
		return LSK_ERR_USAGE;
	explanation->command = program_name(request);
	if (!explanation->command)
		return lsk_fail(LSK_ERR_USAGE, "there is no process %u", target->pids.items[0]);

	explanation->is_attached = target->pids.count;
	explanation->emulated = lsk_cpuid_is_emulated();
	if (!target->command && !target->duration_ns)
		target->duration_ns = ATTACHED_NS;
	target->output_to_stderr = true;
	/* How much a run does in a given time depends on how it is measured. */
	lsk_target_allow_reruns(target, !target->duration_ns && !target->delay_ms);
	return 0;
}

static int explain_run(struct lsk_cmdline *cmdline)
{
	struct request *request = cmdline->request;
	struct lsk_investigation *investigation = &request->investigation;
	int err = request_finish(request, cmdline);

	if (!err) {
		lsk_note(
			"this %s the program up to %d times, and twice if it mostly waits or polls",
			investigation->explanation.is_attached ? "measures" : "runs",
			LSK_EXPLAIN_MOST_RUNS);
		err = lsk_investigation_run(investigation);
	}
	if (!err)
		err = results_print(request, cmdline->format);
	lsk_investigation_free(investigation);
	return err ? err : investigation->status;
}

static const struct lsk_option options[] = {
	{ "output", 'o', "FILE", "the page (" DEFAULT_PAGE ")", LSK_TEXT(struct request, page) },
	{ "freq", 'F', "HZ", "samples per second for the stacks (4000)",
	  LSK_NUMBER(struct request, investigation.frequency, 1, MOST_FREQUENCY) },
	{ "keep-private", 0, NULL, "put the command's arguments on the page too",
	  LSK_FLAG(struct request, keeps_private) },
	{ 0 },
};

static const struct lsk_option target_options[] = {
	{ "pid", 'p', "LIST", "running processes, with their threads and descendants",
	  LSK_IDS(struct lsk_target, pids) },
	{ "delay", 'D', "MS", "leave out this much set-up",
	  LSK_NUMBER(struct lsk_target, delay_ms, 0, INT32_MAX) },
	{ "duration", 'd', "TIME",
	  "of each run, after which a command gets SIGTERM (until it ends; with -p, 2s)",
	  LSK_DURATION(struct lsk_target, duration_ns) },
	{ 0 },
};

const struct lsk_subcommand lsk_command_explain = {
	.name = "explain",
	.summary = "the whole method in one command, and a page to send on",
	.synopsis = "[OPTION]... -- COMMAND [ARGUMENT]...\n[OPTION]... -p PID",
	.description =
		"Go from 'it is slow' to your own line. It splits the time into user mode, the kernel and waiting, and follows each large part to its cause. "
		"It runs the command several times, each with the same input. "
		"The stacks stay in " LSK_EXPLAIN_CAPTURE
		", and the largest bottleneck's samples in " LSK_FILE_DEFAULT ".",
	.examples = "lowskid explain -- ./solver input.txt\n"
		    "lowskid explain -D 500 -- ./solver input.txt\n"
		    "lowskid explain -p 4242 -d 5s",
	.groups = { { .options = options },
		    { target_options, offsetof(struct request, investigation.target),
		      "What to measure" },
		    { lsk_as_root_options,
		      .offset = offsetof(struct request, investigation.target) },
		    { lsk_driver_options,
		      .offset = offsetof(struct request, investigation.target) } },
	.formats = LSK_FORMATS_TABLE,
	.format_help = "of the conclusion: text, json or csv",
	.runs_workload = true,
	LSK_REQUEST(struct request, .page = DEFAULT_PAGE),
	.run = explain_run,
};
