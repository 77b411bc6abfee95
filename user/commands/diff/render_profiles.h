/* SPDX-License-Identifier: GPL-2.0 */
/* Two profiles side by side: tables by function, or a differential flame graph. */
#ifndef LSK_COMMANDS_DIFF_RENDER_PROFILES_H
#define LSK_COMMANDS_DIFF_RENDER_PROFILES_H

#include "commands/diff/own.h"
#include "commands/diff/profiles.h"
#include "render/table.h"

struct lsk_diff_run {
	const char *name;
	const struct lsk_profile *profile; /* NULL for folded stacks. */
	unsigned int event;
	uint64_t samples;
	const struct lsk_filter *filter; /* May be NULL. */
};

struct lsk_profile_diff {
	struct lsk_diff_run runs[LSK_SIDES];
	struct lsk_diff_units units;
	lsk_share_changes changes;
	lsk_own_changes own;
};

/* Text has at most @limit rows, unless that is 0. */
void lsk_profile_diff_print(const struct lsk_profile_diff *diff, enum lsk_output_format format,
			    size_t limit, FILE *out);
void lsk_profile_diff_print_svg(const struct lsk_profile_diff *diff, struct lsk_flame *flame,
				FILE *out);

#endif
