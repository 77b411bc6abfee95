// SPDX-License-Identifier: GPL-2.0
#include "commands/selftest/perf_stat.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"

/* Returns an errno. */
static int perf_spawn(uint64_t iterations, int output, pid_t *pid)
{
	g_autofree char *self = lsk_format("/proc/%d/exe", getpid());
	/* Of one length, so that the two runs differ in nothing but the loop. */
	g_autofree char *amount = lsk_format("%012" PRIu64, iterations);
	char *argv[] = { "perf",     "stat",   "-x,",  "-e", "instructions:u", "--", self,
			 "selftest", "--loop", amount, NULL };
	posix_spawn_file_actions_t actions;
	int error;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
	error = posix_spawnp(pid, argv[0], &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	return error;
}

static int perf_count(uint64_t iterations, uint64_t *count)
{
	FILE *output = tmpfile();
	char line[256] = "";
	int error;
	pid_t pid;

	if (!output)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot make a temporary file: %m");
	error = perf_spawn(iterations, fileno(output), &pid);
	if (!error)
		waitpid(pid, NULL, 0);

	/* A hybrid part has a line for each kind of core, and only ours has a number. */
	*count = 0;
	rewind(output);
	while (!*count && fgets(line, sizeof(line), output)) {
		if (strstr(line, "instructions"))
			*count = strtoull(line, NULL, 10);
	}
	fclose(output);

	if (error)
		return lsk_fail(error == ENOENT ? LSK_ERR_UNSUPPORTED : LSK_ERR_SYSTEM,
				"cannot run perf: %s", strerror(error));
	if (!*count)
		return lsk_fail(LSK_ERR_DATA, "perf counted nothing: %.*s",
				(int)strcspn(line, "\n"), line);
	return 0;
}

int lsk_perf_stat_count_instructions(uint64_t iterations, uint64_t *count)
{
	/* perf counts a whole program, so take the difference between two runs. */
	uint64_t start_up, whole;
	int err = perf_count(1, &start_up);

	if (!err)
		err = perf_count(iterations + 1, &whole);
	if (!err)
		*count = whole - start_up;
	return err;
}
