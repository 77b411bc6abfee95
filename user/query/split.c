// SPDX-License-Identifier: GPL-2.0
#include "query/split.h"

#include <string.h>

#include "pmu/readout.h"

/* A thread's interval so far. */
struct interval {
	const struct lsk_symbol *began_in; /* NULL for its first. */
	bool began_hidden;
	struct lsk_counter_value values[];
};

struct splitter {
	struct lsk_split *split;
	const struct lsk_schedule *schedule;
	struct lsk_reader *reader;
	size_t first_counter;
	size_t values_size;
	struct lsk_map intervals; /* By thread. */
	struct lsk_map numbers;	  /* By symbol: its place among the functions, from 1. */
	struct lsk_counter_value *total;
};

static struct interval *interval_of(struct splitter *splitter, uint32_t tid)
{
	struct lsk_map_entry *entry = lsk_map_insert(&splitter->intervals, tid);

	if (!entry->pointer)
		entry->pointer = lsk_alloc(sizeof(struct interval) + splitter->values_size);
	return entry->pointer;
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
		lsk_description_cpu(splitter->reader->description, event->cpu);

	lsk_values_add_record(interval_of(splitter, record->tid)->values,
			      &splitter->schedule->counters, splitter->first_counter, record,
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
		lsk_values_add(splitter->total, interval->values, count);
	}
	interval->began_in = symbol;
	interval->began_hidden = is_hidden;
	memset(interval->values, 0, splitter->values_size);
}

static void event_take(void *context, const struct lsk_event *event)
{
	struct splitter *splitter = context;
	struct lsk_reader *reader = splitter->reader;

	if (event->type == LSK_EVENT_SAMPLE) {
		const struct lsk_stack *stack = lsk_symbols_stack(reader->symbols, event);

		/* The stack is one instruction, with the functions inlined there. */
		interval_end(splitter, interval_of(splitter, event->tid), stack->frames[0],
			     lsk_filter_judge_wait(&reader->filter, stack) == LSK_HIDDEN);
	} else if (event->kernel.type == LSK_RECORD_COUNTS) {
		counts_take(splitter, event);
	}
}

static const char *function_doubt(const struct lsk_split_function *function)
{
	if (function->intervals < LSK_LEAST_INTERVALS)
		return "too few intervals";
	return function->steady < LSK_LEAST_STEADY * function->intervals ? "mixed with other code" :
									   NULL;
}

struct lsk_counter_value *lsk_split_gather(struct lsk_split *split,
					   const struct lsk_schedule *schedule,
					   size_t first_counter, struct lsk_reader *reader)
{
	size_t count = schedule->counters.count;
	struct splitter splitter = {
		.split = split,
		.schedule = schedule,
		.reader = reader,
		.first_counter = first_counter,
		.values_size = count * sizeof(struct lsk_counter_value),
		.total = lsk_alloc(count * sizeof(struct lsk_counter_value)),
	};

	*split = (struct lsk_split){ 0 };
	lsk_reader_visit(reader, LSK_EVENT_BIT(LSK_EVENT_SAMPLE) | LSK_EVENT_BIT(LSK_EVENT_KERNEL),
			 event_take, &splitter);
	/* What follows a thread's last sample is no function's, but it is part of the run. */
	lsk_map_for_each(entry, &splitter.intervals) {
		struct interval *interval = entry->pointer;

		if (!interval->began_hidden)
			lsk_values_add(splitter.total, interval->values, count);
		free(interval);
	}

	lsk_vec_for_each(function, &split->functions)
		function->doubt = function_doubt(function);
	lsk_map_free(&splitter.intervals);
	lsk_map_free(&splitter.numbers);
	return splitter.total;
}

void lsk_split_free(struct lsk_split *split)
{
	lsk_vec_for_each(function, &split->functions) {
		free(function->values);
		lsk_map_free(&function->endings);
		lsk_topdown_free(&function->topdown);
	}
	lsk_vec_free(&split->functions);
}
