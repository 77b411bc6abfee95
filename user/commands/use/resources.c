// SPDX-License-Identifier: GPL-2.0
#include "commands/use/resources.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/files/file.h"
#include "capture/machine/clock.h"

#define MAX_FILE_BYTES (16 << 20)
/* Version 1 of cgroups gives a huge number for no limit. */
#define NO_LIMIT 1e18

struct reader {
	struct lsk_gauges *gauges;
	const char *root;
	pid_t pid;
};

static char *text_read(const char *directory, const char *name)
{
	g_autofree char *path = lsk_format("%s/%s", directory, name);

	return lsk_file_read(path, MAX_FILE_BYTES, NULL);
}

/* The number after @key, which starts a line or follows a space. @text may be NULL. */
static double number_find(const char *text, const char *key)
{
	const char *at = text;
	double number;

	while (at && (at = strstr(at, key)) && at > text && !strchr(" \n", at[-1]))
		at++;
	return at && sscanf(at + strlen(key), "%lf", &number) == 1 ? number : NAN;
}

static double number_read(const char *directory, const char *name, const char *key)
{
	g_autofree char *text = text_read(directory, name);

	return number_find(text, key);
}

/* In percent-seconds, for which some task stalled. */
static double pressure_read(const char *directory, const char *name)
{
	return number_read(directory, name, "total=") / 1e4;
}

static double files_sum(const char *root, const char *pattern)
{
	g_autofree char *path = lsk_format("%s/%s", root, pattern);
	double sum = NAN;
	glob_t found;

	if (!glob(path, GLOB_NOSORT, NULL, &found)) {
		sum = 0;
		for (size_t i = 0; i < found.gl_pathc; i++)
			sum += number_read(found.gl_pathv[i][0] == '/' ? "" : ".",
					   found.gl_pathv[i], "");
		globfree(&found);
	}
	return sum;
}

static struct lsk_gauge *gauge_add(struct reader *reader, enum lsk_resource resource,
				   const char *name)
{
	struct lsk_gauge gauge = { resource, "", NAN, { NAN, NAN }, NAN, NAN, NAN };

	snprintf(gauge.name, sizeof(gauge.name), "%s", name);
	return lsk_vec_push(&reader->gauges->all, gauge);
}

static void cpus_read(struct reader *reader)
{
	g_autofree char *text = text_read(reader->root, "proc/stat");
	size_t whole = reader->gauges->all.count;
	struct lsk_gauge *gauge = gauge_add(reader, LSK_RESOURCE_CPUS, "all");

	gauge->waiting = pressure_read(reader->root, "proc/pressure/cpu");
	gauge->errors =
		files_sum(reader->root,
			  "sys/devices/system/cpu/cpu[0-9]*/thermal_throttle/core_throttle_count");
	for (char *rest = text; rest;) {
		double user, nice, system, idle, io, irq, softirq, stolen;
		char name[16];

		if (sscanf(strsep(&rest, "\n"), "%15s %lf %lf %lf %lf %lf %lf %lf %lf", name, &user,
			   &nice, &system, &idle, &io, &irq, &softirq, &stolen) != 9 ||
		    strncmp(name, "cpu", 3) != 0)
			continue;
		gauge = name[3] ? gauge_add(reader, LSK_RESOURCE_ONE_CPU, name + 3) :
				  &reader->gauges->all.items[whole];
		gauge->work[0] = user + nice + system + irq + softirq + stolen;
		gauge->capacity = gauge->work[0] + idle + io;
	}
}

static void memory_read(struct reader *reader)
{
	struct lsk_gauge *gauge = gauge_add(reader, LSK_RESOURCE_MEMORY, "all");
	double corrected =
		files_sum(reader->root, "sys/devices/system/edac/mc/mc[0-9]*/[cu]e_count");
	g_autofree char *text = text_read(reader->root, "proc/meminfo");

	gauge->level = 1 - number_find(text, "MemAvailable:") / number_find(text, "MemTotal:");
	gauge->waiting = pressure_read(reader->root, "proc/pressure/memory");
	gauge->errors = number_read(reader->root, "proc/vmstat", "oom_kill ");
	if (!isnan(corrected))
		gauge->errors += corrected;
}

static void disks_read(struct reader *reader)
{
	g_autofree char *text = text_read(reader->root, "proc/diskstats");

	if (!text)
		gauge_add(reader, LSK_RESOURCE_DISK, "all");
	for (char *rest = text; rest;) {
		double busy_ms, queued_ms;
		struct lsk_gauge *gauge;
		char name[32], *directory;

		if (sscanf(strsep(&rest, "\n"),
			   "%*u %*u %31s %*f %*f %*f %*f %*f %*f %*f %*f %*f %lf %lf", name,
			   &busy_ms, &queued_ms) != 3)
			continue;
		/* A partition has no directory here. */
		directory = lsk_format("%s/sys/block/%s", reader->root, name);
		if (!access(directory, F_OK)) {
			gauge = gauge_add(reader, LSK_RESOURCE_DISK, name);
			gauge->work[0] = busy_ms / 1e3;
			gauge->capacity = reader->gauges->seconds;
			gauge->waiting = queued_ms / 1e3;
			gauge->errors = number_read(directory, "device/ioerr_cnt", "");
		}
		free(directory);
	}
}

static void links_read(struct reader *reader)
{
	g_autofree char *text = text_read(reader->root, "proc/net/dev");

	if (!text)
		gauge_add(reader, LSK_RESOURCE_NETWORK, "all");
	for (char *rest = text; rest;) {
		double bytes[2], errors[2], drops[2], overruns[2], megabits;
		struct lsk_gauge *gauge;
		char name[32], *directory;

		if (sscanf(strsep(&rest, "\n"),
			   " %31[^:]: %lf %*f %lf %lf %lf %*f %*f %*f %lf %*f %lf %lf %lf", name,
			   &bytes[0], &errors[0], &drops[0], &overruns[0], &bytes[1], &errors[1],
			   &drops[1], &overruns[1]) != 9 ||
		    !strcmp(name, "lo"))
			continue;
		directory = lsk_format("%s/sys/class/net/%s", reader->root, name);
		megabits = number_read(directory, "speed", "");
		free(directory);

		gauge = gauge_add(reader, LSK_RESOURCE_NETWORK, name);
		memcpy(gauge->work, bytes, sizeof(bytes));
		gauge->capacity = megabits > 0 ? megabits * 1e6 / 8 * reader->gauges->seconds : NAN;
		gauge->waiting = drops[0] + drops[1] + overruns[0] + overruns[1];
		gauge->errors = errors[0] + errors[1];
	}
}

static bool list_has(const char *list, const char *word)
{
	g_auto(GStrv) words = g_strsplit(list, ",", 0);

	return g_strv_contains((const char *const *)words, word);
}

/* The directory of the process's group under a controller, or NULL. */
static char *group_find(const struct reader *reader, const char *controller, bool *is_v1)
{
	g_autofree char *name = reader->pid ? lsk_format("proc/%d/cgroup", reader->pid) :
					      lsk_strdup("proc/self/cgroup");
	g_autofree char *text = text_read(reader->root, name);
	char *directory = NULL;

	*is_v1 = false;
	for (char *rest = text; rest && !*is_v1;) {
		char *path = strsep(&rest, "\n");
		const char *controllers;

		strsep(&path, ":");
		controllers = strsep(&path, ":");
		if (!path || (*controllers && !list_has(controllers, controller)))
			continue;
		*is_v1 = *controllers;
		free(directory);
		directory = lsk_format("%s/sys/fs/cgroup%s%s%s", reader->root, *is_v1 ? "/" : "",
				       controllers, path);
	}
	return directory;
}

/* Cuts @directory down to the nearest group in which @file sets a limit. NAN if there is none. */
static double limit_find(char *directory, const char *file)
{
	for (;;) {
		double limit = number_read(directory, file, "");
		char *slash = strrchr(directory, '/');

		if (limit > 0 && limit < NO_LIMIT)
			return limit;
		if (!strstr(directory, "/sys/fs/cgroup/"))
			return NAN;
		*slash = '\0';
	}
}

static void group_memory_read(struct lsk_gauge *gauge, const char *directory, bool is_v1,
			      double limit)
{
	double used =
		number_read(directory, is_v1 ? "memory.usage_in_bytes" : "memory.current", "");
	double spare = number_read(directory, "memory.stat",
				   is_v1 ? "total_inactive_file " : "inactive_file ");

	gauge->level = (used - spare) / limit;
	gauge->waiting = pressure_read(directory, "memory.pressure");
	gauge->errors =
		number_read(directory, is_v1 ? "memory.oom_control" : "memory.events", "oom_kill ");
}

/* It leaves in the capacity what the group may use in a second. */
static void group_cpu_read(struct lsk_gauge *gauge, const char *directory, bool is_v1, double quota)
{
	g_autofree char *text = text_read(directory, is_v1 ? "cpu.cfs_period_us" : "cpu.max");
	double period = NAN;

	if (text && sscanf(text, is_v1 ? "%lf" : "%*s %lf", &period) == 1) {
		gauge->work[0] = is_v1 ? number_read(directory, "cpuacct.usage", "") / 1e9 :
					 number_read(directory, "cpu.stat", "usage_usec ") / 1e6;
		gauge->capacity = quota / period;
		gauge->waiting = number_read(directory, "cpu.stat", "nr_throttled ") * period / 1e4;
	}
}

static void group_tasks_read(struct lsk_gauge *gauge, const char *directory, bool is_v1,
			     double limit)
{
	(void)is_v1;
	gauge->level = number_read(directory, "pids.current", "") / limit;
	gauge->errors = number_read(directory, "pids.events", "max ");
}

static void groups_read(struct reader *reader)
{
	static const struct {
		enum lsk_resource resource;
		const char *controller;
		const char *limits[2]; /* In version 2, and in version 1. */
		void (*read)(struct lsk_gauge *gauge, const char *directory, bool is_v1,
			     double limit);
	} kinds[] = {
		{ LSK_RESOURCE_GROUP_MEMORY,
		  "memory",
		  { "memory.max", "memory.limit_in_bytes" },
		  group_memory_read },
		{ LSK_RESOURCE_GROUP_CPU,
		  "cpu",
		  { "cpu.max", "cpu.cfs_quota_us" },
		  group_cpu_read },
		{ LSK_RESOURCE_GROUP_TASKS, "pids", { "pids.max", "pids.max" }, group_tasks_read },
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(kinds); i++) {
		bool is_v1;
		char *directory = group_find(reader, kinds[i].controller, &is_v1);
		double limit = directory ? limit_find(directory, kinds[i].limits[is_v1]) : NAN;

		if (!directory) {
			gauge_add(reader, kinds[i].resource, "all");
		} else if (!isnan(limit)) {
			struct lsk_gauge *gauge =
				gauge_add(reader, kinds[i].resource, strrchr(directory, '/') + 1);

			kinds[i].read(gauge, directory, is_v1, limit);
			gauge->capacity *= reader->gauges->seconds;
		}
		free(directory);
	}
}

void lsk_resources_read(struct lsk_gauges *gauges, const struct lsk_resource_source *source)
{
	struct reader reader = { gauges, source->root, source->pid };

	gauges->all.count = 0;
	gauges->seconds = lsk_clock_seconds();
	cpus_read(&reader);
	memory_read(&reader);
	disks_read(&reader);
	links_read(&reader);
	groups_read(&reader);
}
