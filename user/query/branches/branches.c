// SPDX-License-Identifier: GPL-2.0
#include "query/branches/branches.h"

#define CACHE_SIZE (1U << 15)
/* Large, so that balancing in whole numbers loses nothing. */
#define UNSCALED_UNIT 1024

/* Addresses, which mean the same for as long as @space does. */
struct run_key {
	uint64_t start;
	uint64_t from;
	uint64_t to;
	uint64_t space;
};

struct lsk_branch_reader {
	struct lsk_symbols *symbols;
	bool chosen[LSK_MAX_COUNTERS];
	uint32_t generation; /* Of all processes' mappings. */
	struct lsk_map numbers;
	LSK_VEC(uint32_t) window; /* The runs of the sample in hand. */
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

void lsk_branches_init(struct lsk_branches *branches, const struct lsk_description *description,
		       struct lsk_symbols *symbols)
{
	struct lsk_branch_reader *reader = lsk_alloc(sizeof(*reader));

	*branches = (struct lsk_branches){ .description = description, .reader = reader };
	reader->symbols = symbols;
	reader->generation = 1;
	branches->basis = lsk_basis_choose(description, reader->chosen);
	while (branches->basis && !reader->chosen[branches->event])
		branches->event++;
}

static uint32_t run_find(struct lsk_branches *branches, uint32_t pid, const struct run_key *key)
{
	struct lsk_branch_reader *reader = branches->reader;
	const struct lsk_frame *start =
		key->start ? lsk_symbols_frame(reader->symbols, pid, key->start) : NULL;
	const struct lsk_frame *from = lsk_symbols_frame(reader->symbols, pid, key->from);
	const struct lsk_frame *to = lsk_symbols_frame(reader->symbols, pid, key->to);
	const struct lsk_frame *placed = lsk_branch_source(from, to);

	for (uint64_t hash = lsk_hash_u64((uint64_t)from->id << 32 | to->id) + (uintptr_t)start;;
	     hash++) {
		struct lsk_map_entry *entry = lsk_map_insert(&reader->numbers, hash);
		const struct lsk_branch_run *run;

		if (!entry->number) {
			lsk_vec_push(&branches->runs,
				     (struct lsk_branch_run){
					     start, placed, to, key->from, key->to,
					     .range = lsk_code_range_check(start, placed, to) });
			entry->number = branches->runs.count;
		}
		run = &branches->runs.items[entry->number - 1];
		if (run->start == start && run->from == placed && run->to == to)
			return entry->number - 1;
	}
}

static inline uint32_t run_get(struct lsk_branches *branches, uint32_t pid, uint64_t start,
			       const struct lsk_branch *branch)
{
	struct lsk_branch_reader *reader = branches->reader;
	uint64_t space = (uint64_t)reader->generation << 32 | pid;
	uint64_t hash = lsk_hash_u64(branch->from ^ branch->to << 20 ^ start << 40 ^ pid);
	struct cached_run *cached = &reader->cache[hash % CACHE_SIZE];

	if (cached->key.from != branch->from || cached->key.to != branch->to ||
	    cached->key.start != start || cached->key.space != space) {
		cached->key = (struct run_key){ start, branch->from, branch->to, space };
		cached->run = run_find(branches, pid, &cached->key);
	}
	return cached->run;
}

/* Hardware that records only user mode may still show the way back from the kernel. */
static bool record_is_stray(const struct lsk_branches *branches, const struct lsk_branch *branch)
{
	return lsk_address_is_kernel(branch->from) &&
	       !(branches->description->branches & LSK_BRANCH_KERNEL);
}

/* Where the code that led up to a record began, or 0. */
static inline uint64_t range_start(const struct lsk_branches *branches,
				   const struct lsk_sample *sample, size_t record)
{
	if (record_is_stray(branches, &sample->branches[record]))
		return 0;
	while (++record < sample->nr_branches) {
		if (!record_is_stray(branches, &sample->branches[record]))
			return sample->branches[record].to;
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

/* A sample stands for a period's worth of taken branches, which its records share out. */
static void window_weigh(struct lsk_branches *branches, uint64_t period, struct cost cost,
			 size_t ranges)
{
	struct lsk_branch_reader *reader = branches->reader;
	double taken, branch_weight, range_weight;

	if (!cost.events || !period) {
		branches->unweighed++;
		return;
	}
	taken = (double)LSK_MIN(period, UINT32_MAX) * cost.ranges / cost.events;
	branch_weight = taken / reader->window.count;
	range_weight = ranges ? taken / ranges : 0;
	lsk_vec_for_each(index, &reader->window) {
		branches->runs.items[*index].branch_weight += branch_weight;
		branches->runs.items[*index].range_weight += range_weight;
	}
	branches->weighed++;
}

/* With leader sampling, each member of a group repeats its leader's records. */
static bool sample_is_repeat(struct lsk_branch_reader *reader, const struct lsk_event *event)
{
	bool repeat = event->time && event->time == reader->last.time &&
		      event->tid == reader->last.tid && event->sample.event != reader->last.event;

	reader->last.time = event->time;
	reader->last.tid = event->tid;
	reader->last.event = event->sample.event;
	return repeat;
}

/* In a mode that is not recorded, a sample has only what the other mode left behind. */
static bool sample_is_weighed(const struct lsk_branches *branches, const struct lsk_sample *sample)
{
	const struct lsk_described_event *event = &branches->description->events[sample->event];
	uint32_t mode = lsk_address_is_kernel(sample->ip) ? LSK_BRANCH_KERNEL : LSK_BRANCH_USER;

	return branches->reader->chosen[sample->event] &&
	       (!event->user || !event->kernel || (branches->description->branches & mode));
}

static void sample_add(struct lsk_branches *branches, const struct lsk_event *event)
{
	const struct lsk_sample *sample = &event->sample;
	struct lsk_branch_reader *reader = branches->reader;
	bool complete = lsk_branches_are_complete(branches->description);
	uint32_t *window = lsk_vec_reserve(&reader->window, sample->nr_branches);
	struct cost cost = { 0 };
	size_t ranges = 0, records = 0;

	for (size_t i = 0; i < sample->nr_branches; i++) {
		const struct lsk_branch *branch = &sample->branches[i];
		uint64_t cycles = branch->info & LSK_BRANCH_INFO_CYCLES;
		uint64_t start = complete ? range_start(branches, sample, i) : 0;
		struct lsk_branch_run *run;

		/* perf writes the slots that were never filled. */
		if (!branch->from && !branch->to)
			continue;
		window[records] = run_get(branches, event->pid, start, branch);
		run = &branches->runs.items[window[records++]];
		lsk_branch_tally_add(&run->tally,
				     &(struct lsk_branch_tally){
					     1, !!(branch->info & LSK_BRANCH_INFO_MISPREDICT),
					     cycles != 0, cycles });
		cost_add(&cost, branches->basis, run, cycles);
		ranges += start != 0;
	}
	reader->window.count = records;
	branches->samples += records != 0;
	if (sample_is_weighed(branches, sample))
		window_weigh(branches, sample->period, cost, ranges);
}

void lsk_branches_feed(void *context, const struct lsk_event *event)
{
	struct lsk_branches *branches = context;

	if (!branches->description->branches)
		return;
	if (event->type == LSK_EVENT_MMAP || (event->type == LSK_EVENT_COMM && event->comm.exec) ||
	    (event->type == LSK_EVENT_FORK && event->pid == event->tid))
		branches->reader->generation++;
	else if (event->type == LSK_EVENT_SAMPLE &&
		 !(branches->description->from_perf && sample_is_repeat(branches->reader, event)))
		sample_add(branches, event);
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

void lsk_branches_finish(struct lsk_branches *branches)
{
	lsk_vec_for_each(run, &branches->runs) {
		lsk_branch_tally_add(&branches->tally, &run->tally);
		branches->ranges[run->range.verdict] += run->tally.count;
	}
	if (branches->weighed <= branches->unweighed)
		weights_from_counts(branches);
	lsk_vec_for_each(run, &branches->runs)
		branches->unit += run->branch_weight / branches->tally.count;

	lsk_map_free(&branches->reader->numbers);
	lsk_vec_free(&branches->reader->window);
	free(branches->reader);
	branches->reader = NULL;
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
}
