// SPDX-License-Identifier: GPL-2.0
#include "commands/topdown/locate.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "capture/count.h"
#include "format/native/layout.h"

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

/* As -e takes it, at the best precision that the core has. Newly allocated, or NULL. */
static char *event_spell(const struct lsk_topdown_lead *lead, const char *modes)
{
	const struct lsk_core *core = &lead->tree->method->core;
	const char *pmu = !*core->label ? "cpu" : *core->label == 'P' ? "cpu_core" : "cpu_atom";
	struct lsk_encoding encoding;
	char *terms, *text;

	if (lsk_encoding_parse(&encoding, core->model, lead->event))
		return NULL;
	if (core->model == lsk_model_of_cpu(&core->caps))
		return *core->label ? lsk_format("%s/%s/%sP", pmu, lead->event, modes) :
				      lsk_format("%s:%sP", lead->event, modes);

	/* The recorder knows no name that came from --perfmon. */
	terms = lsk_encoding_format(&encoding);
	text = lsk_format("%s/%s,name=%s/%sP", pmu, terms, lead->event, modes);
	free(terms);
	return text;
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

static int period_choose(struct lsk_request *request, const struct lsk_topdown_lead *lead)
{
	struct lsk_evlist list = { 0 };
	int err = lsk_count_cores(&list.cores, &request->target);

	if (err)
		return err;
	err = lsk_evlist_parse(&list, request->events.items[0]);
	if (!err) {
		const struct lsk_encoding *encoding = &list.evsels.items[0].demands[0].encoding;
		double period = fmax(lead->count / SAMPLES_WANTED, LEAST_PERIOD);

		if (encoding->ibs)
			period = ibs_period(lead->tree, encoding->config & LSK_IBS_OP_COUNT_OPS,
					    lead->seconds);
		request->period = lsk_evsel_prime_period(list.evsels.items, period);
	}
	lsk_evlist_free(&list);
	return err;
}

static int request_record(struct lsk_request *request, const struct lsk_topdown_lead *lead,
			  struct lsk_location *location)
{
	struct lsk_capture capture;
	int err = period_choose(request, lead);

	if (err)
		return err;
	err = lsk_capture_plan(&capture, request);
	if (!err) {
		lsk_note("running again to locate %s, as: lowskid record -e %s -c %" PRIu64
			 " -o %s",
			 location->node, request->events.items[0], request->period, request->path);
		err = lsk_capture_run(&capture);
	}
	location->status = capture.status;
	lsk_capture_free(&capture);
	return err;
}

int lsk_topdown_locate(struct lsk_location *location, const struct lsk_topdown *topdown,
		       const struct lsk_target *target, const char *modes,
		       const lsk_filter_options *hidden)
{
	struct lsk_request request = { .target = *target,
				       .path = LSK_FILE_DEFAULT,
				       .keeps_binaries = true };
	struct lsk_topdown_lead lead;
	char *event;
	int err;

	if (!lsk_topdown_find_lead(topdown, &lead)) {
		lsk_note("no node is over its threshold, so there is nothing to locate");
		return 0;
	}
	location->node = lead.tree->bottleneck->source->name;
	event = event_spell(&lead, modes);
	if (!event)
		return LSK_ERR_UNSUPPORTED;
	lsk_vec_push(&request.events, event);
	err = request_record(&request, &lead, location);
	lsk_vec_free(&request.events);
	free(event);
	if (err)
		return err;
	if (location->status) {
		lsk_warn("the command failed when it was run again, so its samples are not shown");
		return 0;
	}
	err = lsk_own_capture_open(&location->capture, request.path, hidden);
	if (err)
		return err;

	lsk_profile_read(&location->profile, &location->capture.reader);
	lsk_rows_group(&location->rows, &location->profile, &by_instruction);
	return 0;
}

void lsk_location_free(struct lsk_location *location)
{
	lsk_rows_free(&location->rows);
	lsk_profile_free(&location->profile);
	lsk_own_capture_close(&location->capture);
}
