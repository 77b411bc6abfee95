// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "cli/target_options.h"
#include "commands/use/use.h"

#define DEFAULT_SECONDS 10

struct request {
	struct lsk_watch watch;
	struct lsk_target target;
	uint64_t duration_ns;
};

static int use_run(struct lsk_cmdline *cmdline)
{
	struct request *request = cmdline->request;
	struct lsk_watch *watch = &request->watch;
	int err;

	if (*watch->source.root && access(watch->source.root, X_OK))
		return lsk_fail(LSK_ERR_USAGE, "--root: cannot enter %s: %m", watch->source.root);
	if (cmdline->nr_arguments)
		request->target.command = cmdline->arguments;
	else if (request->target.as_root)
		return lsk_fail(LSK_ERR_USAGE, "--as-root goes with a command");
	else
		watch->seconds = DEFAULT_SECONDS;
	if (lsk_cmdline_has(cmdline, "duration"))
		watch->seconds = LSK_MAX(request->duration_ns, 1) / 1e9;
	/* Another root's process ids are not ours. */
	if (watch->source.pid && !*watch->source.root)
		lsk_vec_push(&request->target.pids, watch->source.pid);
	request->target.output_to_stderr = cmdline->format != LSK_OUTPUT_TEXT;

	err = lsk_watch_run(watch, &request->target);
	if (!err)
		lsk_use_print(&watch->use, cmdline->format, stdout);
	lsk_use_free(&watch->use);
	lsk_target_free(&request->target);
	return err ? err : watch->outcome.status;
}

static const struct lsk_option options[] = {
	{ "duration", 'd', "TIME", "how long to watch, such as 30s (10s, or until COMMAND ends)",
	  LSK_DURATION(struct request, duration_ns) },
	{ "interval", 'I', "MS", "how often to sample (100)",
	  LSK_NUMBER(struct request, watch.interval_ms, 20, 60000) },
	{ "pid", 'p', "PID", "the process whose cgroup to read (this one's)",
	  LSK_NUMBER(struct request, watch.source.pid, 1, INT32_MAX) },
	{ "root", 0, "DIR", "where proc and sys are, such as a container's view of its host",
	  LSK_TEXT(struct request, watch.source.root) },
	{ 0 },
};

const struct lsk_subcommand lsk_command_use = {
	.name = "use",
	.summary = "which resource saturates first",
	.synopsis = "[OPTION]... [-- COMMAND [ARGUMENT]...]",
	.description =
		"Say which resource saturates first: CPUs, memory, a disk, a link or a cgroup's limit. It needs neither the module nor root.",
	.examples = "lowskid use\n"
		    "lowskid use -- make -j16",
	.groups = { { .options = options },
		    { lsk_as_root_options, .offset = offsetof(struct request, target) } },
	.formats = LSK_FORMATS_TABLE,
	.runs_workload = true,
	LSK_REQUEST(struct request, .watch.source.root = ""),
	.run = use_run,
};
