/* SPDX-License-Identifier: GPL-2.0 */
/* A profile grouped by some of its keys, heaviest first within each event. */
#ifndef LSK_QUERY_PROFILE_ROWS_H
#define LSK_QUERY_PROFILE_ROWS_H

#include "base/containers/intern.h"
#include "query/profile.h"

enum lsk_key {
	LSK_KEY_SYMBOL,
	LSK_KEY_DSO,
	LSK_KEY_COMM,
	LSK_KEY_PID,
	LSK_KEY_TID,
	LSK_KEY_SRCLINE,
	LSK_KEY_INSN,
	LSK_KEYS
};

/* As --sort and the JSON have them. */
extern const char *const lsk_key_names[LSK_KEYS];

struct lsk_grouping {
	enum lsk_key keys[LSK_KEYS];
	size_t nr_keys;
	bool children;	     /* Also count a sample for each of its callers. */
	bool inlines;	     /* Inlined functions are frames too. */
	const char *callers; /* If set, the rows are this symbol's direct callers. */
};

/* What is not grouped by is 0, and so is a source line that is unknown. */
struct lsk_row_key {
	const char *symbol;
	const char *dso;
	const char *comm;
	const char *srcline;
	const struct lsk_frame *insn;
	uint32_t pid;
	uint32_t tid;
	uint32_t event;
	uint32_t inlined; /* Of @symbol. Not a bool, since a key must have no padding. */
};

struct lsk_row {
	struct lsk_row_key key;
	struct lsk_tally self;
	struct lsk_tally inclusive; /* A stack counts once, however often the row is in it. */
	double self_percent;
	double inclusive_percent;
	const struct lsk_profile_bucket *last_counted;
};

struct lsk_rows {
	const struct lsk_grouping *grouping;
	LSK_VEC(struct lsk_row *) all;
	/* What each event's percentages are of: its samples, or those that have the callee. */
	struct lsk_tally wholes[LSK_MAX_COUNTERS];
	struct lsk_intern by_key;
	struct lsk_intern texts;
};

void lsk_rows_group(struct lsk_rows *rows, const struct lsk_profile *profile,
		    const struct lsk_grouping *grouping);
void lsk_rows_free(struct lsk_rows *rows);

#endif
