// SPDX-License-Identifier: GPL-2.0
#include "base/cpuid.h"
#include "base/files/create.h"
#include "cli/target_options.h"
#include "commands/explain/render.h"
#include "commands/explain/run.h"

#define DEFAULT_PAGE   "explain.html"
#define CAPTURE	       "explain.data"
#define MOST_FREQUENCY 10000000

struct request {
	struct lsk_investigation investigation;
	const char *page;
	bool keeps_private;
};

static int results_print(const struct request *request, enum lsk_output_format format)
{
	const struct lsk_explanation *explanation = &request->investigation.explanation;
	FILE *page;

	lsk_explanation_print(explanation, format, stdout);
	fflush(stdout);
	page = lsk_output_open(request->page);
	if (!page)
		return LSK_ERR_SYSTEM;
	lsk_explanation_print_html(explanation, page);
	return lsk_output_close(page, request->page);
}

static int explain_run(struct lsk_cmdline *cmdline)
{
	struct request *request = cmdline->request;
	struct lsk_investigation *investigation = &request->investigation;
	struct lsk_explanation *explanation = &investigation->explanation;
	char **command = cmdline->arguments;
	int err;

	if (lsk_path_is_stdout(request->page))
		return lsk_fail(LSK_ERR_USAGE,
				"standard output has the conclusion; give -o a file");
	if (!*command)
		return lsk_fail(LSK_ERR_USAGE,
				"explain needs a command that it can run several times");
	investigation->target.command = command;
	investigation->target.output_to_stderr = true;
	lsk_target_allow_reruns(&investigation->target, true);
	/* The page is made to be sent on, and arguments may hold passwords. */
	explanation->command =
		request->keeps_private ? g_strjoinv(" ", command) : g_path_get_basename(command[0]);
	explanation->emulated = lsk_cpuid_is_emulated();
	lsk_note("this runs the program up to %d times, and twice if it mostly waits or polls",
		 LSK_EXPLAIN_MOST_RUNS);

	err = lsk_investigation_run(investigation);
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

const struct lsk_subcommand lsk_command_explain = {
	.name = "explain",
	.summary = "the whole method in one command, and a page to send on",
	.synopsis = "[OPTION]... -- COMMAND [ARGUMENT]...",
	.description =
		"Go from 'it is slow' to the line: resources, Roofline, Top-Down, the precise event, stacks and the tail. "
		"It runs the command several times, each with the same input. "
		"The stacks stay in " CAPTURE ", and the bottleneck's samples in " LSK_FILE_DEFAULT
		".",
	.examples = "lowskid explain -- ./solver input.txt",
	.groups = { { .options = options },
		    { lsk_as_root_options,
		      .offset = offsetof(struct request, investigation.target) },
		    { lsk_driver_options,
		      .offset = offsetof(struct request, investigation.target) } },
	.formats = LSK_FORMATS_TABLE,
	.format_help = "of the conclusion: text, json or csv",
	.runs_workload = true,
	LSK_REQUEST(struct request, .investigation.capture_path = CAPTURE, .page = DEFAULT_PAGE),
	.run = explain_run,
};
