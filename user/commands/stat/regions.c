// SPDX-License-Identifier: GPL-2.0
#include "commands/stat/regions.h"

#include <math.h>

#include "base/containers/search.h"
#include "query/messages/from_stamps.h"

/* A time for which a thread is known to have had its CPU without a break. */
struct slice {
	uint64_t start;
	uint64_t end;
};

typedef LSK_VEC(struct slice) slice_vec;

static void span_take(void *context, const struct lsk_span *span)
{
	slice_vec *slices = lsk_map_pointer(context, span->tid);

	if (!slices || !lsk_span_is_on_cpu(span))
		return;
	if (slices->count && slices->items[slices->count - 1].end == span->start)
		slices->items[slices->count - 1].end = span->end;
	else
		lsk_vec_push(slices, (struct slice){ span->start, span->end });
}

static bool slices_cover(const slice_vec *slices, uint64_t start, uint64_t end)
{
	size_t after = lsk_count_before(i, slices->count, slices->items[i].start <= start);

	return after && slices->items[after - 1].end >= end;
}

static void slices_free(void *slices)
{
	lsk_vec_free((slice_vec *)slices);
	free(slices);
}

static struct lsk_region *region_get(struct lsk_regions *regions, const struct lsk_step *step,
				     const struct lsk_description *description)
{
	const struct lsk_described_cpu *cpu = lsk_description_cpu(description, step->cpu);
	unsigned int core_type = cpu ? cpu->core_type : 0;

	lsk_vec_for_each(region, &regions->all) {
		if (region->stage == step->stage && region->core_type == core_type)
			return region;
	}
	return lsk_vec_push(&regions->all,
			    (struct lsk_region){ step->stage, .core_type = core_type });
}

static void message_add(struct lsk_regions *regions, const struct lsk_message *message,
			const struct lsk_map *threads, const struct lsk_description *description)
{
	const struct lsk_messages *messages = &regions->messages;
	struct lsk_step_cursor cursor = { 0 };

	for (lsk_step_cursor_init(&cursor, messages, message); lsk_step_cursor_next(&cursor);) {
		uint32_t tid = messages->threads.items[cursor.step->thread].tid;
		double ns = (double)cursor.ticks * messages->ns_per_tick;
		struct lsk_region *region;

		/* Between threads no code of the stage runs. */
		if (cursor.step->flags & LSK_STEP_QUEUED)
			continue;
		region = region_get(regions, cursor.step, description);
		if (!(cursor.step->flags & LSK_STEP_COUNTED) ||
		    !slices_cover(lsk_map_pointer(threads, tid), cursor.start,
				  cursor.start + cursor.ticks + cursor.read_delay)) {
			region->left_out++;
			region->left_out_ns += ns;
			continue;
		}
		region->passes++;
		region->ns += ns;
		for (size_t i = 0; i < cursor.nr_counters; i++)
			region->counts[i] += cursor.counts[i];
	}
}

static void region_finish(struct lsk_region *region, const struct lsk_messages *messages)
{
	for (size_t i = 0; i < LSK_COUNTERS_MAX; i++)
		region->means[i] = (double)region->counts[i] / (double)region->passes;
	region->ipc = lsk_stamp_mean_find(messages, region->means, "instructions") /
		      lsk_stamp_mean_find(messages, region->means, "cycles");
	lsk_stamp_classes_fill(region->topdown_percent, messages, region->means);
}

int lsk_regions_read(struct lsk_regions *regions, struct lsk_reader *reader)
{
	struct lsk_map threads = { 0 };
	int err = lsk_messages_read_stamps(&regions->messages, reader, NULL);

	if (err)
		return err;
	if (!regions->messages.list.count)
		return lsk_fail(
			LSK_ERR_DATA,
			"the program ended no message; mark its regions as stages with <lowskid/stamp.h>");
	lsk_vec_for_each(thread, &regions->messages.threads)
		lsk_map_object(&threads, thread->tid, sizeof(slice_vec));
	err = lsk_reader_run(
		reader, &(struct lsk_tool){ &threads, .span = span_take, .without_symbols = true });
	lsk_vec_for_each(message, &regions->messages.list)
		message_add(regions, message, &threads, reader->description);
	lsk_vec_for_each(region, &regions->all)
		region_finish(region, &regions->messages);
	lsk_map_free_full(&threads, slices_free);
	return err;
}

void lsk_regions_free(struct lsk_regions *regions)
{
	lsk_messages_free(&regions->messages);
	lsk_vec_free(&regions->all);
}
