/* SPDX-License-Identifier: GPL-2.0 */
/* Two saved Top-Down runs, node by node. */
#ifndef LSK_COMMANDS_DIFF_TOPDOWN_H
#define LSK_COMMANDS_DIFF_TOPDOWN_H

#include <stdbool.h>

#include <jansson.h>

#include "base/containers/vec.h"

/* In each pair, the earlier run comes first. What a run lacks is NAN or NULL. */
struct lsk_node_change {
	const char *name;
	const char *core; /* NULL but on a hybrid part. */
	double percent[2];
	double slots[2];
	bool matters; /* It is at level 1, or over its threshold in either run. */
	bool is_uncertain;
};

struct lsk_core_change {
	const char *core;
	const char *model[2];
	const char *bottleneck[2];
	double slots[2];
};

/* Its text points into @runs. */
struct lsk_topdown_diff {
	json_t *runs[2];
	LSK_VEC(struct lsk_core_change) cores;
	LSK_VEC(struct lsk_node_change) nodes;
	bool emulated;
};

/* Whether a file starts as those of 'topdown -o' do. */
bool lsk_topdown_is_saved_run(const char *path);

/* Free @diff even if this fails. */
int lsk_topdown_diff_read(struct lsk_topdown_diff *diff, const char *before, const char *after);
void lsk_topdown_diff_free(struct lsk_topdown_diff *diff);

#endif
