// SPDX-License-Identifier: GPL-2.0
#include "capture/perf/events/access.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files/file.h"
#include "pmu/software.h"

struct perf_event_attr lsk_perf_dummy(void)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(struct perf_event_attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
	};
}

int lsk_perf_event_open(const struct perf_event_attr *attr, pid_t tid, int cpu, int leader)
{
	return syscall(SYS_perf_event_open, attr, tid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
}

static bool event_opens(const struct perf_event_attr *attr, pid_t tid, int cpu)
{
	int fd = lsk_perf_event_open(attr, tid, cpu, -1);

	return fd >= 0 && !close(fd);
}

static long paranoid_read(void)
{
	g_autofree char *text = lsk_file_read_line("/proc/sys/kernel/perf_event_paranoid");

	return text ? strtol(text, NULL, 10) : LSK_PERF_OWN_TASKS;
}

static enum lsk_perf_right right_find(void)
{
	struct perf_event_attr attr = lsk_perf_dummy();

	attr.exclude_kernel = 0;
	if (event_opens(&attr, -1, sched_getcpu())) {
		/* To try a tracepoint would take a grace period. At any other value, 0 was not the reason. */
		bool is_capable = paranoid_read() != LSK_PERF_WHOLE_CPUS || !geteuid();

		return is_capable && !lsk_tracefs_check() ? LSK_PERF_TRACEPOINTS :
							    LSK_PERF_WHOLE_CPUS;
	}
	if (event_opens(&attr, 0, -1))
		return LSK_PERF_KERNEL_MODE;
	attr.exclude_kernel = 1;
	return event_opens(&attr, 0, -1) ? LSK_PERF_OWN_TASKS : LSK_PERF_NOTHING;
}

static pid_t idle_task(enum lsk_perf_right right)
{
	return right <= LSK_PERF_WHOLE_CPUS ? -1 : 0;
}

const struct lsk_perf_access *lsk_perf_access(void)
{
	static struct lsk_perf_access access;
	static bool is_known;
	struct perf_event_attr attr = lsk_perf_dummy();

	if (is_known)
		return &access;
	is_known = true;
	access.right = right_find();
	access.error = errno;

	attr.read_format = LSK_PERF_FORMAT_LOST;
	access.counts_losses = event_opens(&attr, idle_task(access.right), sched_getcpu());
	attr.read_format = 0;
	attr.build_id = 1;
	access.gives_build_ids = event_opens(&attr, idle_task(access.right), sched_getcpu());
	return &access;
}

int lsk_perf_require(enum lsk_perf_right right, const char *what)
{
	const struct lsk_perf_access *access = lsk_perf_access();
	long paranoid;

	if (access->right <= right)
		return 0;
	paranoid = paranoid_read();
	if (access->right == LSK_PERF_NOTHING && (paranoid < LSK_PERF_NOTHING || !geteuid()))
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"perf_event_open is refused (%s); in a container, allow that system call, as 'docker run --cap-add PERFMON' does",
			strerror(access->error));
	if (right == LSK_PERF_TRACEPOINTS && access->right == LSK_PERF_WHOLE_CPUS &&
	    lsk_tracefs_check())
		return lsk_fail(LSK_ERR_UNSUPPORTED, "%s needs tracepoints; %s", what,
				lsk_error_message());
	return lsk_fail(LSK_ERR_UNSUPPORTED,
			"%s needs %s, or 'sysctl kernel.perf_event_paranoid=%d' (it is %ld)%s",
			what, geteuid() ? "root" : "CAP_PERFMON", right, paranoid,
			right == LSK_PERF_TRACEPOINTS ? " and a readable tracefs" : "");
}

int lsk_perf_event_open_idle(const struct perf_event_attr *attr, int cpu)
{
	return lsk_perf_event_open(attr, idle_task(lsk_perf_access()->right), cpu, -1);
}

bool lsk_perf_task_takes(const struct perf_event_attr *attr, int cpu)
{
	return event_opens(attr, 0, cpu);
}
