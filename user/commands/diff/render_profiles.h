/* SPDX-License-Identifier: GPL-2.0 */
/* Two profiles side by side: a table by function, or a differential flame graph. */
#ifndef LSK_COMMANDS_DIFF_RENDER_PROFILES_H
#define LSK_COMMANDS_DIFF_RENDER_PROFILES_H

#include "commands/diff/profiles.h"
#include "render/table.h"

struct lsk_diff_run {
	const char *name;
	const struct lsk_profile *profile; /* NULL for folded stacks. */
	unsigned int event;
	uint64_t samples;
	const struct lsk_filter *filter; /* May be NULL. */
};

/* Text has at most @limit rows, unless that is 0. */
void lsk_profile_diff_print(const struct lsk_diff_run runs[LSK_SIDES],
			    const lsk_share_changes *functions, enum lsk_output_format format,
			    size_t limit, FILE *out);
void lsk_profile_diff_print_svg(const struct lsk_diff_run runs[LSK_SIDES], struct lsk_flame *flame,
				const lsk_share_changes *nodes, FILE *out);

#endif
