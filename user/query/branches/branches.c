// SPDX-License-Identifier: GPL-2.0
#include "query/branches/branches.h"

#include "base/containers/intern.h"
#include "base/libraries.h"

#define CACHE_SIZE (1U << 15)
/* Large, so that balancing in whole numbers loses nothing. */
#define UNSCALED_UNIT 1024

/* Addresses, which are valid for one process and one generation of mappings: @space. */
struct run_key {
	uint64_t start;
	uint64_t from;
	uint64_t to;
	uint64_t space;
};

struct counter {
	struct lsk_branches *branches;
	struct lsk_reader *reader;
	struct lsk_intern numbers; /* Of the runs, counted from 1, by their frames. */

	/* For branch records. */
	bool chosen[LSK_MAX_COUNTERS];
	uint32_t generation;	  /* Of all processes' mappings. */
	LSK_VEC(uint32_t) window; /* The runs of the current sample. */
	struct {
		uint64_t time;
		uint32_t tid;
		unsigned int event;
	} last;
	struct cached_run {
		struct run_key key;
		uint32_t run;
	} cache[CACHE_SIZE];
};

/* How many of the basis's events a sample's ranges hold, as far as that is known. */
struct cost {
	uint64_t events;
	uint64_t ranges;
};

/* The index of the run with the frames of @run, which is added if it is new. */
static uint32_t run_find(struct counter *counter, struct lsk_branch_run run)
{
	const struct lsk_frame *key[] = { run.start, run.from, run.to };
	struct lsk_interned *entry = lsk_intern(&counter->numbers, key, sizeof(key));

	if (!entry->value) {
		run.range = lsk_code_range_check(run.start, run.from, run.to);
		lsk_vec_push(&counter->branches->runs, run);
		entry->value = GSIZE_TO_POINTER(counter->branches->runs.count);
	}
	return GPOINTER_TO_SIZE(entry->value) - 1;
}

static __attribute__((noinline)) uint32_t run_resolve(struct counter *counter, uint32_t pid,
						      const struct run_key *key)
{
	struct lsk_symbols *symbols = counter->reader->symbols;
	const struct lsk_frame *start =
		key->start ? lsk_symbols_frame(symbols, pid, key->start) : NULL;
	const struct lsk_frame *from = lsk_symbols_frame(symbols, pid, key->from);
	const struct lsk_frame *to = lsk_symbols_frame(symbols, pid, key->to);

	return run_find(counter, (struct lsk_branch_run){ start, lsk_branch_source(from, to), to,
							  key->from, .recorded_to = key->to });
}

static inline uint32_t run_get(struct counter *counter, uint64_t space, uint64_t start,
			       const struct lsk_branch *branch)
{
	uint32_t pid = (uint32_t)space;
	uint64_t hash = lsk_hash_u64(branch->from ^ branch->to << 20 ^ start << 40 ^ pid);
	struct cached_run *cached = &counter->cache[hash % CACHE_SIZE];

	if (cached->key.from != branch->from || cached->key.to != branch->to ||
	    cached->key.start != start || cached->key.space != space) {
		cached->key = (struct run_key){ start, branch->from, branch->to, space };
		cached->run = run_resolve(counter, pid, &cached->key);
	}
	return cached->run;
}

/* Hardware that records only user mode may still show the return from the kernel. */
static bool record_is_stray(const struct lsk_branch *branch, bool has_kernel)
{
	return !has_kernel && lsk_address_is_kernel(branch->from);
}

/* Where the code that led up to the first of @count records began, or 0. */
static inline uint64_t range_start(const struct lsk_branch *records, size_t count, bool has_kernel)
{
	if (record_is_stray(records, has_kernel))
		return 0;
	for (size_t i = 1; i < count; i++) {
		if (!record_is_stray(&records[i], has_kernel))
			return records[i].to;
	}
	return 0;
}

static inline void cost_add(struct cost *cost, enum lsk_basis basis,
			    const struct lsk_branch_run *run, uint64_t cycles)
{
	uint64_t events = 1;

	if (basis == LSK_BASIS_CYCLES)
		events = cycles;
	else if (basis == LSK_BASIS_INSTRUCTIONS)
		events = run->range.instructions;
	else if (basis == LSK_BASIS_BRANCHES)
		events = run->range.branches;
	cost->events += events;
	cost->ranges += events != 0;
}

/* A sample stands for the taken branches of one period, which are divided among its records. */
static void window_weigh(struct counter *counter, uint64_t period, struct cost cost, size_t ranges)
{
	struct lsk_branches *branches = counter->branches;
	double taken, branch_weight, range_weight;

	if (!cost.events || !period) {
		branches->unweighed++;
		return;
	}
	taken = (double)LSK_MIN(period, UINT32_MAX) * cost.ranges / cost.events;
	branch_weight = taken / counter->window.count;
	range_weight = ranges ? taken / ranges : 0;
	lsk_vec_for_each(index, &counter->window) {
		branches->runs.items[*index].branch_weight += branch_weight;
		branches->runs.items[*index].range_weight += range_weight;
	}
	branches->weighed++;
}

/* With leader sampling, each member of a group repeats its leader's records. */
static bool sample_is_repeat(struct counter *counter, const struct lsk_event *event)
{
	bool repeat = event->time && event->time == counter->last.time &&
		      event->tid == counter->last.tid && event->sample.event != counter->last.event;

	counter->last.time = event->time;
	counter->last.tid = event->tid;
	counter->last.event = event->sample.event;
	return repeat;
}

/* In a mode that is not recorded, a sample has only the other mode's old records. */
static bool sample_is_weighed(const struct counter *counter, const struct lsk_sample *sample)
{
	const struct lsk_branches *branches = counter->branches;
	const struct lsk_described_event *event = &branches->description->events[sample->event];
	uint32_t mode = lsk_address_is_kernel(sample->ip) ? LSK_BRANCH_KERNEL : LSK_BRANCH_USER;

	return counter->chosen[sample->event] &&
	       (!event->user || !event->kernel || (branches->description->branches & mode));
}

static void repeats_flush(struct lsk_branches *branches, struct lsk_branch_run *run)
{
	uint64_t key = (uint64_t)(run - branches->runs.items) << 32 | run->last_cycles;

	if (run->repeats && run->last_cycles)
		lsk_map_insert(&branches->cycle_counts, key)->number += run->repeats;
	run->repeats = 0;
}

static inline void cycles_count(struct lsk_branches *branches, struct lsk_branch_run *run,
				uint32_t cycles)
{
	if (cycles != run->last_cycles || run->repeats == UINT32_MAX)
		repeats_flush(branches, run);
	run->last_cycles = cycles;
	run->repeats++;
}

static void sample_add(struct counter *counter, const struct lsk_event *event)
{
	struct lsk_branches *branches = counter->branches;
	const struct lsk_sample *sample = &event->sample;
	bool complete = lsk_branches_are_complete(branches->description);
	bool has_kernel = branches->description->branches & LSK_BRANCH_KERNEL;
	const struct lsk_branch *branch = sample->branches;
	uint64_t space = (uint64_t)counter->generation << 32 | event->pid;
	uint32_t *window = lsk_vec_reserve(&counter->window, sample->nr_branches);
	struct cost cost = { 0 };
	size_t ranges = 0, records = 0;

	for (size_t left = sample->nr_branches; left; left--, branch++) {
		uint64_t cycles = branch->info & LSK_BRANCH_INFO_CYCLES;
		uint64_t start = complete ? range_start(branch, left, has_kernel) : 0;
		struct lsk_branch_run *run;

		/* perf writes the slots that were never filled. */
		if (!branch->from && !branch->to)
			continue;
		window[records] = run_get(counter, space, start, branch);
		run = &branches->runs.items[window[records++]];
		lsk_branch_tally_add(&run->tally,
				     &(struct lsk_branch_tally){
					     1, !!(branch->info & LSK_BRANCH_INFO_MISPREDICT),
					     cycles != 0, cycles });
		cycles_count(branches, run, cycles);
		cost_add(&cost, branches->basis, run, cycles);
		ranges += start != 0;
	}
	counter->window.count = records;
	branches->samples += records != 0;
	if (sample_is_weighed(counter, sample))
		window_weigh(counter, sample->period, cost, ranges);
}

static void event_take(void *context, const struct lsk_event *event)
{
	struct counter *counter = context;

	if (event->type == LSK_EVENT_MMAP || (event->type == LSK_EVENT_COMM && event->comm.exec) ||
	    (event->type == LSK_EVENT_FORK && event->pid == event->tid))
		counter->generation++;
	else if (event->type == LSK_EVENT_SAMPLE &&
		 !(counter->reader->description->from_perf && sample_is_repeat(counter, event)))
		sample_add(counter, event);
}

static void totals_add(struct lsk_branches *branches)
{
	lsk_vec_for_each(run, &branches->runs) {
		repeats_flush(branches, run);
		lsk_branch_tally_add(&branches->tally, &run->tally);
		branches->ranges[run->range.verdict] += run->tally.count;
	}
}

/* Each sample has one range fewer than it has branches. */
static void weights_from_counts(struct lsk_branches *branches)
{
	uint64_t ranges = branches->tally.count - branches->ranges[LSK_RANGE_ABSENT];

	branches->basis = LSK_BASIS_NONE;
	lsk_vec_for_each(run, &branches->runs) {
		run->branch_weight = (double)run->tally.count * UNSCALED_UNIT;
		run->range_weight =
			ranges ? run->branch_weight * branches->tally.count / ranges : 0;
	}
}

static void records_read(struct counter *counter)
{
	struct lsk_branches *branches = counter->branches;
	const uint64_t *lost = branches->profile.lost;

	counter->generation = 1;
	branches->basis = lsk_basis_choose(branches->description, counter->chosen);
	while (branches->basis && !counter->chosen[branches->event])
		branches->event++;
	lsk_profile_visit(&branches->profile, counter->reader,
			  branches->description->branches ? event_take : NULL, counter);
	lsk_vec_free(&counter->window);

	totals_add(branches);
	if (branches->weighed <= branches->unweighed)
		weights_from_counts(branches);
	lsk_vec_for_each(run, &branches->runs)
		branches->unit += run->branch_weight / branches->tally.count;
	branches->lossy =
		lost[LSK_LOSS_SAMPLES] || lost[LSK_LOSS_PEBS_FULL] || lost[LSK_LOSS_THROTTLES];
}

static bool slice_is_wanted(void *context, const struct lsk_pt_slice *slice)
{
	const struct counter *counter = context;

	return lsk_filter_has_thread(lsk_reader_filter(counter->reader), slice->cpu, slice->pid,
				     slice->tid);
}

/* A block's memo is the number of the run that it last belonged to, counted from 1. */
static bool slice_count(void *context, const struct lsk_pt_slice *slice)
{
	struct counter *counter = context;
	struct lsk_branches *branches = counter->branches;

	for (const struct lsk_pt_step *step = slice->steps; step < slice->steps + slice->count;
	     step++) {
		struct lsk_pt_block *block = step->block;
		size_t number = GPOINTER_TO_SIZE(block->memo);

		if (!lsk_pt_block_is_edge(block))
			continue;
		if (!number || branches->runs.items[number - 1].start != step->start) {
			const struct lsk_branch_run run = { step->start, block->from.frame,
							    block->to.frame, block->from.address,
							    .recorded_to = block->to.address };

			number = run_find(counter, run) + 1;
			block->memo = GSIZE_TO_POINTER(number);
		}
		branches->runs.items[number - 1].tally.count++;
	}
	return true;
}

static int trace_read(struct counter *counter)
{
	const struct lsk_pt_visitor visitor = { slice_is_wanted, slice_count, counter };
	struct lsk_branches *branches = counter->branches;
	struct lsk_reader *reader = counter->reader;
	struct lsk_pt_span span = LSK_PT_ALL;
	struct lsk_pt_decoder *decoder;

	branches->basis = LSK_BASIS_TRACE;
	branches->unit = 1;
	lsk_profile_read(&branches->profile, reader);
	decoder = lsk_pt_decoder_open(reader->stream, reader->symbols);
	if (!decoder)
		return LSK_ERR_UNSUPPORTED;
	lsk_filter_clip(lsk_reader_filter(reader), &span.from, &span.until);
	lsk_pt_decoder_run(decoder, span, &visitor, &branches->traced);
	lsk_pt_decoder_close(decoder);

	totals_add(branches);
	lsk_vec_for_each(run, &branches->runs)
		run->branch_weight = run->range_weight = (double)run->tally.count;
	return 0;
}

int lsk_branches_read(struct lsk_branches *branches, struct lsk_reader *reader)
{
	g_autofree struct counter *counter = lsk_alloc(sizeof(*counter));
	int err = 0;

	*branches = (struct lsk_branches){ .description = reader->description };
	counter->branches = branches;
	counter->reader = reader;
	reader->filter.own_code = true;
	if (lsk_branches_come_from_trace(reader->description))
		err = trace_read(counter);
	else
		records_read(counter);
	lsk_intern_free(&counter->numbers);
	/* The branches have shown functions that no sample did. */
	lsk_filter_settle(&reader->filter);
	return err;
}

int lsk_branches_require(const struct lsk_branches *branches, const struct lsk_reader *reader)
{
	const char *name = lsk_stream_name(reader->stream);
	bool filtered = branches->profile.filter;

	if (branches->tally.count)
		return lsk_library_require(LSK_LIBRARY_ZYDIS, "following branch records");
	if (branches->basis == LSK_BASIS_TRACE)
		return lsk_fail(
			LSK_ERR_DATA,
			"the trace of %s has no branches that can be followed%s; see 'lowskid path'",
			name, filtered ? " and that the filters keep" : "");
	if (reader->description->branches)
		return lsk_fail(LSK_ERR_DATA, "no sample of %s%s has branch records", name,
				filtered ? " that the filters keep" : "");
	return lsk_fail(
		LSK_ERR_UNSUPPORTED,
		"%s has %s; get them with 'lowskid record -b -e br_inst_retired.near_taken:upp'",
		name,
		reader->description->call_graph == LSK_CALL_GRAPH_LBR ?
			"call stacks in its LBRs, and no branch records" :
			"no branch records");
}

const struct lsk_object *lsk_branches_busiest_object(const struct lsk_branches *branches,
						     struct lsk_filter *filter)
{
	const struct lsk_object *busiest = NULL;
	struct lsk_map counts = { 0 };
	uint64_t most = 0;

	lsk_vec_for_each(run, &branches->runs) {
		const struct lsk_object *object = run->from->symbol->object;
		struct lsk_map_entry *count;

		if (run->range.verdict != LSK_RANGE_FITS ||
		    lsk_filter_judge_frame(filter, run->from) != LSK_KEPT)
			continue;
		count = lsk_map_insert(&counts, object->id);
		count->number += run->tally.count;
		if (count->number > most) {
			most = count->number;
			busiest = object;
		}
	}
	lsk_map_free(&counts);
	return busiest;
}

void lsk_branches_free(struct lsk_branches *branches)
{
	lsk_vec_free(&branches->runs);
	lsk_map_free(&branches->cycle_counts);
	lsk_profile_free(&branches->profile);
}
