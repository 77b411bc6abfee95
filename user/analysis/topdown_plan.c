// SPDX-License-Identifier: GPL-2.0
#include "analysis/topdown_plan.h"

#include <math.h>
#include <string.h>

/* A set that had the counters for less than this saw too little of the workload. */
#define LEAST_RUNNING_MS 25
/* How far a set's instructions per cycle may be from those of the whole run. */
#define PACE_TOLERANCE 0.15

/* One kind of core. */
struct builder {
	struct lsk_topdown_plan *plan;
	size_t core;
	const struct lsk_method *method;
	const char *modes;
	bool *needed;		/* For each node. */
	LSK_VEC(size_t) inputs; /* Those of the nodes in hand. */
	size_t pace;		/* Where the open group starts. */
};

static void node_need(void *context, size_t variable)
{
	struct builder *builder = context;
	const struct lsk_formula *formula;

	if (variable >= builder->method->nodes.count || builder->needed[variable])
		return;
	formula = builder->method->nodes.items[variable].formula;
	builder->needed[variable] = formula;
	if (formula)
		lsk_formula_visit(formula, node_need, builder);
}

static void input_note(void *context, size_t variable)
{
	struct builder *builder = context;

	if (variable < LSK_METHOD_INPUT)
		return;
	lsk_vec_for_each(input, &builder->inputs) {
		if (*input == variable - LSK_METHOD_INPUT)
			return;
	}
	lsk_vec_push(&builder->inputs, variable - LSK_METHOD_INPUT);
}

/* Adds an input to the open group, for this kind of core alone. */
static int evsel_add(struct builder *builder, size_t input)
{
	struct lsk_evlist *list = &builder->plan->list;
	const struct lsk_method_input *wanted = &builder->method->inputs.items[input];
	int err = lsk_evlist_add_encoding(list, wanted->name, &wanted->encoding, builder->core,
					  builder->modes);

	if (!err)
		list->evsels.items[list->evsels.count - 1].group = builder->pace;
	return err;
}

/* Cycles and instructions have fixed counters, so every group gets them for nothing. */
static int group_open(struct builder *builder)
{
	int err;

	builder->pace = builder->plan->list.evsels.count;
	err = evsel_add(builder, builder->method->cycles);
	return err ? err : evsel_add(builder, builder->method->instructions);
}

static bool group_fits(const struct builder *builder)
{
	struct lsk_evlist group = builder->plan->list;
	struct lsk_schedule schedule;
	bool fits;

	group.evsels.items += builder->pace;
	group.evsels.count -= builder->pace;
	fits = lsk_schedule_build(&schedule, &group) == 0;
	lsk_schedule_free(&schedule);
	return fits;
}

/* Finds @input a place in the open group, or else in a new one, and gives its event. */
static int input_place(struct builder *builder, size_t input, size_t *evsel)
{
	struct lsk_evlist *list = &builder->plan->list;
	int err;

	if (input == builder->method->cycles || input == builder->method->instructions) {
		*evsel = builder->pace + (input != builder->method->cycles);
		return 0;
	}
	err = evsel_add(builder, input);
	if (!err && !group_fits(builder)) {
		lsk_evlist_truncate(list, list->evsels.count - 1);
		err = group_open(builder);
		if (!err)
			err = evsel_add(builder, input);
	}
	*evsel = list->evsels.count - 1;
	return err;
}

/* Level 1 is measured as one, because its four parts must add up. */
static bool nodes_go_together(const struct lsk_method *method, size_t a, size_t b)
{
	return a == b || (method->nodes.items[a].level == 1 && method->nodes.items[b].level == 1);
}

static int node_plan(struct builder *builder, size_t node)
{
	const struct lsk_method *method = builder->method;
	int err;

	builder->inputs.count = 0;
	if (!node && method->slots)
		lsk_formula_visit(method->slots, input_note, builder);
	for (size_t i = 0; i < method->nodes.count; i++) {
		if (builder->needed[i] && nodes_go_together(method, node, i))
			lsk_formula_visit(method->nodes.items[i].formula, input_note, builder);
	}
	if (!builder->inputs.count)
		return 0;

	err = group_open(builder);
	for (size_t i = 0; !err && i < builder->inputs.count; i++) {
		struct lsk_plan_use use = { builder->core, node,
					    .input = builder->inputs.items[i] };

		err = input_place(builder, use.input, &use.evsel);
		use.pace = builder->pace;
		lsk_vec_push(&builder->plan->uses, use);
	}
	return err;
}

static int core_plan(struct lsk_topdown_plan *plan, size_t core, const char *modes)
{
	const struct lsk_method *method = &plan->methods[core];
	struct builder builder = {
		.plan = plan,
		.core = core,
		.method = method,
		.modes = modes,
		.needed = lsk_alloc_array(method->nodes.count, sizeof(bool)),
	};
	int err = 0;

	for (size_t i = 0; i < method->nodes.count; i++) {
		if (method->nodes.items[i].level <= plan->level)
			node_need(&builder, i);
	}
	for (size_t i = 0; !err && i < method->nodes.count; i++) {
		if (!i || (builder.needed[i] && method->nodes.items[i].level > 1))
			err = node_plan(&builder, i);
	}
	lsk_vec_free(&builder.inputs);
	free(builder.needed);
	return err;
}

int lsk_topdown_plan_init(struct lsk_topdown_plan *plan, const struct lsk_cores *cores, int level,
			  const char *modes)
{
	int err = 0;

	*plan = (struct lsk_topdown_plan){ .list.cores = *cores, .level = level };
	for (size_t core = 0; !err && core < cores->count; core++) {
		err = lsk_method_init(&plan->methods[core], &cores->kinds[core], cores->smt);
		if (!err)
			err = core_plan(plan, core, modes);
	}
	return err ? err : lsk_schedule_build(&plan->schedule, &plan->list);
}

void lsk_topdown_plan_free(struct lsk_topdown_plan *plan)
{
	for (size_t core = 0; core < LSK_MAX_CORE_KINDS; core++)
		lsk_method_free(&plan->methods[core]);
	lsk_schedule_free(&plan->schedule);
	lsk_evlist_free(&plan->list);
	lsk_vec_free(&plan->uses);
}

struct reader {
	const struct lsk_topdown_plan *plan;
	const struct lsk_readouts *readouts;
	size_t core;
	double pace; /* Instructions per cycle, over all sets. */
};

static double counter_raw(const struct reader *reader, size_t evsel)
{
	struct lsk_readout readout = { 0 };

	lsk_readouts_get(reader->readouts, evsel, reader->core, &readout);
	return readout.raw;
}

static double pace_of_run(const struct reader *reader)
{
	bool seen[LSK_MAX_COUNTERS] = { 0 };
	double cycles = 0, instructions = 0;

	lsk_vec_for_each(use, &reader->plan->uses) {
		int counter =
			lsk_schedule_counter(&reader->plan->schedule, use->pace, reader->core);

		if (counter < 0 || seen[counter])
			continue;
		seen[counter] = true;
		cycles += counter_raw(reader, use->pace);
		instructions += counter_raw(reader, use->pace + 1);
	}
	return instructions / cycles;
}

/* A set stands for the whole run only if the workload did much the same while it counted. */
static const char *use_doubt(const struct reader *reader, const struct lsk_plan_use *use,
			     const struct lsk_readout *readout)
{
	double pace = counter_raw(reader, use->pace + 1) / counter_raw(reader, use->pace);

	if (lsk_readout_share(readout) < 1 &&
	    readout->running < (uint64_t)LEAST_RUNNING_MS * reader->readouts->tsc_khz)
		return "its counters had too few turns";
	if (fabs(pace / reader->pace - 1) > PACE_TOLERANCE)
		return "the workload ran at another pace while its counters did";
	return NULL;
}

static struct lsk_topdown_count input_read(const void *context, size_t node, size_t input)
{
	const struct reader *reader = context;
	const struct lsk_method *method = &reader->plan->methods[reader->core];
	struct lsk_readout readout;

	lsk_vec_for_each(use, &reader->plan->uses) {
		if (use->core == reader->core && use->input == input &&
		    nodes_go_together(method, use->node, node) &&
		    lsk_readouts_get(reader->readouts, use->evsel, reader->core, &readout))
			return (struct lsk_topdown_count){
				.value = lsk_readout_scaled(&readout),
				.share = lsk_readout_share(&readout),
				.doubt = use_doubt(reader, use, &readout),
			};
	}
	return (struct lsk_topdown_count){ .value = NAN };
}

void lsk_topdown_of_readouts(struct lsk_topdown *topdown, const struct lsk_topdown_plan *plan,
			     const struct lsk_readouts *readouts)
{
	*topdown = (struct lsk_topdown){ .seconds = readouts->end_seconds };
	for (size_t core = 0; core < plan->list.cores.count; core++) {
		struct reader reader = { plan, readouts, .core = core };
		struct lsk_topdown_source source = {
			.read = input_read,
			.context = &reader,
			.seconds = readouts->seconds,
			.tsc_ticks = readouts->seconds * readouts->tsc_khz * 1e3,
		};

		reader.pace = pace_of_run(&reader);
		lsk_topdown_add_tree(topdown, &plan->methods[core], plan->level, &source);
	}
}
