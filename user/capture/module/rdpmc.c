// SPDX-License-Identifier: GPL-2.0
#include "capture/module/rdpmc.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/memory.h"
#include "capture/machine/cpu_visit.h"
#include "capture/perf/events/access.h"

/* Two periods of real-time throttling. On a CPU not reached, the module notices a zeroed counter. */
#define WAIT_MS 2000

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

void lsk_rdpmc_settle(const struct lsk_cpuset *cpus, bool perf_can_open)
{
	bool is_allowed = lsk_rdpmc_is_allowed();
	const struct lsk_cpu_visit visit = { is_allowed ? NULL : rdpmc_allow, .wait_ms = WAIT_MS };

	if (is_allowed || perf_can_open)
		lsk_cpus_visit(cpus, &visit);
}
