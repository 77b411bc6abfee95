// SPDX-License-Identifier: GPL-2.0
#include "capture/sideband/mapping.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/memory.h"

char *lsk_seen_mapping_link(const struct lsk_seen_mapping *mapping)
{
	return lsk_format("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, mapping->pid, mapping->start,
			  mapping->start + mapping->size);
}

bool lsk_file_has_build_id(int fd, const struct lsk_build_id *id)
{
	struct lsk_build_id found = lsk_build_id_read_file(fd);

	return memcmp(found.bytes, id->bytes, sizeof(id->bytes)) == 0;
}

/* Frees @path. */
static int matching_open(char *path, const struct lsk_build_id *id)
{
	int fd = lsk_file_open_regular(path);

	free(path);
	if (fd < 0 || lsk_file_has_build_id(fd, id))
		return fd;
	close(fd);
	return -1;
}

int lsk_seen_mapping_open(const struct lsk_seen_mapping *mapping, const struct lsk_build_id *id)
{
	int fd = matching_open(lsk_seen_mapping_link(mapping), id);

	if (fd < 0)
		fd = matching_open(lsk_format("/proc/%u/root%s", mapping->pid, mapping->path), id);
	return fd < 0 ? matching_open(lsk_strdup(mapping->path), id) : fd;
}
