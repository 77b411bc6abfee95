/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps the binaries that a capture sees in the build-id cache. Each is opened when its mapping is
 * seen, while it can still be reached in a container or after it was deleted, and is copied only
 * once the measuring is over. All zeroes is empty.
 */
#ifndef LSK_CAPTURE_BINARIES_H
#define LSK_CAPTURE_BINARIES_H

#include "base/intern.h"
#include "base/vec.h"
#include "symbols/build_id.h"

struct lsk_seen_mapping;

struct lsk_open_binary {
	struct lsk_build_id id;
	int fd;
};

struct lsk_binaries {
	char *cache; /* NULL keeps nothing. */
	struct lsk_intern seen;
	LSK_VEC(struct lsk_open_binary) open;
};

void lsk_binaries_see(struct lsk_binaries *binaries, const struct lsk_seen_mapping *mapping,
		      const struct lsk_build_id *id);
/* Copies them, and warns if it cannot. Leaves @binaries empty. */
void lsk_binaries_keep(struct lsk_binaries *binaries);

#endif
