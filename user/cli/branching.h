/* SPDX-License-Identifier: GPL-2.0 */
/* What the commands that read branch records share. */
#ifndef LSK_CLI_BRANCHING_H
#define LSK_CLI_BRANCHING_H

#include "cli/reading.h"
#include "query/branches/branches.h"
#include "query/profile.h"

struct lsk_branching {
	struct lsk_profile profile;
	struct lsk_branches branches;
};

/*
 * A sample's records are of much code besides its own, so the filters on functions and objects
 * take no samples out. The caller applies them to what it shows.
 */
int lsk_branching_read(struct lsk_branching *branching, struct lsk_reading *reading);
/* Fails, and says how to get some, unless there are records. */
int lsk_branching_require(const struct lsk_branching *branching, const struct lsk_reading *reading);
void lsk_branching_free(struct lsk_branching *branching);

#endif
