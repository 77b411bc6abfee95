// SPDX-License-Identifier: GPL-2.0
#include "cli/target_options.h"

#include <limits.h>

#include "base/text.h"

#define AS_ROOT                                                                            \
	"as-root", 0, NULL, "under sudo, run COMMAND as root and not as the calling user", \
		LSK_FLAG(struct lsk_target, as_root)

#define DRIVER                                                                           \
	"driver", 0, "NAME",                                                             \
		"module, perf for perf_event, or auto: the module where it can be used", \
		LSK_CHOICE(struct lsk_target, driver, driver_names), .flags = LSK_LAST_WINS

static const char *const driver_names[LSK_DRIVER_CHOICES] = {
	[LSK_DRIVER_AUTO] = "auto",
	[LSK_DRIVER_MODULE] = "module",
	[LSK_DRIVER_PERF] = "perf",
};

static int delay_take(const struct lsk_given *given, void *field)
{
	struct lsk_target *target = field;
	uint64_t ms = 0;

	target->starts_disabled = strcmp(given->text, "-1") == 0;
	if (!target->starts_disabled && (!lsk_text_to_u64(given->text, &ms) || ms > INT_MAX))
		return lsk_given_refuse(given, "a whole number from 0 to %d", INT_MAX);
	target->delay_ms = ms;
	return 0;
}

const struct lsk_option lsk_target_options[] = {
	{ "pid", 'p', "LIST", "running processes, with their threads and descendants",
	  LSK_IDS(struct lsk_target, pids) },
	{ "tid", 't', "LIST", "running threads", LSK_IDS(struct lsk_target, tids) },
	{ "all-cpus", 'a', NULL, "everything on every CPU",
	  LSK_FLAG(struct lsk_target, all_tasks) },
	{ "cpu", 'C', "LIST", "everything on these CPUs, such as 2-3",
	  LSK_CPUS(struct lsk_target, cpus) },
	{ "delay", 'D', "MS", "start measuring after this long; for record, -1 waits for --control",
	  LSK_TAKE_WHOLE(delay_take) },
	{ "no-inherit", 0, NULL, "leave out children and new threads",
	  LSK_FLAG(struct lsk_target, no_inherit) },
	{ AS_ROOT },
	{ DRIVER },
	{ 0 },
};

const struct lsk_option lsk_as_root_options[] = { { AS_ROOT }, { 0 } };
const struct lsk_option lsk_driver_options[] = { { DRIVER }, { 0 } };

int lsk_target_take_cmdline(struct lsk_target *target, const struct lsk_cmdline *cmdline)
{
	size_t tasks = target->pids.count + target->tids.count;

	if (cmdline->nr_arguments)
		target->command = cmdline->arguments;
	if (tasks && target->all_tasks)
		return lsk_fail(LSK_ERR_USAGE,
				"-a measures every task; leave out -p and -t, or -a");
	if (tasks > LSK_MAX_TARGETS)
		return lsk_fail(LSK_ERR_USAGE, "-p and -t take %d ids at most; use -a for more",
				LSK_MAX_TARGETS);
	if (!tasks && lsk_cpuset_count(&target->cpus))
		target->all_tasks = true;
	if (!tasks && !target->all_tasks && !target->command)
		return lsk_fail(LSK_ERR_USAGE,
				"%s needs something to measure: -- COMMAND, -p PID, -C CPUS or -a",
				cmdline->command->name);
	if (target->all_tasks && target->no_inherit)
		return lsk_fail(
			LSK_ERR_USAGE,
			"-a and -C measure every task; --no-inherit goes with a command, -p or -t");
	if (target->starts_disabled && !target->control)
		return lsk_fail(LSK_ERR_USAGE,
				"-D -1 waits for an 'enable', so it goes with record's --control");
	if (target->as_root && !target->command)
		return lsk_fail(LSK_ERR_USAGE, "--as-root goes with a command");
	return 0;
}
