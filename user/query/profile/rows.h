/* SPDX-License-Identifier: GPL-2.0 */
/* A profile grouped by some of its keys, heaviest first within each event. */
#ifndef LSK_QUERY_PROFILE_ROWS_H
#define LSK_QUERY_PROFILE_ROWS_H

#include "base/containers/intern.h"
#include "query/profile.h"
#include "symbols/own.h"

enum lsk_key {
	LSK_KEY_SYMBOL,
	LSK_KEY_DSO,
	LSK_KEY_COMM,
	LSK_KEY_PID,
	LSK_KEY_TID,
	LSK_KEY_SRCLINE,
	LSK_KEY_SRCFILE,
	LSK_KEY_INSN,
	LSK_KEY_WHERE, /* The user's own line on the stack. */
	LSK_KEY_CPU,   /* These two need a profile that was split so. */
	LSK_KEY_TIME,
	LSK_KEYS
};

/* As --sort and the JSON have them. */
extern const char *const lsk_key_names[LSK_KEYS];

/* perf's words: which of the two comes first. */
enum lsk_callchain_order {
	LSK_ORDER_NONE,
	LSK_ORDER_CALLEE,
	LSK_ORDER_CALLER,
};

struct lsk_callchain_options {
	enum lsk_callchain_order order;
	bool is_relative;
	bool by_line;
	double least_percent;	 /* Below 0 for the usual. */
	unsigned int most_depth; /* 0 for any. */
};

struct lsk_grouping {
	enum lsk_key keys[LSK_KEYS];
	size_t nr_keys;
	bool children;	/* Also count a sample for each of its callers. */
	bool inlines;	/* Inlined functions are frames too. */
	bool mangled;	/* Functions go by their symbols. */
	bool hierarchy; /* The first key has rows of its own, then the first two, and so on. */
	/* If set, the rows are this function's direct callers or, in caller order, its callees. */
	struct lsk_name_search *function;
	struct lsk_callchain_options callchain;
	double least_percent;
};

/* In both, what is not grouped by is 0, and so is a source line that is unknown. */
struct lsk_row_details {
	const char *comm;
	const char *srcfile;
	const char *where;
	struct lsk_srcline srcline;
	const struct lsk_frame *insn;
	uint64_t time_ns;
	uint32_t pid;
	uint32_t tid;
	int64_t cpu;
};

/* There may be a row for each of a million functions, which then all have one set of details. */
struct lsk_row_key {
	const char *symbol;
	const char *dso;
	const struct lsk_row_details *details; /* Equal ones have one address. */
	uint32_t event;
	uint16_t nr_keys;
	uint16_t inlined; /* Of @symbol. Not a bool, since a key must have no padding. */
};

struct lsk_row_stack {
	const struct lsk_profile_bucket *bucket;
	const struct lsk_stack *stack;
	ssize_t index; /* Of the row's frame. It is outside the stack for a caller or callee of none. */
};

typedef LSK_VEC(struct lsk_row_stack) lsk_row_stack_vec;

struct lsk_row {
	struct lsk_row_key key;
	struct lsk_tally self;
	struct lsk_tally inclusive;   /* A stack counts once, however often the row is in it. */
	const struct lsk_row *parent; /* In a hierarchy. */
	lsk_row_stack_vec *stacks;    /* NULL without a call chain. */
	const struct lsk_profile_bucket *last_counted;
};

struct lsk_rows {
	const struct lsk_grouping *grouping;
	struct lsk_symbols *symbols;
	LSK_VEC(struct lsk_row *) all;
	/* What each event's percentages are of: its samples, or those that have the function. */
	struct lsk_tally wholes[LSK_MAX_COUNTERS];
	GHashTable *by_key;
	LSK_VEC(struct lsk_row *) by_symbol;
	struct lsk_arena arena;
	struct lsk_intern details;
	struct lsk_intern texts;
	struct lsk_map places;	    /* By stack. */
	LSK_VEC(const char *) dsos; /* By object. */
	LSK_VEC(uint8_t) functions; /* By symbol: whether the search takes it. */
};

void lsk_rows_group(struct lsk_rows *rows, const struct lsk_profile *profile,
		    const struct lsk_grouping *grouping);
/* Of the event's whole. @part is one of @row's two tallies. */
double lsk_rows_percent(const struct lsk_rows *rows, const struct lsk_row *row,
			const struct lsk_tally *part);
bool lsk_grouping_has(const struct lsk_grouping *grouping, enum lsk_key key);
/* As the grouping wants it. With @alone, one that has no name goes by its object's. */
const char *lsk_rows_symbol_name(struct lsk_rows *rows, const struct lsk_symbol *symbol,
				 bool alone);
void lsk_rows_free(struct lsk_rows *rows);

#endif
