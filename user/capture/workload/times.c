// SPDX-License-Identifier: GPL-2.0
#include "capture/workload/times.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/files/file.h"

#define STAT_LIMIT (16U << 20)

/* Among the fields after a task's name. Each has its system time next. */
#define TASK_USER     11
#define CHILDREN_USER 13

/* On a CPU's line of /proc/stat. */
enum {
	CPU_NAME,
	CPU_USER,
	CPU_NICE,
	CPU_SYSTEM,
	CPU_IRQ = 6,
	CPU_SOFTIRQ
};

static double field_seconds(char **fields, size_t index)
{
	return g_ascii_strtod(fields[index], NULL) / (double)sysconf(_SC_CLK_TCK);
}

/* Returns whether the task is still there. */
static bool task_add(struct lsk_cpu_times *times, const char *path, bool with_children)
{
	g_autofree char *stat = lsk_file_read(path, STAT_LIMIT, NULL);
	/* The name may hold anything. */
	const char *name_end = stat ? strrchr(stat, ')') : NULL;
	g_auto(GStrv) fields = name_end ? g_strsplit(name_end + 2, " ", 0) : NULL;

	if (!fields || g_strv_length(fields) <= CHILDREN_USER + 1)
		return false;
	for (size_t at = TASK_USER; at <= (with_children ? CHILDREN_USER : TASK_USER); at += 2) {
		times->user += field_seconds(fields, at);
		times->system += field_seconds(fields, at + 1);
	}
	return true;
}

static void cpus_add(struct lsk_cpu_times *times, const struct lsk_cpuset *cpus)
{
	g_autofree char *stat = lsk_file_read("/proc/stat", STAT_LIMIT, NULL);

	for (char *rest = stat; rest && g_str_has_prefix(rest, "cpu");) {
		g_auto(GStrv) fields = g_strsplit(strsep(&rest, "\n"), " ", 0);
		const char *number = fields[CPU_NAME] + strlen("cpu");

		if (!*number || g_strv_length(fields) <= CPU_SOFTIRQ ||
		    !lsk_cpuset_has(cpus, (int)strtol(number, NULL, 10)))
			continue;
		times->user += field_seconds(fields, CPU_USER) + field_seconds(fields, CPU_NICE);
		times->system += field_seconds(fields, CPU_SYSTEM) +
				 field_seconds(fields, CPU_IRQ) +
				 field_seconds(fields, CPU_SOFTIRQ);
	}
}

struct lsk_cpu_times lsk_cpu_times_read(const struct lsk_config *config,
					const struct lsk_scope *scope)
{
	struct lsk_cpu_times times = { .is_known = true };
	struct rusage reaped;

	if (scope->all)
		cpus_add(&times, &config->cpus);
	/* A process that has been reaped has left its time to its parent. */
	lsk_map_for_each(process, &scope->processes) {
		g_autofree char *path = lsk_format("/proc/%u/stat", (uint32_t)process->key);

		if (!process->number && !task_add(&times, path, scope->inherits) &&
		    !scope->adopts && lsk_ids_have(&config->pids, process->key))
			times.is_known = false;
	}
	lsk_vec_for_each(tid, &config->tids) {
		g_autofree char *path = lsk_format("/proc/%u/task/%u/stat", *tid, *tid);

		times.is_known &= task_add(&times, path, false);
	}
	if (scope->adopts && !getrusage(RUSAGE_CHILDREN, &reaped)) {
		times.user +=
			(double)reaped.ru_utime.tv_sec + (double)reaped.ru_utime.tv_usec / 1e6;
		times.system +=
			(double)reaped.ru_stime.tv_sec + (double)reaped.ru_stime.tv_usec / 1e6;
	}
	return times;
}

void lsk_cpu_times_describe(json_t *json, struct lsk_cpu_times start, struct lsk_cpu_times end)
{
	if (!start.is_known || !end.is_known || end.user < start.user || end.system < start.system)
		return;
	json_object_set_new(json, "user_seconds", json_real(end.user - start.user));
	json_object_set_new(json, "system_seconds", json_real(end.system - start.system));
}
