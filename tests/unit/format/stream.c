// SPDX-License-Identifier: GPL-2.0
#include "support/c/unit.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include <glib.h>

#include "base/files/copy.h"
#include "base/files/file.h"
#include "format/perf/layout.h"
#include "format/stream.h"
#include "support/c/capture.h"
#include "support/c/random.h"

#define CPUS  5
#define BATCH 64

/* Interrupts come at once and samples late, as from the module. A sample's address is its time. */
static size_t ring_invent(struct lsk_fake *fake, int cpu, uint64_t *seed, int steps)
{
	uint64_t batch[BATCH], now = 1;
	size_t held = 0, events = 0;

	for (int step = 0; step < steps; step++) {
		uint64_t choice = lsk_random_below(seed, 20);

		now += lsk_random_below(seed, 50);
		if (choice < 8) {
			lsk_fake_timed(fake, cpu, now, LSK_RECORD_IRQ_ENTRY, now);
			events++;
		} else if (choice < 17 && held < BATCH) {
			batch[held++] = now;
		} else if (choice < 19) {
			lsk_fake_timed(fake, cpu, held ? batch[0] : now, LSK_RECORD_MARK, 0);
		} else {
			for (size_t i = 0; i < held; i++)
				lsk_fake_pebs(fake, &(struct lsk_fake_sample){ cpu, batch[i],
									       .ip = batch[i] });
			events += held;
			held = 0;
			if (!lsk_random_below(seed, 3))
				lsk_fake_flush(fake);
		}
	}
	return events;
}

static size_t stream_check(struct lsk_stream *stream)
{
	const struct lsk_event *event;
	uint64_t last = 0;
	size_t count = 0;

	for (; (event = lsk_stream_next(stream)); count++) {
		assert_true(event->time >= last);
		last = event->time;
		assert_int_equal(event->type == LSK_EVENT_SAMPLE ? event->sample.ip :
								   event->kernel.arg,
				 event->time);
	}
	assert_null(lsk_stream_next(stream));
	return count;
}

static void every_event_comes_once_in_time_order(void **state)
{
	for (uint64_t run = 0; run < 30; run++) {
		struct lsk_fake *fake = lsk_fake_new(NULL, CPUS);
		struct lsk_stream *stream;
		size_t events = 0, samples;
		uint64_t seed = run;

		for (int cpu = 0; cpu < CPUS; cpu++)
			events +=
				ring_invent(fake, cpu, &seed, 100 + lsk_random_below(&seed, 2000));
		stream = lsk_stream_open(lsk_fake_finish(fake, true));
		assert_int_equal(stream_check(stream), events);

		lsk_stream_rewind(stream);
		assert_non_null(lsk_stream_next(stream));
		lsk_stream_select(stream, LSK_EVENT_BIT(LSK_EVENT_SAMPLE));
		samples = stream_check(stream);
		lsk_stream_select(stream, LSK_EVENT_BIT(LSK_EVENT_KERNEL));
		assert_in_range(samples, 1, events - 1);
		assert_int_equal(stream_check(stream), events - samples);
		assert_null(lsk_stream_damage(stream));
		lsk_stream_close(stream);
		lsk_fake_free(fake);
	}
}

/* These tests draw a warning for each byte of a file. */
static int stderr_mute(void **state)
{
	static int saved;
	int null = open("/dev/null", O_WRONLY);

	saved = dup(STDERR_FILENO);
	*state = &saved;
	dup2(null, STDERR_FILENO);
	return close(null);
}

static int stderr_restore(void **state)
{
	dup2(*(int *)*state, STDERR_FILENO);
	return close(*(int *)*state);
}

static void a_file_cut_anywhere_gives_what_precedes_the_cut(void **state)
{
	struct lsk_fake *fake = lsk_fake_new(NULL, 1);
	uint64_t seed = 1;
	size_t events = ring_invent(fake, 0, &seed, 300), last = events, steps = 0, size;
	const char *path = lsk_fake_finish(fake, true);

	free(lsk_file_read(path, 1 << 20, &size));
	while (size--) {
		struct lsk_stream *stream;
		size_t count = 0;

		assert_int_equal(truncate(path, size), 0);
		stream = lsk_stream_open(path);
		if (stream) {
			count = stream_check(stream);
			assert_non_null(strstr(lsk_stream_damage(stream), "cut short"));
		}
		assert_true(count <= last);
		steps += count < last;
		last = count;
		lsk_stream_close(stream);
	}
	assert_true(steps > 2);
	lsk_fake_free(fake);
}

static void a_flipped_bit_is_never_a_wrong_event(void **state)
{
	struct lsk_fake *fake = lsk_fake_new(NULL, 1);
	uint64_t seed = 2;
	size_t events = ring_invent(fake, 0, &seed, 300), size;
	const char *path = lsk_fake_finish(fake, true);
	char *bytes = lsk_file_read(path, 1 << 20, &size);
	int fd = open(path, O_WRONLY);

	for (size_t at = 0; at < size; at++) {
		char flipped = bytes[at] ^ 1 << lsk_random_below(&seed, 8);
		struct lsk_stream *stream;

		assert_int_equal(pwrite(fd, &flipped, 1, at), 1);
		stream = lsk_stream_open(path);
		if (stream && stream_check(stream) != events)
			assert_non_null(lsk_stream_damage(stream));
		lsk_stream_close(stream);
		assert_int_equal(pwrite(fd, &bytes[at], 1, at), 1);
	}
	close(fd);
	free(bytes);
	lsk_fake_free(fake);
}

static void what_a_later_version_adds_is_skipped(void **state)
{
	struct lsk_fake *fake = lsk_fake_new(NULL, 1);
	struct lsk_record_lost longer = { { .type = LSK_RECORD_IRQ_ENTRY, .arg = 7 }, 7, 99 };
	struct lsk_stream *stream;

	lsk_fake_chunk(fake, 999, 0, "new", 3);
	lsk_fake_timed(fake, 0, 5, 100, 0);
	lsk_fake_lost(fake, 0, 6, 77, 1);
	lsk_fake_record(fake, 0, &longer, sizeof(longer));
	stream = lsk_stream_open(lsk_fake_finish(fake, true));
	assert_int_equal(stream_check(stream), 1);
	assert_null(lsk_stream_damage(stream));
	lsk_stream_close(stream);
	lsk_fake_free(fake);
}

static void a_record_too_short_for_its_type_is_left_out(void **state)
{
	static const uint8_t types[] = { LSK_RECORD_SWITCH, LSK_RECORD_SAMPLE, LSK_RECORD_PEBS,
					 LSK_RECORD_LOST,   LSK_SIDEBAND_MMAP, LSK_SIDEBAND_COMM };

	for (size_t i = 0; i < sizeof(types); i++) {
		struct lsk_fake *fake = lsk_fake_new(NULL, 1);
		struct lsk_stream *stream;

		lsk_fake_timed(fake, 0, 5, types[i], 0);
		lsk_fake_timed(fake, 0, 6, LSK_RECORD_IRQ_ENTRY, 6);
		stream = lsk_stream_open(lsk_fake_finish(fake, true));
		assert_int_equal(stream_check(stream), 1);
		assert_non_null(lsk_stream_damage(stream));
		lsk_stream_close(stream);
		lsk_fake_free(fake);
	}
}

static void kernel_events_know_who_runs_until_a_loss(void **state)
{
	struct lsk_record_switch change = { { .type = LSK_RECORD_SWITCH, .arg = 3 }, 2, 10, 11 };
	static const uint32_t tids[] = { LSK_ID_HIDDEN, 3, 11, LSK_ID_HIDDEN };
	struct lsk_fake *fake = lsk_fake_new(NULL, 1);
	struct lsk_stream *stream;

	lsk_fake_timed(fake, 0, 1, LSK_RECORD_IRQ_ENTRY, 0);
	lsk_fake_record(fake, 0, &change, sizeof(change));
	lsk_fake_timed(fake, 0, 3, LSK_RECORD_IRQ_ENTRY, 0);
	lsk_fake_lost(fake, 0, 4, LSK_LOSS_EVENTS, 1);
	lsk_fake_timed(fake, 0, 5, LSK_RECORD_IRQ_ENTRY, 0);
	stream = lsk_stream_open(lsk_fake_finish(fake, true));
	lsk_stream_select(stream, LSK_EVENT_BIT(LSK_EVENT_KERNEL));
	for (size_t i = 0; i < LSK_ARRAY_SIZE(tids); i++)
		assert_int_equal(lsk_stream_next(stream)->tid, tids[i]);
	lsk_stream_close(stream);
	lsk_fake_free(fake);
}

static void a_blocking_thread_is_where_its_stack_starts(void **state)
{
	static const uint64_t stack[] = { 0xffffffff81000000 };
	struct lsk_fake *fake = lsk_fake_new(NULL, 1);
	const struct lsk_event *event;
	struct lsk_stream *stream;

	lsk_fake_sample(fake, &(struct lsk_fake_sample){ .slot = LSK_SLOT_BLOCK,
							 .kernel_stack = stack,
							 .nr_kernel_stack = 1 });
	stream = lsk_stream_open(lsk_fake_finish(fake, true));
	event = lsk_stream_next(stream);
	assert_int_equal(event->type, LSK_EVENT_BLOCK);
	assert_int_equal(event->sample.ip, stack[0]);
	lsk_stream_close(stream);
	lsk_fake_free(fake);
}

static void times_follow_the_clock_pairs(void **state)
{
	static const struct lsk_clock_pair pairs[] = { { 1000, 50000 }, { 3000, 51000 }, { 2, 2 } };
	struct lsk_fake *fake = lsk_fake_new(NULL, 1);
	struct lsk_stream *stream;

	lsk_fake_describe(fake, "{'host': {'tsc_khz': 4000000}}");
	lsk_fake_chunk(fake, LSK_CHUNK_CLOCK, 0, pairs, sizeof(pairs));
	stream = lsk_stream_open(lsk_fake_finish(fake, true));
	assert_int_equal(lsk_stream_time_to_ns(stream, 600), 49900);
	assert_int_equal(lsk_stream_time_to_ns(stream, 2000), 50500);
	assert_int_equal(lsk_stream_time_to_ns(stream, 3400), 51100);
	assert_int_equal(lsk_stream_time_from_ns(stream, 50500), 2000);
	assert_int_equal(lsk_stream_time_from_ns(stream, 0), 0);
	lsk_stream_close(stream);
	lsk_fake_free(fake);
}

static void perfs_kcore_is_the_kernels_code(void **state)
{
	static const struct {
		char magic[8];
		uint64_t size;
		struct perf_event_header header;
		struct perf_event_attr attr;
	} data = { LSK_PERF_MAGIC,
		   LSK_PERF_PIPE_HEADER,
		   { LSK_PERF_RECORD_ATTR, 0, sizeof(data.header) + sizeof(data.attr) },
		   { .size = sizeof(data.attr) } };
	static const struct kcore {
		Elf64_Ehdr header;
		Elf64_Phdr segments[2];
		uint64_t code;
	} kcore = {
		{ .e_ident = ELFMAG "\2", .e_phoff = sizeof(Elf64_Ehdr), .e_phnum = 2 },
		{ { .p_type = PT_NOTE, .p_filesz = 4 },
		  { .p_type = PT_LOAD,
		    .p_offset = offsetof(struct kcore, code),
		    .p_vaddr = 0xffffffff81000000,
		    .p_filesz = sizeof(kcore.code) } },
		0xc390,
	};
	char *directory = g_dir_make_tmp(NULL, NULL);
	char *paths[] = { lsk_format("%s/data", directory),
			  lsk_format("%s/kcore_dir/kcore", directory),
			  lsk_format("%s/kcore_dir", directory), directory };
	const struct lsk_chunk *chunk;
	struct lsk_stream *stream;
	uint64_t content[2];

	assert_int_equal(lsk_copy_bytes(&data, sizeof(data), paths[0]), 0);
	assert_int_equal(lsk_copy_bytes(&kcore, sizeof(kcore), paths[1]), 0);
	stream = lsk_stream_open(directory);
	chunk = lsk_stream_chunk_next(stream, LSK_CHUNK_CODE, NULL);
	assert_int_equal(chunk->size, sizeof(content));
	assert_int_equal(lsk_stream_chunk_read(stream, chunk, content), 0);
	assert_int_equal(content[0], kcore.segments[1].p_vaddr);
	assert_int_equal(content[1], kcore.code);
	assert_null(lsk_stream_chunk_next(stream, LSK_CHUNK_CODE, chunk));
	lsk_stream_close(stream);
	for (size_t i = 0; i < LSK_ARRAY_SIZE(paths); i++) {
		remove(paths[i]);
		free(paths[i]);
	}
}

#define muted_test(test) cmocka_unit_test_setup_teardown(test, stderr_mute, stderr_restore)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_event_comes_once_in_time_order),
		muted_test(a_file_cut_anywhere_gives_what_precedes_the_cut),
		muted_test(a_flipped_bit_is_never_a_wrong_event),
		cmocka_unit_test(what_a_later_version_adds_is_skipped),
		muted_test(a_record_too_short_for_its_type_is_left_out),
		cmocka_unit_test(kernel_events_know_who_runs_until_a_loss),
		cmocka_unit_test(a_blocking_thread_is_where_its_stack_starts),
		cmocka_unit_test(times_follow_the_clock_pairs),
		cmocka_unit_test(perfs_kcore_is_the_kernels_code),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
