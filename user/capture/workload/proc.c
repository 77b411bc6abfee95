// SPDX-License-Identifier: GPL-2.0
#include "capture/workload/proc.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/files/file.h"
#include "base/text.h"

#define MAPS_LIMIT     (1U << 30)
#define STATUS_LIMIT   (1U << 20)
#define CHILDREN_LIMIT (64U << 20)

#define STAT_CPU_AFTER_STATE 36

bool lsk_ids_have(const lsk_id_vec *ids, uint32_t id)
{
	lsk_vec_for_each(each, ids) {
		if (*each == id)
			return true;
	}
	return false;
}

void lsk_ids_list(lsk_id_vec *ids, const char *path_format, ...)
{
	g_autofree char *path = NULL;
	g_autoptr(GDir) directory = NULL;
	const char *name;
	va_list args;
	uint64_t id;

	va_start(args, path_format);
	path = g_strdup_vprintf(path_format, args);
	va_end(args);
	directory = g_dir_open(path, 0, NULL);
	while (directory && (name = g_dir_read_name(directory))) {
		if (lsk_text_to_u64(name, &id))
			lsk_vec_push(ids, id);
	}
}

void lsk_processes_list(lsk_id_vec *pids)
{
	lsk_ids_list(pids, "/proc");
}

void lsk_process_list_threads(lsk_id_vec *tids, uint32_t pid)
{
	lsk_ids_list(tids, "/proc/%u/task", pid);
}

void lsk_thread_list_children(lsk_id_vec *pids, uint32_t pid, uint32_t tid)
{
	g_autofree char *path = lsk_format("/proc/%u/task/%u/children", pid, tid);
	g_autofree char *children = lsk_file_read(path, CHILDREN_LIMIT, NULL);
	uint32_t child;

	for (char *rest = children; rest && (child = strtoul(rest, &rest, 10));)
		lsk_vec_push(pids, child);
}

/* The last number on the line of the thread's status that begins with @key. */
static uint32_t status_number(uint32_t tid, const char *key)
{
	g_autofree char *path = lsk_format("/proc/%u/status", tid);
	g_autofree char *status = lsk_file_read(path, STATUS_LIMIT, NULL);
	char *line = status ? strstr(status, key) : NULL;

	if (line) {
		*strchrnul(line + 1, '\n') = '\0';
		line = strrchr(line, '\t');
	}
	return line ? strtoul(line, NULL, 10) : 0;
}

uint32_t lsk_thread_own_id(uint32_t tid)
{
	return status_number(tid, "\nNSpid:");
}

uint32_t lsk_thread_process(uint32_t tid)
{
	return status_number(tid, "\nTgid:");
}

uint32_t lsk_process_parent(uint32_t pid)
{
	return status_number(pid, "\nPPid:");
}

uint32_t lsk_process_find_thread(uint32_t pid, uint32_t own_tid)
{
	lsk_id_vec tids = { 0 };
	uint32_t found = 0;

	lsk_process_list_threads(&tids, pid);
	for (size_t i = 0; !found && i < tids.count; i++) {
		if (lsk_thread_own_id(tids.items[i]) == own_tid)
			found = tids.items[i];
	}
	lsk_vec_free(&tids);
	return found;
}

int lsk_thread_running_cpu(uint32_t pid, uint32_t tid)
{
	g_autofree char *path = lsk_format("/proc/%u/task/%u/stat", pid, tid);
	g_autofree char *stat = lsk_file_read(path, STATUS_LIMIT, NULL);
	/* The name comes before the state, and may hold anything. */
	const char *name_end = stat ? strrchr(stat, ')') : NULL;
	g_auto(GStrv) fields = NULL;

	if (!name_end || !g_str_has_prefix(name_end, ") R "))
		return -1;
	fields = g_strsplit(name_end + 2, " ", 0);
	if (g_strv_length(fields) <= STAT_CPU_AFTER_STATE)
		return -1;
	return (int)strtol(fields[STAT_CPU_AFTER_STATE], NULL, 10);
}

/* A leader that has exited before its threads shows no mappings, so any thread may serve. */
char *lsk_process_read_maps(uint32_t pid)
{
	lsk_id_vec tids = { 0 };
	char *maps = NULL;

	lsk_process_list_threads(&tids, pid);
	for (size_t i = 0; i < tids.count && (!maps || !*maps); i++) {
		g_autofree char *path = lsk_format("/proc/%u/task/%u/maps", pid, tids.items[i]);

		free(maps);
		maps = lsk_file_read(path, MAPS_LIMIT, NULL);
	}
	lsk_vec_free(&tids);
	return maps;
}

bool lsk_maps_next(char **maps, struct lsk_maps_entry *entry)
{
	while (*maps) {
		const char *line = strsep(maps, "\n");
		char modes[5];
		int path = 0;

		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
			   &entry->start, &entry->end, modes, &entry->offset, &entry->inode,
			   &path) == 5) {
			entry->is_code = strchr(modes, 'x');
			entry->path = path ? line + path : "";
			return true;
		}
	}
	return false;
}

bool lsk_maps_next_code(char **maps, struct lsk_maps_entry *entry)
{
	while (lsk_maps_next(maps, entry)) {
		if (entry->is_code)
			return true;
	}
	return false;
}
