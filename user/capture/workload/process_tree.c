// SPDX-License-Identifier: GPL-2.0
#include "capture/workload/process_tree.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>

#include "base/files/file.h"
#include "base/text.h"

#define PATH_BYTES     64
#define STATUS_LIMIT   (1U << 20)
#define CHILDREN_LIMIT (64U << 20)

bool lsk_ids_have(const lsk_id_vec *ids, uint32_t id)
{
	lsk_vec_for_each(each, ids) {
		if (*each == id)
			return true;
	}
	return false;
}

static void ids_list(lsk_id_vec *ids, const char *path)
{
	DIR *directory = opendir(path);
	const struct dirent *entry;
	uint64_t id;

	if (!directory)
		return;
	while ((entry = readdir(directory))) {
		if (lsk_text_to_u64(entry->d_name, &id))
			lsk_vec_push(ids, id);
	}
	closedir(directory);
}

void lsk_processes_list(lsk_id_vec *pids)
{
	ids_list(pids, "/proc");
}

void lsk_process_list_threads(lsk_id_vec *tids, uint32_t pid)
{
	char path[PATH_BYTES];

	snprintf(path, sizeof(path), "/proc/%u/task", pid);
	ids_list(tids, path);
}

void lsk_thread_list_children(lsk_id_vec *pids, uint32_t pid, uint32_t tid)
{
	char path[PATH_BYTES], *children, *rest;
	uint32_t child;

	snprintf(path, sizeof(path), "/proc/%u/task/%u/children", pid, tid);
	children = rest = lsk_file_read(path, CHILDREN_LIMIT, NULL);
	while (rest && (child = strtoul(rest, &rest, 10)))
		lsk_vec_push(pids, child);
	free(children);
}

/* The last number on the line of the thread's status that begins with @key. */
static uint32_t status_number(uint32_t tid, const char *key)
{
	char path[PATH_BYTES], *status, *line;
	uint32_t number = 0;

	snprintf(path, sizeof(path), "/proc/%u/status", tid);
	status = lsk_file_read(path, STATUS_LIMIT, NULL);
	line = status ? strstr(status, key) : NULL;
	if (line) {
		*strchrnul(line + 1, '\n') = '\0';
		line = strrchr(line, '\t');
	}
	if (line)
		number = strtoul(line, NULL, 10);
	free(status);
	return number;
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
		if (status_number(tids.items[i], "\nNSpid:") == own_tid)
			found = tids.items[i];
	}
	lsk_vec_free(&tids);
	return found;
}
