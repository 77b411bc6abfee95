// SPDX-License-Identifier: GPL-2.0
#include "commands/view/page/cells.h"

#define BYTES_MAX (5 << 20)

struct summing {
	const struct lsk_sample_log *log;
	const struct lsk_page_tree *tree;
	struct lsk_tally *tallies; /* By bucket. */
	LSK_VEC(uint32_t) used;
	size_t next; /* In the log. */
};

static int bucket_compare(const void *left, const void *right)
{
	return LSK_COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void slice_sum(struct lsk_page_cells *cells, struct summing *summing, uint64_t last)
{
	const struct lsk_sample_log *log = summing->log;
	uint32_t before = 0;

	summing->used.count = 0;
	for (; summing->next < log->samples.count; summing->next++) {
		const struct lsk_logged_sample *sample = &log->samples.items[summing->next];
		const struct lsk_tally tally = { 1, lsk_sample_log_period(log, summing->next) };
		uint32_t bucket = summing->tree->bucket_of[sample->bucket];

		if (sample->time > last)
			break;
		if (!summing->tallies[bucket].samples)
			lsk_vec_push(&summing->used, bucket);
		lsk_tally_add(&summing->tallies[bucket], &tally);
	}

	lsk_vec_sort(&summing->used, bucket_compare);
	lsk_packed_add(&cells->bytes, summing->used.count);
	lsk_vec_for_each(bucket, &summing->used) {
		lsk_packed_add(&cells->bytes, *bucket - before);
		lsk_packed_add(&cells->bytes, summing->tallies[*bucket].samples);
		if (cells->has_periods)
			lsk_packed_add(&cells->bytes, summing->tallies[*bucket].period);
		summing->tallies[*bucket] = (struct lsk_tally){ 0 };
		before = *bucket;
	}
	cells->count += summing->used.count;
	cells->slices++;
}

static bool cells_try(struct lsk_page_cells *cells, struct summing *summing,
		      const struct lsk_lanes *lanes)
{
	size_t step = cells->columns_per_slice;

	cells->bytes.count = 0;
	cells->slices = 0;
	cells->count = 0;
	summing->next = 0;
	for (size_t end = step; end < lanes->columns && cells->bytes.count <= BYTES_MAX;
	     end += step)
		slice_sum(cells, summing, LSK_MAX(lanes->bounds[end], 1) - 1);
	slice_sum(cells, summing, UINT64_MAX);
	return cells->bytes.count <= BYTES_MAX || step >= lanes->columns;
}

void lsk_page_cells_sum(struct lsk_page_cells *cells, const struct lsk_profile *profile,
			const struct lsk_lanes *lanes, const struct lsk_page_tree *tree)
{
	struct summing summing = { &profile->log, tree,
				   .tallies = lsk_alloc_array(tree->nr_buckets,
							      sizeof(*summing.tallies)) };

	*cells = (struct lsk_page_cells){ .columns_per_slice = 1 };
	for (size_t i = 0; i < profile->description->nr_events; i++)
		cells->has_periods |= profile->uneven[i];
	while (!cells_try(cells, &summing, lanes))
		cells->columns_per_slice *= 2;
	lsk_vec_free(&summing.used);
	free(summing.tallies);
}
