// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "cli/target_options.h"
#include "commands/selftest/known.h"
#include "commands/selftest/render.h"

struct request {
	int cpu;
	uint64_t loop_iterations;
	struct lsk_target target; /* For its driver. */
};

/* If a check takes the machine down, its name must already be on the screen or the disk. */
static void announce(const char *what)
{
	lsk_note("next: %s", what);
	fsync(STDERR_FILENO);
}

static bool check_describe(size_t index, const char **name, const char **help)
{
	*name = lsk_checks[index].name;
	*help = lsk_checks[index].summary;
	return *name;
}

static int names_check(const char *const *names)
{
	for (; *names; names++) {
		bool known = strcmp(*names, "overhead") == 0;

		for (const struct lsk_check *check = lsk_checks; check->name; check++)
			known |= strcmp(*names, check->name) == 0;
		if (!known)
			return lsk_fail(
				LSK_ERR_USAGE,
				"there is no check '%s'; 'lowskid selftest --help' lists them",
				*names);
	}
	return 0;
}

static int loop_run(const struct lsk_cmdline *cmdline)
{
	const struct request *request = cmdline->request;

	if (lsk_cmdline_has(cmdline, "format") || lsk_cmdline_has(cmdline, "driver") ||
	    cmdline->nr_arguments)
		return lsk_fail(
			LSK_ERR_USAGE,
			"--loop runs no check and prints nothing; leave out --format, --driver and the names");
	if (request->cpu >= 0 && lsk_cpuset_pin(request->cpu, 0))
		return LSK_ERR_SYSTEM;
	lsk_known_loop(request->loop_iterations, &request->loop_iterations);
	return 0;
}

static int selftest_run(struct lsk_cmdline *cmdline)
{
	const struct request *request = cmdline->request;
	const char *const *names = (const char *const *)cmdline->arguments;
	struct lsk_selftest test = { request->cpu, names, request->target.driver,
				     .announce = announce };
	bool is_csv = cmdline->format == LSK_OUTPUT_CSV;
	int err;

	if (request->loop_iterations)
		return loop_run(cmdline);
	err = names_check(names);
	if (err)
		return err;
	test.wants_overhead = *names ? g_strv_contains(names, "overhead") : !is_csv;
	if (is_csv && test.wants_overhead && cmdline->nr_arguments > 1)
		return lsk_fail(
			LSK_ERR_USAGE,
			"CSV has the checks or the overhead, not both; name overhead alone, or use --format json");

	err = lsk_selftest_prepare(&test);
	if (test.peers_absence)
		lsk_warn("nothing to compare the module with: %s", test.peers_absence);
	if (!err) {
		err = lsk_selftest_run(&test);
		lsk_selftest_print(&test, cmdline->format);
	}
	lsk_selftest_free(&test);
	return err ? err : test.outcomes[LSK_OUTCOME_FAIL] > 0;
}

static const struct lsk_option options[] = {
	{ "cpu", 'C', "N", "test on this CPU, not on the last of each kind of core",
	  LSK_NUMBER(struct request, cpu, 0, LSK_MAX_CPUS - 1), .flags = LSK_LAST_WINS },
	{ "loop", 0, "N", "only run N iterations of the known loop, for another tool to measure",
	  LSK_NUMBER(struct request, loop_iterations, 1, UINT64_MAX), .flags = LSK_LAST_WINS },
	{ 0 },
};

const struct lsk_subcommand lsk_command_selftest = {
	.name = "selftest",
	.summary = "check this machine against programs with known answers",
	.synopsis = "[OPTION]... [CHECK]...",
	.description =
		"Check this machine against programs with known answers, least risky facility first, in under a minute. Each runs under the module and under Linux's own driver, unless --driver names one, and is announced on standard error before it starts. Names choose some of them; \"overhead\" is what each capture mode adds to a polling loop.",
	.examples = "lowskid selftest\n"
		    "lowskid selftest -C 3 precise overhead",
	.list_title = "Checks",
	.list_item = check_describe,
	.groups = { { .options = options },
		    { lsk_driver_options, .offset = offsetof(struct request, target) } },
	.formats = LSK_FORMATS_TABLE,
	LSK_REQUEST(struct request, .cpu = -1),
	.run = selftest_run,
};
