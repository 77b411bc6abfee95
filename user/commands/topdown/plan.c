// SPDX-License-Identifier: GPL-2.0
#include "commands/topdown/plan.h"

#include <math.h>
#include <string.h>

/* Counters that ran for less than this saw too little of the workload. */
#define LEAST_RUNNING_MS 25
/* How far their instructions per cycle may be from those of the whole run. */
#define IPC_TOLERANCE 0.15
/* The shares of all sets add up to 1 only to within rounding. */
#define WHOLE_SHARE 0.999

typedef LSK_VEC(size_t) input_vec;

/* From the best to the one that takes the fewest counters. */
enum packing {
	PACKING_WITH_TOP, /* A group for each node, which level 1 joins if there is room. */
	PACKING_BY_NODE,
	PACKING_BY_EVENT, /* Each event once, wherever it fits. */
	PACKINGS
};

/* One kind of core. */
struct builder {
	struct lsk_evlist *list;
	size_t core;
	const struct lsk_method *method;
	const char *modes;
	bool *needed; /* For each node. */
	size_t group; /* Where the open group starts. */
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
	input_vec *inputs = context;

	if (variable < LSK_METHOD_INPUT)
		return;
	lsk_vec_for_each(input, inputs) {
		if (*input == variable - LSK_METHOD_INPUT)
			return;
	}
	lsk_vec_push(inputs, variable - LSK_METHOD_INPUT);
}

static void latencies_remove(input_vec *inputs, const struct lsk_method *method)
{
	size_t kept = 0;

	lsk_vec_for_each(input, inputs) {
		if (!method->inputs.items[*input].event)
			inputs->items[kept++] = *input;
	}
	inputs->count = kept;
}

/*
 * What must count together for a node. Level 1 goes as one, because its parts must add up. Cycles
 * and instructions go with every node, to tell whether the IPC in its set was like that in the others.
 */
static void inputs_of_node(input_vec *inputs, const struct lsk_method *method, size_t node)
{
	bool is_top = method->nodes.items[node].level == 1;

	inputs->count = 0;
	lsk_vec_push(inputs, method->cycles);
	lsk_vec_push(inputs, method->instructions);
	if (is_top && method->slots)
		lsk_formula_visit(method->slots, input_note, inputs);
	for (size_t i = 0; i < method->nodes.count; i++) {
		const struct lsk_method_node *other = &method->nodes.items[i];

		if (other->formula && (i == node || (is_top && other->level == 1)))
			lsk_formula_visit(other->formula, input_note, inputs);
	}
	latencies_remove(inputs, method);
}

static bool group_fits(const struct builder *builder)
{
	struct lsk_evlist group = *builder->list;
	struct lsk_schedule schedule;
	bool fits;

	group.evsels.items += builder->group;
	group.evsels.count -= builder->group;
	fits = lsk_schedule_build(&schedule, &group) == 0;
	lsk_schedule_free(&schedule);
	return fits;
}

/* Whether the open group could take it. */
static bool group_add(struct builder *builder, size_t index)
{
	const struct lsk_method_input *input = &builder->method->inputs.items[index];
	struct lsk_evlist *list = builder->list;
	size_t before = list->evsels.count;

	if (lsk_evlist_add_encoding(list, input->name, &input->encoding, builder->core,
				    builder->modes))
		return false;
	list->evsels.items[before].group = builder->group;
	if (group_fits(builder))
		return true;
	lsk_evlist_truncate(list, before);
	return false;
}

static bool group_open(struct builder *builder)
{
	builder->group = builder->list->evsels.count;
	return group_add(builder, builder->method->cycles) &&
	       group_add(builder, builder->method->instructions);
}

/* Inputs that do not fit in one group spill into another. The @optional ones join if there is room. */
static int node_plan(struct builder *builder, const input_vec *inputs, const input_vec *optional)
{
	bool placed = group_open(builder);

	for (size_t i = 2; placed && i < inputs->count; i++)
		placed = group_add(builder, inputs->items[i]) ||
			 (group_open(builder) && group_add(builder, inputs->items[i]));
	if (!placed)
		return lsk_fail(LSK_ERR_UNSUPPORTED, "%s, which Top-Down needs",
				lsk_error_message());
	for (size_t i = 2; i < optional->count; i++)
		group_add(builder, optional->items[i]);
	return 0;
}

static int inputs_plan_singly(struct builder *builder, const input_vec *inputs)
{
	lsk_vec_for_each(input, inputs) {
		builder->group = builder->list->evsels.count;
		if (!group_add(builder, *input))
			return LSK_ERR_UNSUPPORTED;
	}
	return 0;
}

static int core_plan(struct lsk_topdown_plan *plan, size_t core, const char *modes,
		     enum packing packing)
{
	const struct lsk_method *method = &plan->cores[core].method;
	struct builder builder = {
		.list = &plan->list,
		.core = core,
		.method = method,
		.modes = modes,
		.needed = lsk_alloc_array(method->nodes.count, sizeof(bool)),
	};
	input_vec inputs = { 0 }, top = { 0 }, all = { 0 };
	int err = 0;

	for (size_t i = 0; i < method->nodes.count; i++) {
		if (method->nodes.items[i].level <= plan->level)
			node_need(&builder, i);
	}
	/* With the metrics register, level 1 takes so few counters that it can be in every set. */
	if (method->core.caps.metrics && packing == PACKING_WITH_TOP)
		inputs_of_node(&top, method, 0);
	for (size_t i = 0; !err && i < method->nodes.count; i++) {
		if (i && (!builder.needed[i] || method->nodes.items[i].level == 1))
			continue;
		inputs_of_node(&inputs, method, i);
		lsk_vec_for_each(input, &inputs)
			input_note(&all, LSK_METHOD_INPUT + *input);
		if (packing != PACKING_BY_EVENT)
			err = node_plan(&builder, &inputs, &top);
	}
	if (packing == PACKING_BY_EVENT)
		err = inputs_plan_singly(&builder, &all);
	lsk_vec_free(&all);
	lsk_vec_free(&inputs);
	lsk_vec_free(&top);
	free(builder.needed);
	return err;
}

static void counters_index(struct lsk_topdown_plan *plan, size_t core)
{
	struct lsk_core_plan *own = &plan->cores[core];
	const struct lsk_method *method = &own->method;

	own->counters = lsk_alloc_array(method->inputs.count, sizeof(*own->counters));
	memset(own->counters, -1, method->inputs.count * sizeof(*own->counters));
	own->latencies = lsk_alloc_array(method->inputs.count, sizeof(*own->latencies));
	for (size_t i = 0; i < method->inputs.count; i++)
		own->latencies[i].value = NAN;
	lsk_vec_for_each(placement, &plan->schedule.placements) {
		const struct lsk_encoding *counted =
			&plan->list.evsels.items[placement->evsel].demands[core].encoding;
		unsigned int set = plan->schedule.counters.items[placement->counter].set;

		for (size_t i = 0; placement->core == core && i < method->inputs.count; i++) {
			const struct lsk_encoding *wanted = &method->inputs.items[i].encoding;

			/* One counter has every byte of the metrics. */
			if (lsk_encoding_equal(wanted, counted) ||
			    (wanted->metric && counted->metric))
				own->counters[i][set] = placement->counter;
		}
	}
}

static uint64_t sets_of_input(const struct lsk_core_plan *own, size_t input)
{
	uint64_t sets = 0;

	for (int set = 0; set < LSK_MAX_SETS; set++)
		sets |= (uint64_t)(own->counters[input][set] >= 0) << set;
	return sets;
}

static void sets_index(struct lsk_core_plan *own)
{
	input_vec inputs = { 0 };

	own->sets = lsk_alloc_array(own->method.nodes.count, sizeof(*own->sets));
	for (size_t node = 0; node < own->method.nodes.count; node++) {
		own->sets[node] = UINT64_MAX;
		inputs_of_node(&inputs, &own->method, node);
		lsk_vec_for_each(input, &inputs)
			own->sets[node] &= sets_of_input(own, *input);
	}
	lsk_vec_free(&inputs);
}

static int plan_pack(struct lsk_topdown_plan *plan, const char *modes)
{
	int err = LSK_ERR_USAGE;

	/* That is the scheduler's error for more counters or sets than the module takes. */
	for (int packing = 0; err == LSK_ERR_USAGE && packing < PACKINGS; packing++) {
		err = 0;
		lsk_evlist_truncate(&plan->list, 0);
		for (size_t core = 0; !err && core < plan->list.cores.count; core++)
			err = core_plan(plan, core, modes, packing);
		if (!err)
			err = lsk_schedule_build(&plan->schedule, &plan->list);
		plan->is_ungrouped = packing == PACKING_BY_EVENT;
	}
	return err;
}

int lsk_topdown_plan_init(struct lsk_topdown_plan *plan, const struct lsk_cores *cores, int level,
			  const char *modes, bool with_latencies)
{
	int err = 0;

	*plan = (struct lsk_topdown_plan){ .list.cores = *cores, .level = level };
	for (size_t core = 0; !err && core < cores->count; core++) {
		err = lsk_method_init(&plan->cores[core].method, &cores->kinds[core], cores->smt);
		if (!with_latencies)
			lsk_method_drop_latencies(&plan->cores[core].method);
	}
	if (!err)
		err = plan_pack(plan, modes);
	for (size_t core = 0; !err && core < cores->count; core++) {
		counters_index(plan, core);
		sets_index(&plan->cores[core]);
	}
	return err;
}

void lsk_topdown_plan_free(struct lsk_topdown_plan *plan)
{
	for (size_t core = 0; core < LSK_MAX_CORE_KINDS; core++) {
		lsk_method_free(&plan->cores[core].method);
		free(plan->cores[core].counters);
		free(plan->cores[core].sets);
		free(plan->cores[core].latencies);
	}
	lsk_schedule_free(&plan->schedule);
	lsk_evlist_free(&plan->list);
	*plan = (struct lsk_topdown_plan){ 0 };
}

struct reader {
	const struct lsk_core_plan *own;
	const struct lsk_readouts *readouts;
};

/* An input over several sets. */
struct total {
	double raw;
	double weighted; /* The sum of the scaled counts, each times its running time. */
	double running;
	double share;
	bool was_enabled;
};

static struct total total_of(const struct reader *reader, size_t input, uint64_t sets)
{
	unsigned int metric = reader->own->method.inputs.items[input].encoding.metric;
	struct total total = { 0 };

	for (int set = 0; set < LSK_MAX_SETS; set++) {
		int counter = reader->own->counters[input][set];
		struct lsk_readout readout;

		if (counter < 0 || !(sets >> set & 1))
			continue;
		readout = lsk_readout_of_value(&reader->readouts->values[counter], metric);
		total.raw += readout.raw;
		total.weighted += (double)readout.raw * LSK_MAX(readout.enabled, readout.running);
		total.running += readout.running;
		total.share += lsk_readout_share(&readout);
		total.was_enabled |= readout.enabled;
	}
	return total;
}

static double ipc_of(const struct reader *reader, uint64_t sets)
{
	const struct lsk_method *method = &reader->own->method;

	return total_of(reader, method->instructions, sets).raw /
	       total_of(reader, method->cycles, sets).raw;
}

static struct lsk_topdown_count input_read(const void *context, size_t node, size_t input)
{
	const struct reader *reader = context;
	uint64_t sets = sets_of_input(reader->own, input);
	struct lsk_topdown_count count = { .value = NAN };
	struct total total;

	if (reader->own->method.inputs.items[input].event)
		return reader->own->latencies[input];
	if (reader->own->sets[node])
		sets &= reader->own->sets[node];
	total = total_of(reader, input, sets);
	if (total.running > 0)
		count.value = total.weighted / total.running;
	else if (sets && !total.was_enabled)
		count.value = 0;
	count.share = total.share < WHOLE_SHARE ? total.share : 1;

	/* Some sets stand for the whole run only if the workload did much the same in them. */
	if (count.share < 1 && total.running < (double)LEAST_RUNNING_MS * reader->readouts->tsc_khz)
		count.doubt = LSK_DOUBT_MULTIPLEXED;
	else if (fabs(ipc_of(reader, sets) / ipc_of(reader, UINT64_MAX) - 1) > IPC_TOLERANCE)
		count.doubt = "the IPC while its events were counted differs from the whole run's";
	return count;
}

double lsk_topdown_plan_count(const struct lsk_topdown_plan *plan, size_t core,
			      const struct lsk_readouts *readouts, size_t input)
{
	struct reader reader = { &plan->cores[core], readouts };
	struct total total = total_of(&reader, input, UINT64_MAX);

	return total.weighted / total.running;
}

void lsk_topdown_of_readouts(struct lsk_topdown *topdown, const struct lsk_topdown_plan *plan,
			     const struct lsk_readouts *readouts)
{
	*topdown = (struct lsk_topdown){ .seconds = readouts->end_seconds };
	for (size_t core = 0; core < plan->list.cores.count; core++) {
		struct reader reader = { &plan->cores[core], readouts };
		struct lsk_topdown_source source = {
			.read = input_read,
			.context = &reader,
			.seconds = readouts->seconds,
			.tsc_ticks = readouts->seconds * readouts->tsc_khz * 1e3,
		};

		lsk_topdown_add_tree(topdown, &reader.own->method, plan->level, &source);
	}
}
