// SPDX-License-Identifier: GPL-2.0
#include "capture/module/rdpmc.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/memory.h"
#include "capture/perf/events/access.h"

#define WAIT_STEPS   1000
#define WAIT_STEP_US 2000

bool lsk_rdpmc_is_allowed(void)
{
	g_autofree char *value = lsk_file_read_line("/sys/bus/event_source/devices/cpu/rdpmc");

	if (!value)
		value = lsk_file_read_line("/sys/bus/event_source/devices/cpu_core/rdpmc");
	return g_strcmp0(value, "2") == 0;
}

/* Mapping a hardware event allows rdpmc in this process, until it exits. */
static void rdpmc_allow(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_guest = 1,
	};
	int fd = lsk_perf_event_open(&attr, 0, -1, -1);

	if (fd < 0 || mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED)
		_exit(0);
}

static _Noreturn void cpus_visit(const struct lsk_cpuset *cpus, bool is_allowed)
{
	close_range(0, ~0U, 0);
	if (!is_allowed)
		rdpmc_allow();
	lsk_cpuset_for_each(cpu, cpus)
		lsk_cpuset_pin(cpu);
	_exit(0);
}

void lsk_rdpmc_settle(const struct lsk_cpuset *cpus, bool perf_can_open)
{
	bool is_allowed = lsk_rdpmc_is_allowed();
	pid_t visitor = is_allowed || perf_can_open ? fork() : -1;

	if (!visitor)
		cpus_visit(cpus, is_allowed);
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
