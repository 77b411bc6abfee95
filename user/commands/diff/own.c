// SPDX-License-Identifier: GPL-2.0
#include "commands/diff/own.h"

#include <math.h>

#include "query/account/account.h"
#include "query/place.h"

/* Of the longer run. Less than this differs between any two. */
#define LEAST_SHARE 0.03
#define ERRORS	    3

struct builder {
	lsk_own_changes all;
	struct lsk_intern numbers; /* By name: its index, counted from 1. */
	double totals[LSK_SIDES];
};

/* A template is one function to its author. */
static struct lsk_own_change *change_get(struct builder *builder, const struct lsk_symbol *symbol)
{
	g_autofree char *name = lsk_name_without_templates(lsk_symbol_label(symbol));
	struct lsk_interned *entry = lsk_intern(&builder->numbers, name, strlen(name));

	if (!entry->value) {
		lsk_vec_push(&builder->all,
			     (struct lsk_own_change){ .name = g_intern_string(name) });
		entry->value = GSIZE_TO_POINTER(builder->all.count);
	}
	return &builder->all.items[GPOINTER_TO_SIZE(entry->value) - 1];
}

/* @scale is for the time that comes from samples. */
static void side_add(struct builder *builder, const struct lsk_account *account, enum lsk_side side,
		     double scale)
{
	lsk_vec_for_each(item, &account->entries) {
		const struct lsk_account_entry *entry = *item;
		double seconds = entry->seconds * (entry->samples ? scale : 1);
		struct lsk_place place = { 0 };
		struct lsk_own_change *change;

		builder->totals[side] += seconds;
		if (entry->stack)
			place = lsk_place_of_stack(account->symbols, entry->stack);
		if (!place.own)
			continue;
		change = change_get(builder, place.own->symbol);
		change->seconds[side] += seconds;
		if (entry->samples)
			change->variance += seconds * seconds / (double)entry->samples;
		if (entry->kind >= LSK_TIME_LOCK)
			change->waiting_change += side == LSK_SIDE_MAIN ? seconds : -seconds;
	}
}

static int change_compare(const void *left, const void *right)
{
	const struct lsk_own_change *a = left, *b = right;

	return LSK_COMPARE(fabs(lsk_own_change_seconds(b)), fabs(lsk_own_change_seconds(a))) ?:
		       strcmp(a->name, b->name);
}

static void accounts_compare(lsk_own_changes *changes, const struct lsk_account *before,
			     const struct lsk_account *after)
{
	bool has_rates = before->seconds_per_event && after->seconds_per_event;
	struct builder builder = { 0 };
	double least;

	/* So that a change of the clock rate is not taken for one of the code. */
	side_add(&builder, before, LSK_SIDE_BASELINE, 1);
	side_add(&builder, after, LSK_SIDE_MAIN,
		 has_rates ? before->seconds_per_event / after->seconds_per_event : 1);
	least = LEAST_SHARE *
		fmax(builder.totals[LSK_SIDE_BASELINE], builder.totals[LSK_SIDE_MAIN]);
	lsk_vec_for_each(change, &builder.all) {
		if (fabs(lsk_own_change_seconds(change)) >
		    fmax(least, ERRORS * sqrt(change->variance)))
			lsk_vec_push(changes, *change);
	}
	lsk_vec_sort(changes, change_compare);
	lsk_vec_free(&builder.all);
	lsk_intern_free(&builder.numbers);
}

static bool reader_suits(struct lsk_reader *reader)
{
	return reader->description->call_graph != LSK_CALL_GRAPH_NONE &&
	       !lsk_reader_filter(reader) && reader->description->nr_events;
}

void lsk_diff_own(lsk_own_changes *changes, struct lsk_reader *before, struct lsk_reader *after)
{
	struct lsk_account accounts[LSK_SIDES] = { 0 };

	if (reader_suits(before) && reader_suits(after) &&
	    !lsk_account_read(&accounts[0], before) && !lsk_account_read(&accounts[1], after) &&
	    accounts[0].has_kernel_samples == accounts[1].has_kernel_samples)
		accounts_compare(changes, &accounts[0], &accounts[1]);
	lsk_account_free(&accounts[0]);
	lsk_account_free(&accounts[1]);
}
