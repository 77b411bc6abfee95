// SPDX-License-Identifier: GPL-2.0
#include "commands/topdown/locate.h"

#include <math.h>
#include <string.h>

#include "capture/count/count.h"

#define SAMPLES_WANTED 5000
#define LEAST_PERIOD   100

/* IBS tags ops of every kind, each at the cost of an NMI, and few of them are the ones wanted. */
#define IBS_TAGS_WANTED	 50000
#define IBS_MOST_RATE	 20000
#define IBS_LEAST_PERIOD 2000

#define LEAST_SLOTS_PERCENT 5
/* With this part of the samples in libraries, the rows also say where those were called. */
#define LIBRARY_PART 0.1

char *lsk_core_event_format(const struct lsk_core *core, const char *name, const char *modes,
			    const char *precision)
{
	const char *pmu = !*core->label ? "cpu" : *core->label == 'P' ? "cpu_core" : "cpu_atom";
	struct lsk_encoding encoding;
	g_autofree char *terms = NULL;

	if (lsk_encoding_parse(&encoding, core->model, name))
		return NULL;
	if (core->model == lsk_model_of_cpu(&core->caps))
		return *core->label ? lsk_format("%s/%s/%s%s", pmu, name, modes, precision) :
				      lsk_format("%s:%s%s", name, modes, precision);

	/* The recorder knows no name that came from --perfmon. */
	terms = lsk_encoding_format(&encoding);
	return lsk_format("%s/%s,name=%s/%s%s", pmu, terms, name, modes, precision);
}

static double ibs_period(const struct lsk_topdown_tree *tree, bool counts_ops, double seconds)
{
	double count = tree->cycles;

	lsk_vec_for_each(node, &tree->nodes) {
		if (counts_ops && strcmp(node->source->name, "Retiring") == 0)
			count = tree->slots * node->percent / 100;
	}
	return fmax(count / fmin(IBS_TAGS_WANTED, IBS_MOST_RATE * seconds), IBS_LEAST_PERIOD);
}

/* @count is roughly how many of the events the run had. */
static int period_choose(struct lsk_location *location, const struct lsk_target *target,
			 const struct lsk_topdown_tree *tree, double count, double seconds)
{
	struct lsk_evlist list = { 0 };
	int err = lsk_count_cores(&list.cores, target);

	if (!err)
		err = lsk_evlist_parse(&list, location->event);
	if (!err) {
		const struct lsk_encoding *encoding = &list.evsels.items[0].demands[0].encoding;
		double period = fmax(count / SAMPLES_WANTED, LEAST_PERIOD);

		if (encoding->ibs)
			period = ibs_period(tree, encoding->config & LSK_IBS_OP_COUNT_OPS, seconds);
		location->period = lsk_evsel_prime_period(list.evsels.items, period);
	}
	lsk_evlist_free(&list);
	return err;
}

/* The model gives an event's name, and then what one such event costs in cycles. */
static const char *node_entry(const struct lsk_topdown_tree *tree,
			      const struct lsk_topdown_node *node)
{
	return lsk_topdown_text(tree, node, LSK_ENTRY_LOCATE, true) ?: "cycles";
}

void lsk_locations_add(lsk_location_vec *locations, const struct lsk_topdown_node *node)
{
	struct lsk_location *location = lsk_alloc(sizeof(*location));

	location->node = node;
	lsk_vec_push(locations, location);
}

static bool nodes_are_one_matter(const struct lsk_topdown_tree *tree,
				 const struct lsk_topdown_node *a, const struct lsk_topdown_node *b)
{
	const char *entry = node_entry(tree, a);

	return strcmp(entry, node_entry(tree, b)) == 0 &&
	       (strcmp(entry, "cycles") != 0 || a->source->parent == b->source->parent);
}

static void bottleneck_add(lsk_location_vec *locations, const struct lsk_topdown_tree *tree,
			   const struct lsk_topdown_node *node)
{
	double percent = lsk_topdown_slots_percent(tree, node);

	lsk_vec_for_each(item, locations) {
		struct lsk_location *location = *item;

		if (!nodes_are_one_matter(tree, location->node, node))
			continue;
		if (percent > lsk_topdown_slots_percent(tree, location->node))
			location->node = node;
		location->slots_percent += percent;
		return;
	}
	lsk_locations_add(locations, node);
	locations->items[locations->count - 1]->slots_percent = percent;
}

static int location_compare(const void *left, const void *right)
{
	const struct lsk_location *const *a = left, *const *b = right;

	return LSK_COMPARE((*b)->slots_percent, (*a)->slots_percent);
}

void lsk_locations_add_bottlenecks(lsk_location_vec *locations, const struct lsk_topdown_tree *tree,
				   size_t most)
{
	lsk_vec_for_each(node, &tree->nodes) {
		if (lsk_topdown_node_is_end(tree, node))
			bottleneck_add(locations, tree, node);
	}
	lsk_vec_sort(locations, location_compare);
	while (locations->count > most ||
	       (locations->count > 1 &&
		locations->items[locations->count - 1]->slots_percent < LEAST_SLOTS_PERCENT))
		free(locations->items[--locations->count]);
}

int lsk_location_plan(struct lsk_location *location, const struct lsk_topdown *topdown,
		      const struct lsk_target *target, const char *modes)
{
	const struct lsk_topdown_tree *tree = lsk_topdown_busiest(topdown);
	const char *entry = node_entry(tree, location->node);
	g_autofree char *name = g_strndup(entry, strcspn(entry, " "));
	double cycles_each = fmax(strtod(entry + strlen(name), NULL), 1);
	/* Cycles and instructions are not only the node's. */
	double percent = strcmp(name, "cycles") == 0 || strcmp(name, "instructions") == 0 ?
				 100 :
				 location->node->percent;

	location->event = lsk_core_event_format(&tree->method->core, name, modes, "P");
	if (!location->event)
		return LSK_ERR_UNSUPPORTED;
	return period_choose(location, target, tree, tree->cycles * percent / 100 / cycles_each,
			     topdown->seconds);
}

static bool profile_is_in_libraries(const struct lsk_profile *profile)
{
	uint64_t samples = 0;

	lsk_vec_for_each(bucket, &profile->buckets) {
		if (!lsk_frame_is_own(lsk_frame_own_level(bucket->stack->frames[0])))
			samples += bucket->tally.samples;
	}
	return (double)samples > LIBRARY_PART * (double)profile->samples;
}

void lsk_location_read(struct lsk_location *location)
{
	struct lsk_grouping *grouping = &location->grouping;

	lsk_sampled_counts_read(&location->counts, &location->profile, &location->reader);
	if (profile_is_in_libraries(&location->profile))
		grouping->keys[grouping->nr_keys++] = LSK_KEY_WHERE;
	grouping->keys[grouping->nr_keys++] = LSK_KEY_SYMBOL;
	grouping->keys[grouping->nr_keys++] = LSK_KEY_SRCLINE;
	grouping->keys[grouping->nr_keys++] = LSK_KEY_INSN;
	lsk_rows_group(&location->rows, &location->profile, grouping);
}

void lsk_locations_free(lsk_location_vec *locations)
{
	lsk_vec_for_each(item, locations) {
		struct lsk_location *location = *item;

		lsk_sampled_counts_free(&location->counts);
		lsk_rows_free(&location->rows);
		lsk_profile_free(&location->profile);
		lsk_reader_close(&location->reader);
		free(location->event);
		free(location);
	}
	lsk_vec_free(locations);
}
