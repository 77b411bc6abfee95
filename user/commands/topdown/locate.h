/* SPDX-License-Identifier: GPL-2.0 */
/* topdown --locate: a second run, which samples the bottleneck's event. */
#ifndef LSK_COMMANDS_TOPDOWN_LOCATE_H
#define LSK_COMMANDS_TOPDOWN_LOCATE_H

#include "commands/topdown/capture.h"
#include "commands/topdown/topdown.h"
#include "query/profile_rows.h"

/* All zeroes to begin with. */
struct lsk_location {
	struct lsk_own_capture capture; /* Not open if there was nothing to look for. */
	struct lsk_profile profile;
	struct lsk_rows rows;
	const char *node;
	int status; /* The command's. */
};

/* @modes is "u", "k" or "". The capture stays, under the default name. */
int lsk_topdown_locate(struct lsk_location *location, const struct lsk_topdown *topdown,
		       const struct lsk_target *target, const char *modes,
		       const lsk_filter_options *hidden);
void lsk_location_free(struct lsk_location *location);

#endif
