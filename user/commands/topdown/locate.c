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

static const struct lsk_grouping by_instruction = {
	.keys = { LSK_KEY_SYMBOL, LSK_KEY_SRCLINE, LSK_KEY_INSN },
	.nr_keys = 3,
};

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

int lsk_location_plan(struct lsk_location *location, const struct lsk_topdown *topdown,
		      const struct lsk_target *target, const char *modes)
{
	const struct lsk_topdown_tree *tree = lsk_topdown_busiest(topdown);
	g_autofree char *name = NULL;
	const char *entry;
	double cycles_each;

	if (!tree || !tree->bottleneck)
		return 0;
	location->node = tree->bottleneck->source->name;
	/* The model gives an event's name, and then what one such event costs in cycles. */
	entry = lsk_topdown_text(tree, tree->bottleneck, LSK_ENTRY_LOCATE, true) ?: "cycles";
	name = g_strndup(entry, strcspn(entry, " "));
	cycles_each = fmax(strtod(entry + strlen(name), NULL), 1);
	location->event = lsk_core_event_format(&tree->method->core, name, modes, "P");
	if (!location->event)
		return LSK_ERR_UNSUPPORTED;
	return period_choose(location, target, tree,
			     tree->cycles * tree->bottleneck->percent / 100 / cycles_each,
			     topdown->seconds);
}

void lsk_location_read(struct lsk_location *location)
{
	lsk_sampled_counts_read(&location->counts, &location->profile, &location->reader);
	lsk_rows_group(&location->rows, &location->profile, &by_instruction);
}

void lsk_location_free(struct lsk_location *location)
{
	lsk_sampled_counts_free(&location->counts);
	lsk_rows_free(&location->rows);
	lsk_profile_free(&location->profile);
	lsk_reader_close(&location->reader);
	free(location->event);
}
