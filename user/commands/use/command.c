// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/options.h"
#include "commands/use/render.h"
#include "commands/use/watch.h"

#define DEFAULT_SECONDS 10

static const char usage[] =
	"Usage: lowskid use [OPTION]... [-- COMMAND [ARGUMENT]...]\n"
	"Say which resource saturates first: CPUs, memory, a disk, a link or a cgroup's limit.\n"
	"It needs neither the module nor root.\n"
	"\n"
	"  -d, --duration TIME   how long to watch, such as 30s (10s, or until COMMAND ends)\n"
	"  -I, --interval MS     how often to sample (100)\n"
	"  -p, --pid PID         the process whose cgroup to read (this one's)\n"
	"      --root DIR        where proc and sys are, such as a container's view of its host\n"
	"      --as-root         under sudo, run COMMAND as root and not as the calling user\n"
	"      --format FORMAT   text, json or csv\n"
	"\n"
	"Examples:\n"
	"  lowskid use\n"
	"  lowskid use -- make -j16\n";

enum {
	OPTION_FORMAT = 256,
	OPTION_ROOT,
	OPTION_AS_ROOT,
};

struct request {
	struct lsk_watch watch;
	struct lsk_target target;
	enum lsk_table_format format;
};

static int option_take(void *context, int option)
{
	struct request *request = context;
	struct lsk_watch *watch = &request->watch;
	uint64_t number = 0;
	int err;

	switch (option) {
	case 'd':
		err = lsk_option_duration("-d", optarg, &number);
		watch->seconds = LSK_MAX(number, 1) / 1e9;
		return err;
	case 'I':
		err = lsk_option_number("-I", optarg, 20, 60000, &number);
		watch->interval_ms = number;
		return err;
	case 'p':
		if (watch->source.pid)
			return lsk_fail(LSK_ERR_USAGE, "use reads one cgroup; give -p once");
		err = lsk_option_number("-p", optarg, 1, INT32_MAX, &number);
		watch->source.pid = number;
		lsk_vec_push(&request->target.pids, number);
		return err;
	case OPTION_ROOT:
		watch->source.root = optarg;
		return access(optarg, X_OK) ?
			       lsk_fail(LSK_ERR_USAGE, "--root: cannot enter %s: %m", optarg) :
			       0;
	case OPTION_AS_ROOT:
		request->target.as_root = true;
		return 0;
	case OPTION_FORMAT:
		return lsk_table_format_parse(optarg, &request->format);
	default:
		return LSK_OPTION_NOT_MINE;
	}
}

static int request_run(struct request *request, int argc, char **argv)
{
	struct lsk_watch *watch = &request->watch;
	int err;

	if (optind < argc)
		request->target.command = argv + optind;
	else if (request->target.as_root)
		return lsk_fail(LSK_ERR_USAGE, "--as-root goes with a command");
	else if (!watch->seconds)
		watch->seconds = DEFAULT_SECONDS;
	/* Another root's process ids are not ours. */
	if (*watch->source.root)
		request->target.pids.count = 0;
	request->target.output_to_stderr = request->format != LSK_TABLE_TEXT;
	err = lsk_watch_run(watch, &request->target);
	if (!err)
		lsk_use_print(&watch->use, request->format, stdout);
	return err ?: watch->outcome.status;
}

int lsk_cmd_use(int argc, char **argv)
{
	static const struct option options[] = {
		{ "duration", required_argument, NULL, 'd' },
		{ "interval", required_argument, NULL, 'I' },
		{ "pid", required_argument, NULL, 'p' },
		{ "root", required_argument, NULL, OPTION_ROOT },
		{ "as-root", no_argument, NULL, OPTION_AS_ROOT },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	static const struct lsk_syntax syntax = { usage, "+:d:I:p:h", options, option_take };
	struct request request = { .watch.source.root = "" };
	int err = lsk_options_parse(&syntax, &request, argc, argv);

	err = err ? LSK_MIN(err, 0) : request_run(&request, argc, argv);
	lsk_use_free(&request.watch.use);
	lsk_target_free(&request.target);
	return err;
}
