// SPDX-License-Identifier: GPL-2.0
#include "capture/perf/records/output.h"

void *lsk_perf_output_add_part(struct lsk_perf_output *output, struct lsk_record head, size_t size)
{
	size_t at = output->words.count;
	struct lsk_record *part;

	head.words = size / sizeof(uint64_t);
	output->words.count += head.words;
	part = (struct lsk_record *)(lsk_vec_reserve(&output->words, output->words.count) + at);
	*part = head;
	return part;
}

void *lsk_perf_output_add(struct lsk_perf_output *output, struct lsk_record head, size_t size)
{
	struct lsk_record_timed *record = lsk_perf_output_add_part(output, head, size);

	record->tsc = output->time;
	return record;
}

void lsk_perf_output_add_timed(struct lsk_perf_output *output, struct lsk_record head)
{
	lsk_perf_output_add(output, head, sizeof(struct lsk_record_timed));
}
