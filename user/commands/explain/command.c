// SPDX-License-Identifier: GPL-2.0
#include <glib.h>

#include "base/cpuid.h"
#include "base/files/create.h"
#include "cli/command.h"
#include "commands/explain/steps.h"

#define DEFAULT_PAGE "explain.html"
#define CAPTURE	     "explain.data"

static const char usage[] =
	"Usage: lowskid explain [OPTION]... -- COMMAND [ARGUMENT]...\n"
	"Go from 'it is slow' to the line: resources, Roofline, Top-Down, the precise event,\n"
	"stacks and the tail. It runs the command several times, each with the same input.\n"
	"\n"
	"  -o, --output FILE     the page (" DEFAULT_PAGE ")\n"
	"  -F, --freq HZ         samples a second for the stacks (4000)\n"
	"      --as-root         under sudo, run COMMAND as root and not as the calling user\n"
	"      --keep-private    put the command's arguments on the page too\n"
	"      --format FORMAT   of the conclusion: text, json or csv\n"
	"\n"
	"The stacks stay in " CAPTURE ", and the bottleneck's samples in " LSK_FILE_DEFAULT ".\n"
	"\n"
	"Examples:\n"
	"  lowskid explain -- ./solver input.txt\n";

enum {
	OPTION_FORMAT = 256,
	OPTION_AS_ROOT,
	OPTION_KEEP_PRIVATE,
};

struct request {
	struct lsk_investigation investigation;
	const char *page;
	bool keeps_private;
	enum lsk_table_format format;
};

static int option_take(void *context, int option)
{
	struct request *request = context;

	switch (option) {
	case 'o':
		request->page = optarg;
		if (lsk_path_is_stdout(optarg))
			return lsk_fail(LSK_ERR_USAGE,
					"standard output has the conclusion; give -o a file");
		return 0;
	case 'F':
		return lsk_option_number("-F", optarg, 1, 10000000,
					 &request->investigation.frequency);
	case OPTION_AS_ROOT:
		request->investigation.target.as_root = true;
		return 0;
	case OPTION_KEEP_PRIVATE:
		request->keeps_private = true;
		return 0;
	case OPTION_FORMAT:
		return lsk_table_format_parse(optarg, &request->format);
	default:
		return LSK_OPTION_NOT_MINE;
	}
}

/* The page is made to be sent on, and arguments may hold passwords. Newly allocated. */
static char *title_make(const struct request *request, char **command)
{
	return request->keeps_private ? g_strjoinv(" ", command) : g_path_get_basename(command[0]);
}

static int request_run(struct request *request, char **command)
{
	struct lsk_investigation *investigation = &request->investigation;
	struct lsk_explanation *explanation = &investigation->explanation;
	FILE *page;
	int err;

	if (!*command)
		return lsk_fail(LSK_ERR_USAGE,
				"explain needs a command that it can run several times");
	investigation->target.command = command;
	investigation->target.output_to_stderr = true;
	lsk_target_allow_reruns(&investigation->target, true);
	explanation->command = title_make(request, command);
	explanation->emulated = lsk_cpuid_is_emulated();
	lsk_note("this runs the program up to %d times, and twice if it mostly waits or polls",
		 LSK_EXPLAIN_MOST_RUNS);
	err = lsk_investigation_run(investigation);
	if (err)
		return err;
	lsk_explanation_print(explanation, request->format, stdout);
	fflush(stdout);
	page = lsk_output_open(request->page);
	if (!page)
		return LSK_ERR_SYSTEM;
	lsk_explanation_print_html(explanation, page);
	return lsk_output_close(page, request->page) ?: investigation->status;
}

int lsk_cmd_explain(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "freq", required_argument, NULL, 'F' },
		{ "as-root", no_argument, NULL, OPTION_AS_ROOT },
		{ "keep-private", no_argument, NULL, OPTION_KEEP_PRIVATE },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	static const struct lsk_syntax syntax = { usage, "+:o:F:h", options, option_take };
	struct request request = { .investigation.capture_path = CAPTURE, .page = DEFAULT_PAGE };
	int err = lsk_options_parse(&syntax, &request, argc, argv);

	err = err ? LSK_MIN(err, 0) : request_run(&request, argv + optind);
	lsk_investigation_free(&request.investigation);
	return err;
}
