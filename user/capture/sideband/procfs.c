// SPDX-License-Identifier: GPL-2.0
#include "capture/sideband/procfs.h"

#include <inttypes.h>
#include <string.h>

#include "base/files/file.h"

#define MAPS_LIMIT (1U << 30)

void lsk_procfs_log_names(struct lsk_sideband_log *log, uint32_t pid)
{
	lsk_id_vec tids = { 0 };

	lsk_process_list_threads(&tids, pid);
	lsk_vec_for_each(tid, &tids) {
		char *name = lsk_file_read_line("/proc/%u/task/%u/comm", pid, *tid);

		if (name)
			lsk_sideband_log_name(log, 0, pid, *tid, name, false);
		free(name);
	}
	lsk_vec_free(&tids);
}

static void line_log(struct lsk_sideband_log *log, uint32_t pid, const char *line)
{
	struct lsk_seen_mapping mapping = { .pid = pid, .tid = pid };
	uint64_t end, inode;
	char modes[5];
	int path = 0;

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
		   &mapping.start, &end, modes, &mapping.offset, &inode, &path) != 5 ||
	    !strchr(modes, 'x'))
		return;
	mapping.size = end - mapping.start;
	mapping.inode = inode;
	mapping.path = path && line[path] ? line + path : "//anon";
	lsk_sideband_log_mapping(log, 0, &mapping);
}

/* A leader that has exited before its threads shows no mappings, so any thread may serve. */
static char *maps_read(uint32_t pid)
{
	lsk_id_vec tids = { 0 };
	char *maps = NULL;

	lsk_process_list_threads(&tids, pid);
	for (size_t i = 0; i < tids.count && (!maps || !*maps); i++) {
		char *path = lsk_format("/proc/%u/task/%u/maps", pid, tids.items[i]);

		free(maps);
		maps = lsk_file_read(path, MAPS_LIMIT, NULL);
		free(path);
	}
	lsk_vec_free(&tids);
	return maps;
}

void lsk_procfs_log_mappings(struct lsk_sideband_log *log, uint32_t pid)
{
	char *maps = maps_read(pid);

	for (char *rest = maps; rest;)
		line_log(log, pid, strsep(&rest, "\n"));
	free(maps);
}
