// SPDX-License-Identifier: GPL-2.0
/* However the kernel divides a trace, its segments have each byte once, and name who ran. */
#include "capture/perf/records/trace.h"

#include "format/segments.h"
#include "support/c/random.h"
#include "support/c/unit.h"

#define AREA_BYTES 8192
#define SYNC_BYTES 2048
#define FIRST_TSC  1000

/* The hardware and the kernel. One byte takes one tick. */
struct writer {
	struct lsk_perf_trace trace;
	struct lsk_perf_buffer buffer;
	struct perf_event_mmap_page page;
	uint8_t area[AREA_BYTES];
	LSK_VEC(uint8_t) all;
	LSK_VEC(uint32_t) tids; /* For each byte. */
	uint64_t given;
	size_t since_sync;
	uint32_t tid;
};

static uint64_t tsc_now(const struct writer *writer)
{
	return FIRST_TSC + writer->all.count;
}

static void bytes_write(struct writer *writer, const void *bytes, size_t size)
{
	for (const uint8_t *byte = bytes; size--; byte++) {
		writer->area[writer->all.count % AREA_BYTES] = *byte;
		lsk_vec_push(&writer->all, *byte);
		lsk_vec_push(&writer->tids, writer->tid);
		writer->since_sync++;
	}
}

static void sync_write(struct writer *writer)
{
	uint64_t tsc = tsc_now(writer) << 8 | 0x19;

	for (int i = 0; i < 8; i++)
		bytes_write(writer, "\x02\x82", 2);
	bytes_write(writer, &tsc, sizeof(tsc));
	bytes_write(writer, "\x02\x23", 2);
	writer->since_sync = 0;
}

/* A PERF_RECORD_AUX for all but the last @withheld bytes. */
static void packets_give(struct writer *writer, size_t withheld, bool is_lost)
{
	const uint64_t record[] = { 0, writer->given, writer->all.count - withheld - writer->given,
				    0 };

	writer->given += record[2];
	if (!is_lost)
		lsk_perf_trace_take(&writer->trace, &writer->buffer, (const void *)record,
				    FIRST_TSC + writer->given);
}

static void task_switch(struct writer *writer)
{
	writer->tid++;
	lsk_perf_trace_switch(&writer->trace, (struct lsk_thread_id){ 1, writer->tid },
			      tsc_now(writer));
}

static struct writer *writer_new(void)
{
	struct writer *writer = lsk_alloc(sizeof(*writer));

	writer->trace.is_whole_cpu = true;
	writer->buffer = (struct lsk_perf_buffer){ .page = &writer->page,
						   .aux = writer->area,
						   .aux_size = AREA_BYTES };
	task_switch(writer);
	sync_write(writer);
	return writer;
}

static void writer_free(struct writer *writer)
{
	lsk_perf_trace_free(&writer->trace);
	lsk_vec_free(&writer->all);
	lsk_vec_free(&writer->tids);
	free(writer);
}

static uint32_t owner_at(const struct lsk_segment_header *head, uint64_t time)
{
	const struct lsk_owner *end = (const void *)((const char *)head + lsk_segment_stride(head));

	for (const struct lsk_owner *owner = end - head->nr_owners; owner < end; owner++) {
		if (time < owner->until)
			return owner->tid;
	}
	return head->tid;
}

/* Returns the bytes of the segments that can be decoded, and counts the gaps in *@lost. */
static size_t segments_check(const struct writer *writer, size_t *lost)
{
	const struct lsk_perf_trace *trace = &writer->trace;
	size_t kept = 0;

	for (size_t at = 0; at < trace->out.count;) {
		const struct lsk_segment_header *head =
			lsk_segment_at(trace->out.items + at, trace->out.count - at);

		assert_non_null(head);
		at += lsk_segment_stride(head);
		*lost += (head->flags & LSK_SEGMENT_LOST) != 0;
		if (head->flags)
			continue;
		assert_memory_equal(head + 1, writer->all.items + head->begin - FIRST_TSC,
				    head->size);
		for (uint64_t time = head->begin; time < head->begin + head->own_size; time++)
			assert_int_equal(owner_at(head, time),
					 writer->tids.items[time - FIRST_TSC]);
		kept += head->own_size;
	}
	return kept;
}

/* One record in @loss_odds is lost, or with 0 none. Returns how many gaps were told of. */
static size_t trace_run(uint64_t seed, uint64_t loss_odds)
{
	struct writer *writer = writer_new();
	size_t lost = 0, kept;

	for (int step = 0; step < 2000; step++) {
		for (uint64_t left = 1 + lsk_random_below(&seed, 400); left; left--)
			bytes_write(writer, &(uint8_t){ 4 + 2 * lsk_random_below(&seed, 126) }, 1);
		if (!lsk_random_below(&seed, 5))
			task_switch(writer);
		if (writer->since_sync > SYNC_BYTES)
			sync_write(writer);
		if (writer->all.count - writer->given >
		    100 + lsk_random_below(&seed, AREA_BYTES / 2))
			packets_give(writer, lsk_random_below(&seed, 30),
				     loss_odds && !lsk_random_below(&seed, loss_odds));
		if (!lsk_random_below(&seed, 3))
			lsk_perf_trace_cut(&writer->trace, false);
	}
	packets_give(writer, 0, false);
	lsk_perf_trace_cut(&writer->trace, true);

	kept = segments_check(writer, &lost);
	assert_int_equal(lost, writer->trace.overruns);
	assert_true(lost ? kept > writer->all.count / 2 : kept == writer->all.count);
	writer_free(writer);
	return lost;
}

static void every_byte_is_kept_with_its_owner(void **state)
{
	for (uint64_t seed = 0; seed < 20; seed++)
		assert_int_equal(trace_run(seed, 0), 0);
}

static void a_lost_record_leaves_a_gap_and_no_wrong_byte(void **state)
{
	for (uint64_t seed = 0; seed < 20; seed++)
		assert_true(trace_run(seed, 30) > 0);
}

static void switches_without_packets_do_not_outgrow_a_chunk(void **state)
{
	struct writer *writer = writer_new();
	const struct lsk_segment_header *head;

	for (size_t i = 0; i < LSK_CHUNK_MAX_SIZE / sizeof(struct lsk_owner); i++)
		task_switch(writer);
	bytes_write(writer, "\x04", 1);
	packets_give(writer, 0, false);
	lsk_perf_trace_cut(&writer->trace, true);

	head = lsk_segment_at(writer->trace.out.items, writer->trace.out.count);
	assert_non_null(head);
	assert_true(lsk_segment_stride(head) < LSK_CHUNK_MAX_SIZE / 2);
	assert_int_equal(owner_at(head, FIRST_TSC), 1);
	assert_int_equal(owner_at(head, tsc_now(writer) - 1), writer->tid);
	writer_free(writer);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_byte_is_kept_with_its_owner),
		cmocka_unit_test(a_lost_record_leaves_a_gap_and_no_wrong_byte),
		cmocka_unit_test(switches_without_packets_do_not_outgrow_a_chunk),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
