// SPDX-License-Identifier: GPL-2.0
#include "pmu/software.h"

#include <errno.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include <linux/perf_event.h>

#include "base/files/file.h"
#include "base/text.h"

#define EVENTS	     LSK_TRACEFS "/events/"
#define FORMAT_LIMIT (1U << 20)

const struct lsk_software_event lsk_software_events[] = {
	{ "task-clock", NULL, PERF_COUNT_SW_TASK_CLOCK, "Nanoseconds for which the tasks ran.",
	  .is_clock = true },
	{ "cpu-clock", NULL, PERF_COUNT_SW_CPU_CLOCK, "The same, by each CPU's clock.",
	  .is_clock = true },
	{ "context-switches", "cs", PERF_COUNT_SW_CONTEXT_SWITCHES,
	  "Times that a task left its CPU.", .in_kernel = true },
	{ "cpu-migrations", "migrations", PERF_COUNT_SW_CPU_MIGRATIONS,
	  "Times that a task went on on another CPU.", .in_kernel = true },
	{ "page-faults", "faults", PERF_COUNT_SW_PAGE_FAULTS,
	  .about = "Page faults of every kind." },
	{ "minor-faults", NULL, PERF_COUNT_SW_PAGE_FAULTS_MIN,
	  .about = "Page faults that needed no I/O." },
	{ "major-faults", NULL, PERF_COUNT_SW_PAGE_FAULTS_MAJ,
	  .about = "Page faults that needed I/O." },
	{ 0 },
};

const struct lsk_software_event *lsk_software_event_find(const char *name)
{
	for (const struct lsk_software_event *event = lsk_software_events; event->name; event++) {
		if (strcasecmp(name, event->name) == 0 ||
		    (event->alias && strcasecmp(name, event->alias) == 0))
			return event;
	}
	return NULL;
}

int lsk_tracefs_check(void)
{
	if (!access(EVENTS, R_OK | X_OK))
		return 0;
	if (errno == ENOENT)
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"tracepoints need root, and tracefs mounted: 'mount -t tracefs none " LSK_TRACEFS
			"'");
	return lsk_fail(LSK_ERR_UNSUPPORTED, "tracepoints need root, or read access to " LSK_TRACEFS
					     " and kernel.perf_event_paranoid at -1");
}

static char *file_path(const char *name, const char *file)
{
	g_autofree char *directory = g_strdelimit(g_strdup(name), ":", '/');

	return lsk_format(EVENTS "%s/%s", directory, file);
}

char **lsk_tracepoints_match(const char *pattern)
{
	g_autofree char *paths = file_path(pattern, "id");
	glob_t found = { 0 };
	char **names;

	glob(paths, 0, NULL, &found);
	names = g_new0(char *, found.gl_pathc + 1);
	for (size_t i = 0; i < found.gl_pathc; i++)
		names[i] = g_strdelimit(g_path_get_dirname(found.gl_pathv[i] + strlen(EVENTS)), "/",
					':');
	globfree(&found);
	return names;
}

int lsk_tracepoint_id(const char *name, uint64_t *id)
{
	g_autofree char *path = file_path(name, "id");
	g_autofree char *text = lsk_file_read_line("%s", path);

	if (text && lsk_text_to_u64(text, id))
		return 0;
	if (lsk_tracefs_check())
		return lsk_fail(LSK_ERR_UNSUPPORTED, "cannot look up '%s': %s", name,
				lsk_error_message());
	return lsk_fail(LSK_ERR_USAGE,
			"this kernel has no tracepoint '%s'; 'lowskid list %.*s:' has the names",
			name, (int)strcspn(name, ":"), name);
}

/* A field's line reads "field:TYPE NAME;", a tab, and "offset:N;". */
int lsk_tracepoint_field(const char *name, const char *field, uint16_t *offset)
{
	g_autofree char *path = file_path(name, "format");
	g_autofree char *format = lsk_file_read(path, FORMAT_LIMIT, NULL);
	g_autofree char *before = lsk_format(" %s;\toffset:", field);
	const char *found = format ? strstr(format, before) : NULL;

	if (!found)
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"this kernel's tracepoint %s has no field '%s'; leave it out with -K", name,
			field);
	*offset = strtoul(found + strlen(before), NULL, 10);
	return 0;
}
