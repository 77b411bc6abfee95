/* SPDX-License-Identifier: GPL-2.0 */
/* A mapping of a running process, and the way to its file. */
#ifndef LSK_CAPTURE_SIDEBAND_MAPPING_H
#define LSK_CAPTURE_SIDEBAND_MAPPING_H

#include <sys/types.h>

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
	int64_t age_ns; /* How long ago it was mapped, at least. */
};

bool lsk_file_has_build_id(int fd, const struct lsk_build_id *id);
/* A link to the very file, even one that is deleted or in a container. Newly allocated. */
char *lsk_seen_mapping_link(const struct lsk_seen_mapping *mapping);
/* Opens the file that has @id, by that link or else by its path. -1 if there is none. */
int lsk_seen_mapping_open(const struct lsk_seen_mapping *mapping, const struct lsk_build_id *id);

#endif
