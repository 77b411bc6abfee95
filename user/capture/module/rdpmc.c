// SPDX-License-Identifier: GPL-2.0
#include "capture/module/rdpmc.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/memory.h"

#define WAIT_STEPS   1000
#define WAIT_STEP_US 2000

bool lsk_rdpmc_is_allowed(void)
{
	g_autofree char *value = lsk_file_read_line("/sys/bus/event_source/devices/cpu/rdpmc");

	if (!value)
		value = lsk_file_read_line("/sys/bus/event_source/devices/cpu_core/rdpmc");
	return g_strcmp0(value, "2") == 0;
}

static _Noreturn void cpus_visit(const struct lsk_cpuset *cpus)
{
	close_range(0, ~0U, 0);
	lsk_cpuset_for_each(cpu, cpus) {
		struct lsk_cpuset one = { 0 };

		lsk_cpuset_add(&one, cpu);
		lsk_cpuset_set_affinity(&one, 0);
	}
	_exit(0);
}

void lsk_rdpmc_settle(const struct lsk_cpuset *cpus)
{
	pid_t visitor = lsk_rdpmc_is_allowed() ? fork() : -1;

	if (!visitor)
		cpus_visit(cpus);
	if (visitor < 0)
		return;
	for (int step = 0; step < WAIT_STEPS; step++) {
		if (waitpid(visitor, NULL, WNOHANG))
			return;
		usleep(WAIT_STEP_US);
	}
	/* A real-time thread never yields its CPU. The module notices if a counter is zeroed. */
	kill(visitor, SIGKILL);
}
