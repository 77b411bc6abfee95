// SPDX-License-Identifier: GPL-2.0
#include "query/branches/timing.h"

#include <math.h>

#include "query/branches/edge_index.h"

/* Two bins to a doubling, counted from a few cycles, since 1 and 3 are no different kinds of pass. */
#define BINS	      34
#define CYCLES_OFFSET 8
/* A peak has this much of the passes, and the valley to the next is at most so high beside it. */
#define PEAK_PART_LEAST	  0.02
#define PEAK_PASSES_LEAST 3
#define VALLEY_PART_MOST  0.5

static size_t bin_of(uint32_t cycles)
{
	return LSK_MIN((size_t)(2 * log2(1 + (double)cycles / CYCLES_OFFSET)), BINS - 1);
}

/* Of the passes in the bins from @first up to @end. */
static struct lsk_cycle_peak peak_of(const struct lsk_timed_block *block, size_t first, size_t end)
{
	struct lsk_cycle_peak peak = { 0 };
	uint64_t passes = 0, seen = 0;

	lsk_vec_for_each(entry, &block->histogram) {
		if (bin_of(entry->cycles) >= first && bin_of(entry->cycles) < end)
			passes += entry->count;
	}
	lsk_vec_for_each(entry, &block->histogram) {
		if (bin_of(entry->cycles) < first || 2 * seen >= passes)
			continue;
		seen += entry->count;
		peak.cycles = entry->cycles;
	}
	peak.percent = 100 * (double)passes / (double)block->tally.timed;
	return peak;
}

void lsk_timed_block_find_peaks(struct lsk_timed_block *block)
{
	double least = fmax(PEAK_PART_LEAST * (double)block->tally.timed, PEAK_PASSES_LEAST);
	double bins[BINS] = { 0 }, height = 0;
	size_t first = 0, valley = 0;

	lsk_vec_for_each(entry, &block->histogram)
		bins[bin_of(entry->cycles)] += (double)entry->count;
	block->nr_peaks = 0;
	for (size_t bin = 0; bin < BINS; bin++) {
		bool is_new = fmin(height, bins[bin]) >= least &&
			      bins[valley] <= VALLEY_PART_MOST * fmin(height, bins[bin]);

		if (is_new && block->nr_peaks + 1 < LSK_PEAKS_MAX) {
			block->peaks[block->nr_peaks++] = peak_of(block, first, valley + 1);
			first = valley + 1;
			height = 0;
		}
		if (bins[bin] > height || bins[bin] <= bins[valley])
			valley = bin;
		height = fmax(height, bins[bin]);
	}
	block->peaks[block->nr_peaks++] = peak_of(block, first, BINS);
}

static int cycles_compare(const void *left, const void *right)
{
	return LSK_COMPARE(((const struct lsk_cycle_count *)left)->cycles,
			   ((const struct lsk_cycle_count *)right)->cycles);
}

/* A block that ends in an indirect branch has a run for each target. */
static void histogram_merge(struct lsk_timed_block *block)
{
	struct lsk_cycle_count *entries = block->histogram.items;
	size_t kept = 0;

	lsk_vec_sort(&block->histogram, cycles_compare);
	for (size_t i = 0; i < block->histogram.count; i++) {
		if (kept && entries[kept - 1].cycles == entries[i].cycles)
			entries[kept - 1].count += entries[i].count;
		else
			entries[kept++] = entries[i];
	}
	block->histogram.count = kept;
}

static int block_compare(const void *left, const void *right)
{
	const struct lsk_timed_block *a = left, *b = right;

	return LSK_COMPARE(b->tally.cycles, a->tally.cycles)   ?:
		       lsk_frame_compare(a->branch, b->branch) ?:
		       lsk_frame_compare(a->start, b->start);
}

void lsk_timed_blocks_gather(lsk_timed_block_vec *blocks, const struct lsk_branches *branches,
			     struct lsk_filter *filter)
{
	g_autofree size_t *numbers = lsk_alloc_array(branches->runs.count, sizeof(*numbers));
	struct lsk_map by_ends = { 0 };

	*blocks = (lsk_timed_block_vec){ 0 };
	lsk_vec_for_each(run, &branches->runs) {
		struct lsk_map_entry *entry;

		if (!run->start || !run->tally.timed ||
		    lsk_filter_judge_frame(filter, run->from) != LSK_KEPT)
			continue;
		entry = lsk_map_insert(&by_ends, (uint64_t)run->start->id << 32 | run->from->id);
		if (!entry->number) {
			lsk_vec_push(blocks, (struct lsk_timed_block){
						     run->start, run->from,
						     .recorded_branch = run->recorded_from });
			entry->number = blocks->count;
		}
		numbers[run - branches->runs.items] = entry->number;
		lsk_branch_tally_add(&blocks->items[entry->number - 1].tally, &run->tally);
	}
	lsk_map_for_each(entry, &branches->cycle_counts) {
		size_t number = numbers[entry->key >> 32];

		if (number)
			lsk_vec_push(
				&blocks->items[number - 1].histogram,
				(struct lsk_cycle_count){ (uint32_t)entry->key, entry->number });
	}
	lsk_vec_for_each(block, blocks) {
		histogram_merge(block);
		lsk_timed_block_find_peaks(block);
	}
	lsk_vec_sort(blocks, block_compare);
	lsk_map_free(&by_ends);
}

void lsk_timed_blocks_free(lsk_timed_block_vec *blocks)
{
	lsk_vec_for_each(block, blocks)
		lsk_vec_free(&block->histogram);
	lsk_vec_free(blocks);
}

char *lsk_timed_block_format_peaks(const struct lsk_timed_block *block)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < block->nr_peaks; i++)
		g_string_append_printf(text, "%s%u (%.0f%%)", i ? ", " : "", block->peaks[i].cycles,
				       block->peaks[i].percent);
	return g_string_free(text, false);
}
