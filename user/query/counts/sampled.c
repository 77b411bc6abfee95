// SPDX-License-Identifier: GPL-2.0
#include "query/counts/sampled.h"

#include <math.h>

/* IA32_PERF_METRICS goes no deeper. */
#define LEVELS 2

#define CODE_INSTRUCTIONS 0x00c0
#define CODE_CYCLES	  0x003c
#define CODE_AMD_CYCLES	  0x0076

/* An interval so many times as long as the one before it has probably run other code. */
#define MOST_GROWTH 4

#define NO_READING (-1)

/* What the last sample on a CPU leaves for the next. */
struct cpu {
	size_t core;
	int cycles; /* The reading. */
	const struct lsk_symbol *symbol;
	uint64_t time;
	double length; /* Of the last interval. */
};

struct gatherer {
	struct lsk_sampled_counts *counts;
	struct lsk_symbols *symbols;
	struct lsk_map cpus;
	struct lsk_map functions; /* By symbol and core. */
};

/* Older cores take precise samples of some events by another. */
static bool config_samples(const struct lsk_model *model, uint64_t config, uint64_t code)
{
	const struct lsk_rule *p = model ? lsk_model_rule(model, LSK_RULE_AS_P, code) : NULL;
	const struct lsk_rule *ppp = model ? lsk_model_rule(model, LSK_RULE_AS_PPP, code) : NULL;

	return (p && p->numbers[0] == config) || (ppp && ppp->numbers[0] == config);
}

/* Two of the fixed counters have a second name. */
static uint64_t config_unify(const struct lsk_core *core, uint64_t config)
{
	if (config == LSK_CONFIG_FIXED(0) || config_samples(core->model, config, CODE_INSTRUCTIONS))
		return CODE_INSTRUCTIONS;
	if (config == LSK_CONFIG_FIXED(1) || config_samples(core->model, config, CODE_CYCLES))
		return CODE_CYCLES;
	return config;
}

/* Only counts in the modes of the samples can be compared with each other. */
static int reading_find(const struct lsk_sampled_counts *counts, size_t core,
			const struct lsk_encoding *wanted)
{
	const struct lsk_described_counter *sampler = counts->kinds[core].sampler;
	const struct lsk_core *kind = &counts->cores.kinds[core];

	for (size_t i = 0; sampler && i < counts->description->nr_counters; i++) {
		const struct lsk_described_counter *counter = &counts->description->counters[i];

		/* Every byte of the metrics comes with the slots, whichever was named. */
		if (lsk_described_counter_is_on(counter, kind->caps.core_type) &&
		    config_unify(kind, counter->config) == config_unify(kind, wanted->config) &&
		    counter->extra == wanted->extra && counter->user == sampler->user &&
		    counter->kernel == sampler->kernel)
			return lsk_reading_index(counter->slot, wanted->metric);
	}
	return NO_READING;
}

static int code_find(const struct lsk_sampled_counts *counts, size_t core, uint64_t code)
{
	return reading_find(counts, core, &(struct lsk_encoding){ .config = code });
}

static uint64_t cycles_code(const struct lsk_sampled_counts *counts, size_t core)
{
	return counts->cores.kinds[core].caps.vendor == LSK_VENDOR_AMD ? CODE_AMD_CYCLES :
									 CODE_CYCLES;
}

static void cores_find(struct lsk_sampled_counts *counts)
{
	const struct lsk_description *description = counts->description;
	struct lsk_cpu_caps *all = lsk_alloc_array(description->nr_cpus, sizeof(*all));

	for (size_t i = 0; i < description->nr_cpus; i++) {
		const struct lsk_described_cpu *cpu = &description->cpus[i];

		all[i] = (struct lsk_cpu_caps){ .vendor = cpu->vendor,
						.family = cpu->family,
						.model = cpu->model,
						.stepping = cpu->stepping,
						.core_type = cpu->core_type,
						.pmu_version = 1 };
	}
	lsk_cores_init(&counts->cores, all, description->nr_cpus, NULL);
	counts->cores.smt = description->smt;
	free(all);
}

static void kind_init(struct lsk_sampled_counts *counts, size_t index)
{
	const struct lsk_core *core = &counts->cores.kinds[index];
	struct lsk_sampled_core *kind = &counts->kinds[index];

	for (size_t i = 0; i < counts->description->nr_counters; i++) {
		const struct lsk_described_counter *counter = &counts->description->counters[i];

		if (counter->samples && lsk_described_counter_is_on(counter, core->caps.core_type))
			kind->sampler = counter;
	}
	kind->samples_cycles = kind->sampler && (kind->sampler->slot == LSK_SLOT_TIMER ||
						 config_unify(core, kind->sampler->config) ==
							 cycles_code(counts, index));
	/* A core without formulas still has its IPC. */
	if (core->model)
		lsk_method_init(&kind->method, core, counts->cores.smt);
}

static void cpus_init(struct gatherer *gatherer)
{
	const struct lsk_sampled_counts *counts = gatherer->counts;

	for (size_t i = 0; i < counts->description->nr_cpus; i++) {
		const struct lsk_described_cpu *described = &counts->description->cpus[i];

		for (size_t core = 0; core < counts->cores.count; core++) {
			struct cpu *cpu;

			if (counts->cores.kinds[core].caps.core_type != described->core_type ||
			    !counts->kinds[core].sampler)
				continue;
			cpu = lsk_map_object(&gatherer->cpus, described->cpu, sizeof(*cpu));
			cpu->core = core;
			cpu->cycles = code_find(counts, core, cycles_code(counts, core));
		}
	}
}

static struct lsk_sampled_function *function_of(struct gatherer *gatherer,
						const struct lsk_symbol *symbol, size_t core)
{
	struct lsk_sampled_function *function = lsk_map_object(
		&gatherer->functions, (uint64_t)symbol->id << 32 | core, sizeof(*function));

	if (!function->symbol) {
		function->symbol = symbol;
		function->core = core;
		lsk_vec_push(&gatherer->counts->functions, function);
	}
	return function;
}

/*
 * Code that lacks the sampled event gets no samples, so it may run for long between two that are in
 * another function. Only the interval's length shows that.
 */
static bool length_is_usual(struct cpu *cpu, const struct lsk_event *event)
{
	const struct lsk_rises *rises = event->sample.rises;
	double before = cpu->length;

	if (cpu->cycles != NO_READING && (rises->known >> cpu->cycles & 1))
		cpu->length = rises->values[cpu->cycles];
	else
		cpu->length = event->time - rises->since;
	return cpu->length <= MOST_GROWTH * before;
}

static void interval_take(struct lsk_sampled_function *function, struct cpu *cpu,
			  const struct lsk_event *event, bool samples_cycles)
{
	const struct lsk_rises *rises = event->sample.rises;
	bool is_usual = samples_cycles || length_is_usual(cpu, event);

	function->intervals++;
	/* If the times differ, a filter has left out the sample at which it began. */
	if (!is_usual || cpu->symbol != function->symbol || cpu->time != rises->since)
		return;
	function->steady++;
	for (uint64_t rest = rises->known; rest; rest &= rest - 1) {
		unsigned int reading = __builtin_ctzll(rest);

		function->sums[reading] += rises->values[reading];
		function->known[reading]++;
	}
}

static void event_take(void *context, const struct lsk_event *event)
{
	struct gatherer *gatherer = context;
	struct lsk_sampled_counts *counts = gatherer->counts;
	struct cpu *cpu = lsk_map_pointer(&gatherer->cpus, event->cpu);
	struct lsk_sampled_function *function;
	const struct lsk_frame *frame;
	struct lsk_sampled_core *kind;

	if (event->type != LSK_EVENT_SAMPLE || !cpu)
		return;
	kind = &counts->kinds[cpu->core];
	if (counts->description->events[event->sample.event].slot != kind->sampler->slot)
		return;
	frame = lsk_symbols_frame(gatherer->symbols, event->pid, event->sample.ip);
	function = function_of(gatherer, frame->symbol, cpu->core);
	function->samples++;
	kind->samples++;
	if (event->sample.rises)
		interval_take(function, cpu, event, kind->samples_cycles);
	cpu->symbol = frame->symbol;
	cpu->time = event->time;
}

double lsk_sampled_total(const struct lsk_sampled_function *function, unsigned int reading)
{
	uint64_t known = function->known[reading];

	/* A counter that many records lack is left out. */
	if (function->doubt || known < LSK_LEAST_STEADY * function->steady)
		return NAN;
	return fmax(function->sums[reading], 0) / known * function->samples;
}

static double total_or_none(const struct lsk_sampled_function *function, int reading)
{
	return reading == NO_READING ? NAN : lsk_sampled_total(function, reading);
}

struct judged {
	const struct lsk_sampled_counts *counts;
	const struct lsk_sampled_function *function;
};

static struct lsk_topdown_count input_read(const void *context, size_t node, size_t input)
{
	const struct judged *judged = context;
	size_t core = judged->function->core;
	const struct lsk_method *method = &judged->counts->kinds[core].method;
	int reading =
		input < method->inputs.count ?
			reading_find(judged->counts, core, &method->inputs.items[input].encoding) :
			NO_READING;

	(void)node;
	return (struct lsk_topdown_count){ total_or_none(judged->function, reading), .share = 1 };
}

static void function_judge(const struct lsk_sampled_counts *counts,
			   struct lsk_sampled_function *function)
{
	const struct lsk_method *method = &counts->kinds[function->core].method;
	const struct judged judged = { counts, function };
	const struct lsk_topdown_source source = { input_read, &judged, .seconds = NAN,
						   .tsc_ticks = NAN };

	function->doubt = lsk_intervals_doubt(function->intervals, function->steady);
	function->ipc =
		total_or_none(function, code_find(counts, function->core, CODE_INSTRUCTIONS)) /
		total_or_none(function, code_find(counts, function->core,
						  cycles_code(counts, function->core)));
	if (!function->doubt && method->nodes.count)
		lsk_topdown_add_tree(&function->topdown, method, LEVELS, &source);
}

static int functions_compare(const void *left, const void *right)
{
	const struct lsk_sampled_function *a = *(struct lsk_sampled_function *const *)left;
	const struct lsk_sampled_function *b = *(struct lsk_sampled_function *const *)right;

	if (a->core != b->core)
		return LSK_COMPARE(a->core, b->core);
	return LSK_COMPARE(b->samples, a->samples) ?: LSK_COMPARE(a->symbol->id, b->symbol->id);
}

void lsk_sampled_counts_read(struct lsk_sampled_counts *counts, struct lsk_profile *profile,
			     struct lsk_reader *reader)
{
	struct gatherer gatherer = { counts, .symbols = reader->symbols };

	*counts = (struct lsk_sampled_counts){ .description = reader->description };
	if (!reader->description->nr_counters) {
		lsk_profile_read(profile, reader);
		return;
	}
	cores_find(counts);
	for (size_t core = 0; core < counts->cores.count; core++)
		kind_init(counts, core);
	cpus_init(&gatherer);
	lsk_profile_visit(profile, reader, event_take, &gatherer);

	lsk_vec_for_each(function, &counts->functions)
		function_judge(counts, *function);
	lsk_vec_sort(&counts->functions, functions_compare);
	lsk_map_free_full(&gatherer.cpus, free);
	lsk_map_free(&gatherer.functions);
}

void lsk_sampled_counts_free(struct lsk_sampled_counts *counts)
{
	lsk_vec_for_each(function, &counts->functions) {
		lsk_topdown_free(&(*function)->topdown);
		free(*function);
	}
	lsk_vec_free(&counts->functions);
	for (size_t core = 0; core < counts->cores.count; core++)
		lsk_method_free(&counts->kinds[core].method);
}
