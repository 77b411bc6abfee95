// SPDX-License-Identifier: GPL-2.0
#include "capture/stamps/find.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>

#include <lowskid/stamp.h>

#define RING_LINK "/memfd:" LSK_STAMP_FILE " (deleted)"

/* Returns 0 or an errno. */
static int files_search(struct lsk_stamp_finder *finder, uint32_t pid)
{
	const struct dirent *entry;
	char path[32];
	DIR *files;

	snprintf(path, sizeof(path), "/proc/%u/fd", pid);
	files = opendir(path);
	if (!files)
		return errno;
	while ((entry = readdir(files))) {
		char link[sizeof(RING_LINK) + 1] = "";
		int fd;

		finder->yield(finder->context);
		if (readlinkat(dirfd(files), entry->d_name, link, sizeof(link) - 1) < 0 ||
		    strcmp(link, RING_LINK) != 0)
			continue;
		/* By now it may be a device or a pipe, which O_PATH does not open. */
		fd = openat(dirfd(files), entry->d_name, O_PATH | O_CLOEXEC);
		if (fd >= 0) {
			finder->found(finder->context, fd);
			close(fd);
		}
	}
	closedir(files);
	return 0;
}

/* A process's files also become root's when it exits, but its own folder does not. */
static void refusal_warn(struct lsk_stamp_finder *finder, uint32_t pid)
{
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%u", pid);
	if (lsk_map_find(&finder->closed, pid) || stat(path, &status) || status.st_uid == geteuid())
		return;
	lsk_warn("cannot look for stamps in process %u; record as its user, or with sudo", pid);
	lsk_map_insert(&finder->closed, pid);
}

void lsk_stamp_finder_search(struct lsk_stamp_finder *finder, struct lsk_scope *scope)
{
	lsk_id_vec pids = { 0 };

	lsk_scope_refresh(scope, finder->yield, finder->context);
	if (scope->all)
		lsk_processes_list(&pids);
	lsk_map_for_each(process, &scope->processes)
		lsk_vec_push(&pids, process->key);

	lsk_vec_for_each(pid, &pids) {
		if (*pid != (uint32_t)getpid() && files_search(finder, *pid) == EACCES &&
		    !scope->all)
			refusal_warn(finder, *pid);
		finder->yield(finder->context);
	}
	lsk_vec_free(&pids);
}

void lsk_stamp_finder_free(struct lsk_stamp_finder *finder)
{
	lsk_map_free(&finder->closed);
}
