/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The binaries that a capture sees. Each is opened when its mapping is seen, while it can still be
 * reached in a container or after it was deleted. The unwinder reads them from here. Once the
 * measuring is over, they go into the build-id cache, and those without a build id are hashed.
 * All zeroes is empty.
 */
#ifndef LSK_CAPTURE_SIDEBAND_BINARIES_H
#define LSK_CAPTURE_SIDEBAND_BINARIES_H

#include <sys/stat.h>

#include "base/containers/intern.h"
#include "base/containers/vec.h"
#include "capture/sideband/mapping.h"
#include "format/native/layout.h"
#include "symbols/files/build_id.h"

typedef LSK_VEC(struct lsk_file_hash) lsk_file_hash_vec;

struct lsk_open_binary {
	struct lsk_build_id id; /* Empty until it is hashed, if it has no build id. */
	struct stat seen;
	int fd;
};

struct lsk_binaries {
	char *cache;		/* NULL keeps nothing. */
	GMutex lock;		/* Held to add a binary, and by other threads to find one. */
	struct lsk_intern seen; /* By build id or by lsk_file_state: an index in @open, plus 1. */
	LSK_VEC(struct lsk_open_binary) open;
};

void lsk_binaries_see(struct lsk_binaries *binaries, const struct lsk_seen_mapping *mapping,
		      const struct lsk_build_id *id);
/* For one without a build id, which is at @path and in the state @file. */
void lsk_binaries_see_without_id(struct lsk_binaries *binaries, const char *path,
				 const struct stat *file);
/*
 * For any thread: a new descriptor of the binary with @id, or if that is empty, of the one that was
 * in @state. Gives -1 if it could not be reached, or has been overwritten.
 */
int lsk_binaries_open(struct lsk_binaries *binaries, const struct lsk_build_id *id,
		      const struct lsk_file_state *state);
/* Of those that have no build id. */
lsk_file_hash_vec lsk_binaries_hash(struct lsk_binaries *binaries);
/* Copies them, prunes the cache, and warns if it cannot. */
void lsk_binaries_keep(const struct lsk_binaries *binaries);
/* Only after the spool is closed, as its unwinder may be behind. */
void lsk_binaries_free(struct lsk_binaries *binaries);

#endif
