// SPDX-License-Identifier: GPL-2.0
#include "capture/machine/cpu_visit.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"

#define CPU_WAIT_MS 100

/* It writes a byte to @progress after each CPU. */
static _Noreturn void child_run(const struct lsk_cpuset *cpus, const struct lsk_cpu_visit *visit,
				int progress)
{
	dup2(progress, 0);
	close_range(1, ~0U, 0);
	if (visit->prepare)
		visit->prepare();
	lsk_cpuset_for_each(cpu, cpus) {
		if (!lsk_cpuset_pin(cpu, 0) && visit->run)
			visit->run(visit->context);
		if (write(0, "", 1) < 0)
			break;
	}
	_exit(0);
}

static void child_follow(pid_t child, int progress, int wait_ms)
{
	int64_t deadline_ms = g_get_monotonic_time() / 1000 + wait_ms;
	struct pollfd wanted = { progress, .events = POLLIN };
	char byte;

	for (;;) {
		int64_t left_ms = deadline_ms - g_get_monotonic_time() / 1000;

		if (TEMP_FAILURE_RETRY(poll(&wanted, 1, (int)LSK_MAX(left_ms, CPU_WAIT_MS))) <= 0)
			lsk_cpuset_pin(sched_getcpu(), child);
		else if (read(progress, &byte, 1) <= 0)
			break;
	}
	/* It closes its files before it has ended, and may lose its last CPU in between. */
	lsk_cpuset_pin(sched_getcpu(), child);
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
}

void lsk_cpus_visit(const struct lsk_cpuset *cpus, const struct lsk_cpu_visit *visit)
{
	int ends[2];
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		return;
	child = fork();
	if (!child)
		child_run(cpus, visit, ends[1]);
	close(ends[1]);
	if (child > 0)
		child_follow(child, ends[0], visit->wait_ms);
	close(ends[0]);
}
