/* SPDX-License-Identifier: GPL-2.0 */
/* A mapping of a running process, and the way to its file. */
#ifndef LSK_CAPTURE_SIDEBAND_MAPPING_H
#define LSK_CAPTURE_SIDEBAND_MAPPING_H

#include <sys/types.h>

#include "base/memory.h"
#include "symbols/files/build_id.h"

struct lsk_seen_mapping {
	uint32_t pid;
	uint32_t tid;
	uint64_t start;
	uint64_t size;
	uint64_t offset;
	const char *path;
	/* With no build id, it is read from the file, if that is still this inode. */
	const uint8_t *build_id;
	size_t build_id_size;
	ino_t inode;
	int64_t age_ns;	     /* How long ago it was mapped, at least. */
	uint32_t parent_pid; /* Or 0. It may outlive a short process in one container. */
	bool adjoins_file;   /* Of one that was there before: a file is mapped right beside it. */
};

bool lsk_file_has_build_id(int fd, const struct lsk_build_id *id);
/* Where the file may be, even if it is deleted or in a container. */
GPtrArray *lsk_seen_mapping_list_paths(const struct lsk_seen_mapping *mapping);
/* Each gives -1 if there is no file with @id, or with the mapping's inode. */
int lsk_seen_mapping_open(const struct lsk_seen_mapping *mapping, const struct lsk_build_id *id);
int lsk_seen_mapping_open_inode(const struct lsk_seen_mapping *mapping);

#endif
