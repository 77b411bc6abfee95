// SPDX-License-Identifier: GPL-2.0
#include "cli/target_options.h"

#include <limits.h>
#include <string.h>

static int ids_parse(lsk_id_vec *ids, const char *name, const char *list)
{
	char *copy = lsk_strdup(list);
	char *rest = copy;
	int err = 0;

	while (rest && !err) {
		uint64_t id;

		err = lsk_option_number(name, strsep(&rest, ","), 1, INT_MAX, &id);
		if (!err)
			lsk_vec_push(ids, id);
	}
	free(copy);
	return err;
}

int lsk_target_option(struct lsk_target *target, int option)
{
	uint64_t number;
	int err;

	switch (option) {
	case 'p':
		return ids_parse(&target->pids, "-p", optarg);
	case 't':
		return ids_parse(&target->tids, "-t", optarg);
	case 'a':
		target->all_tasks = true;
		return 0;
	case 'C':
		return lsk_cpuset_parse(&target->cpus, optarg);
	case 'D':
		err = lsk_option_number("-D", optarg, 0, INT_MAX, &number);
		if (!err)
			target->delay_ms = number;
		return err;
	case LSK_OPTION_NO_INHERIT:
		target->no_inherit = true;
		return 0;
	case LSK_OPTION_AS_ROOT:
		target->as_root = true;
		return 0;
	default:
		return LSK_OPTION_NOT_MINE;
	}
}

int lsk_target_options_finish(struct lsk_target *target, int argc, char **argv)
{
	size_t tasks = target->pids.count + target->tids.count;
	const char *name = argv[0];

	if (optind < argc)
		target->command = argv + optind;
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
				name);
	if (target->all_tasks && target->no_inherit)
		return lsk_fail(
			LSK_ERR_USAGE,
			"-a and -C measure every task; --no-inherit goes with a command, -p or -t");
	if (target->as_root && !target->command)
		return lsk_fail(LSK_ERR_USAGE, "--as-root goes with a command");
	return 0;
}

#define AS_ROOT                                                                            \
	"as-root", 0, NULL, "under sudo, run COMMAND as root and not as the calling user", \
		LSK_FLAG(struct lsk_target, as_root)

const struct lsk_option lsk_target_options[] = {
	{ "pid", 'p', "LIST", "running processes, with their threads and descendants",
	  LSK_IDS(struct lsk_target, pids) },
	{ "tid", 't', "LIST", "running threads", LSK_IDS(struct lsk_target, tids) },
	{ "all-cpus", 'a', NULL, "everything on every CPU",
	  LSK_FLAG(struct lsk_target, all_tasks) },
	{ "cpu", 'C', "LIST", "everything on these CPUs, such as 2-3",
	  LSK_CPUS(struct lsk_target, cpus) },
	{ "delay", 'D', "MS", "start measuring after this long",
	  LSK_NUMBER(struct lsk_target, delay_ms, 0, INT_MAX) },
	{ "no-inherit", 0, NULL, "leave out children and new threads",
	  LSK_FLAG(struct lsk_target, no_inherit) },
	{ AS_ROOT },
	{ 0 },
};

const struct lsk_option lsk_as_root_options[] = { { AS_ROOT }, { 0 } };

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
	if (target->as_root && !target->command)
		return lsk_fail(LSK_ERR_USAGE, "--as-root goes with a command");
	return 0;
}
