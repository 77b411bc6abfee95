// SPDX-License-Identifier: GPL-2.0
#include "capture/sideband/mapping.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files/file.h"
#include "capture/workload/proc.h"

GPtrArray *lsk_seen_mapping_list_paths(const struct lsk_seen_mapping *mapping)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(free);

	/* Only root may follow the first. */
	g_ptr_array_add(paths, lsk_format("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, mapping->pid,
					  mapping->start, mapping->start + mapping->size));
	g_ptr_array_add(paths, lsk_strdup(mapping->path));
	g_ptr_array_add(paths, lsk_format("/proc/%u/root%s", mapping->pid, mapping->path));
	g_ptr_array_add(paths, lsk_format("/proc/%u/exe", mapping->pid));
	if (mapping->parent_pid)
		g_ptr_array_add(paths,
				lsk_format("/proc/%u/root%s", mapping->parent_pid, mapping->path));
	return paths;
}

/* A memfd has no path, but whoever made it may have it open still. */
static void memfds_list(GPtrArray *paths, uint32_t pid, const char *name)
{
	lsk_id_vec fds = { 0 };

	lsk_ids_list(&fds, "/proc/%u/fd", pid);
	lsk_vec_for_each(fd, &fds) {
		g_autofree char *path = lsk_format("/proc/%u/fd/%u", pid, *fd);
		g_autofree char *target = g_file_read_link(path, NULL);

		if (target && g_str_has_prefix(target, name))
			g_ptr_array_add(paths, g_steal_pointer(&path));
	}
	lsk_vec_free(&fds);
}

bool lsk_file_has_build_id(int fd, const struct lsk_build_id *id)
{
	struct lsk_build_id found = lsk_build_id_read_file(fd);

	return memcmp(found.bytes, id->bytes, sizeof(id->bytes)) == 0;
}

int lsk_seen_mapping_open(const struct lsk_seen_mapping *mapping, const struct lsk_build_id *id)
{
	g_autoptr(GPtrArray) paths = lsk_seen_mapping_list_paths(mapping);

	if (g_str_has_prefix(mapping->path, "/memfd:")) {
		memfds_list(paths, mapping->pid, mapping->path);
		memfds_list(paths, mapping->parent_pid, mapping->path);
	}
	for (size_t i = 0; i < paths->len; i++) {
		int fd = lsk_file_open_regular(paths->pdata[i]);

		if (fd >= 0 && lsk_file_has_build_id(fd, id))
			return fd;
		if (fd >= 0)
			close(fd);
	}
	return -1;
}

int lsk_seen_mapping_open_inode(const struct lsk_seen_mapping *mapping)
{
	g_autoptr(GPtrArray) paths = lsk_seen_mapping_list_paths(mapping);
	struct stat file;

	for (size_t i = 0; i < paths->len; i++) {
		if (!stat(paths->pdata[i], &file) && file.st_ino == mapping->inode)
			return lsk_file_open_regular(paths->pdata[i]);
	}
	return -1;
}
