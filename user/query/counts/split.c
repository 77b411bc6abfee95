// SPDX-License-Identifier: GPL-2.0
#include "query/counts/split.h"

#include <string.h>

#include "capture/capture.h"
#include "pmu/readout.h"

/* The timer is the one counter before the schedule's. */
#define FIRST_COUNTER 1

/* A thread's interval so far. */
struct interval {
	const struct lsk_symbol *began_in; /* NULL for its first. */
	bool began_hidden;
	struct lsk_counter_value values[];
};

struct splitter {
	struct lsk_split *split;
	const struct lsk_schedule *schedule;
	size_t values_size;
	struct lsk_map intervals; /* By thread. */
	struct lsk_map numbers;	  /* By symbol: its place among the functions, from 1. */
};

static struct interval *interval_of(struct splitter *splitter, uint32_t tid)
{
	return lsk_map_object(&splitter->intervals, tid,
			      sizeof(struct interval) + splitter->values_size);
}

static struct lsk_split_function *function_of(struct splitter *splitter,
					      const struct lsk_symbol *symbol)
{
	struct lsk_map_entry *entry = lsk_map_insert(&splitter->numbers, symbol->id);

	if (!entry->number) {
		lsk_vec_push(&splitter->split->functions,
			     (struct lsk_split_function){
				     .symbol = symbol,
				     .values = lsk_alloc(splitter->values_size),
			     });
		entry->number = splitter->split->functions.count;
	}
	return &splitter->split->functions.items[entry->number - 1];
}

static void counts_take(struct splitter *splitter, const struct lsk_event *event)
{
	const struct lsk_record_counts *record = (const void *)event->kernel.record;
	const struct lsk_described_cpu *cpu =
		lsk_description_cpu(splitter->split->reader.description, event->cpu);

	lsk_values_add_record(interval_of(splitter, record->tid)->values,
			      &splitter->schedule->counters, FIRST_COUNTER, record,
			      cpu ? cpu->core_type : 0);
}

static void interval_end(struct splitter *splitter, struct interval *interval,
			 const struct lsk_frame *frame, bool is_hidden)
{
	const struct lsk_symbol *symbol = frame->symbol;
	size_t count = splitter->schedule->counters.count;
	struct lsk_split *split = splitter->split;

	if (is_hidden) {
		split->hidden++;
	} else if (interval->began_hidden) {
		split->bordering++;
	} else {
		struct lsk_split_function *function = function_of(splitter, symbol);

		split->intervals++;
		function->intervals++;
		lsk_map_insert(&function->endings, (uintptr_t)frame)->number++;
		function->steady += interval->began_in == symbol;
		lsk_values_add(function->values, interval->values, count);
		lsk_values_add(split->total, interval->values, count);
	}
	interval->began_in = symbol;
	interval->began_hidden = is_hidden;
	memset(interval->values, 0, splitter->values_size);
}

static void event_take(void *context, const struct lsk_event *event)
{
	struct splitter *splitter = context;
	struct lsk_reader *reader = &splitter->split->reader;

	if (event->type == LSK_EVENT_SAMPLE) {
		const struct lsk_stack *stack = lsk_symbols_stack(reader->symbols, event);

		/* The stack is one instruction, with the functions inlined there. */
		interval_end(splitter, interval_of(splitter, event->tid), stack->frames[0],
			     lsk_filter_judge_wait(&reader->filter, stack) == LSK_HIDDEN);
	} else if (event->kernel.type == LSK_RECORD_COUNTS) {
		counts_take(splitter, event);
	}
}

static int intervals_compare(const void *left, const void *right)
{
	const struct lsk_split_function *a = left, *b = right;

	return LSK_COMPARE(b->intervals, a->intervals) ?: LSK_COMPARE(a->symbol->id, b->symbol->id);
}

void lsk_split_gather(struct lsk_split *split, const struct lsk_schedule *schedule)
{
	const struct lsk_description *description = split->reader.description;
	size_t count = schedule->counters.count;
	struct splitter splitter = { split, schedule,
				     .values_size = count * sizeof(*split->total) };

	split->seconds =
		(description->stop_time - description->start_time) / (description->tsc_khz * 1e3);
	split->total = lsk_alloc(splitter.values_size);
	split->reader.filter.own_code = true;
	lsk_reader_visit(&split->reader,
			 LSK_EVENT_BIT(LSK_EVENT_SAMPLE) | LSK_EVENT_BIT(LSK_EVENT_KERNEL),
			 event_take, &splitter);
	/* What follows a thread's last sample is no function's, but it is part of the run. */
	lsk_map_for_each(entry, &splitter.intervals) {
		struct interval *interval = entry->pointer;

		if (!interval->began_hidden)
			lsk_values_add(split->total, interval->values, count);
	}

	lsk_vec_for_each(function, &split->functions)
		function->doubt = lsk_intervals_doubt(function->intervals, function->steady);
	lsk_vec_sort(&split->functions, intervals_compare);
	lsk_map_free_full(&splitter.intervals, free);
	lsk_map_free(&splitter.numbers);
}

int lsk_split_record(struct lsk_split *split, const struct lsk_schedule *schedule,
		     const struct lsk_target *target, uint64_t frequency)
{
	const char *timer = "cpu-clock:u";
	const struct lsk_request request = {
		.target = *target,
		.events = { .items = &timer, .count = 1 },
		.frequency = frequency,
		.config = { .flags = LSK_CAPTURE_COUNTS, .counters = schedule->counters },
	};
	struct lsk_capture capture;
	int err = lsk_capture_make(&capture, &request);

	split->status = capture.status;
	if (!err)
		err = lsk_reader_open(&split->reader, capture.path, NULL);
	lsk_capture_free(&capture);
	return err;
}

void lsk_split_free(struct lsk_split *split)
{
	lsk_vec_for_each(function, &split->functions) {
		free(function->values);
		lsk_map_free(&function->endings);
	}
	lsk_vec_free(&split->functions);
	free(split->total);
	lsk_reader_close(&split->reader);
}
