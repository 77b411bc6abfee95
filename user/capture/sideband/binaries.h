/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps the binaries that a capture sees in the build-id cache, and hashes those that have no build
 * id. Each is opened when its mapping is seen, while it can still be reached in a container or after
 * it was deleted, and is read only once the measuring is over. All zeroes is empty.
 */
#ifndef LSK_CAPTURE_SIDEBAND_BINARIES_H
#define LSK_CAPTURE_SIDEBAND_BINARIES_H

#include <sys/stat.h>

#include "base/containers/intern.h"
#include "base/containers/vec.h"
#include "capture/sideband/mapping.h"
#include "capture/spool.h"
#include "symbols/files/build_id.h"

struct lsk_open_binary {
	struct lsk_build_id id; /* Empty until it is hashed, if it has no build id. */
	struct stat seen;
	int fd;
};

struct lsk_binaries {
	char *cache; /* NULL keeps nothing. */
	struct lsk_intern seen;
	LSK_VEC(struct lsk_open_binary) open;
};

void lsk_binaries_see(struct lsk_binaries *binaries, const struct lsk_seen_mapping *mapping,
		      const struct lsk_build_id *id);
/* For one without a build id, which is at @path and in the state @file. */
void lsk_binaries_see_without_id(struct lsk_binaries *binaries, const char *path,
				 const struct stat *file);
void lsk_binaries_hash(struct lsk_binaries *binaries, struct lsk_spool *spool);
/* Copies them, prunes the cache, and warns if it cannot. Leaves @binaries empty. */
void lsk_binaries_keep(struct lsk_binaries *binaries);

#endif
