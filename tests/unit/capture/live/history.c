// SPDX-License-Identifier: GPL-2.0
/* A history's last seconds must read as those of the whole run do, however long that was. */
#include "support/c/unit.h"

#include <malloc.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "capture/live/history.h"
#include "format/stamps/layout.h"
#include "query/messages/from_stamps.h"
#include "support/c/random.h"
#include "symbols/tasks.h"

#define KEEP_US	     4000000
#define STEP_US	     500000
#define PROCESSES    8
#define PAGE	     0x1000ULL
#define PAGES	     32
#define BASE	     0x400000
#define WORDS(bytes) (((bytes) + 7) / 8)

static const char description[] =
	"{\"host\": {\"tsc_khz\": 1000000}, \"cpus\": [{\"cpu\": 0}], \"events\": [],"
	" \"capture\": {\"kernel_events\": 3}}";

struct run {
	struct lsk_history *history;
	int64_t now_us;
	uint64_t seed;
	uint32_t next_pid;
	/* The truth: which file, and which page of it, each live process has at each page. */
	struct process {
		uint32_t pid;
		uint32_t files[PAGES];
		uint32_t offsets[PAGES];
	} processes[PROCESSES];
};

static uint64_t run_tsc(const struct run *run)
{
	return (uint64_t)run->now_us * 1000;
}

static void chunk_add(struct run *run, enum lsk_chunk_kind kind, const void *bytes, size_t size)
{
	assert_int_equal(lsk_history_add(run->history, run->now_us, kind, 0, bytes, size), 0);
}

static void run_begin(struct run *run, uint64_t seed)
{
	*run = (struct run){ lsk_history_new(KEEP_US), STEP_US, seed, .next_pid = 100 };
	chunk_add(run, LSK_CHUNK_META, description, strlen(description));
}

/* Ends a step as the recorder does, with one more lost sample than before. */
static void step_end(struct run *run)
{
	const struct lsk_record_timed mark = { { LSK_RECORD_MARK, .words = 2 }, run_tsc(run) };
	const struct lsk_clock_pair pair = { run_tsc(run), run_tsc(run) };
	g_autofree char *totals =
		lsk_format("{\"lost\": {\"samples\": %ld}, \"start_tsc\": 1, \"stop_tsc\": %lu}",
			   run->now_us / STEP_US, run_tsc(run));

	chunk_add(run, LSK_CHUNK_RING, &mark, sizeof(mark));
	chunk_add(run, LSK_CHUNK_CLOCK, &pair, sizeof(pair));
	chunk_add(run, LSK_CHUNK_END, totals, strlen(totals));
	run->now_us += STEP_US;
}

static void window_open(struct lsk_reader *reader, const struct run *run)
{
	int fd = memfd_create("window", 0);
	struct lsk_writer *writer = lsk_writer_open_fd(dup(fd), "window");
	g_autofree char *path = lsk_format("/proc/self/fd/%d", fd);

	assert_int_equal(lsk_history_write(run->history, true, writer), 0);
	assert_int_equal(lsk_writer_close(writer), 0);
	assert_int_equal(lsk_reader_open(reader, path, NULL), 0);
	close(fd);
}

static void task_add(struct run *run, uint8_t type, uint32_t pid, uint32_t parent)
{
	struct lsk_sideband_fork record = {
		{ .type = type }, run_tsc(run), pid, pid, parent, parent
	};
	size_t size = type == LSK_SIDEBAND_FORK ? sizeof(record) : sizeof(struct lsk_record_task);

	record.head.words = WORDS(size);
	chunk_add(run, LSK_CHUNK_SIDEBAND, &record, size);
}

static void mapping_add(struct run *run, struct process *process)
{
	uint64_t words[WORDS(sizeof(struct lsk_sideband_mmap) + 16)] = { 0 };
	struct lsk_sideband_mmap *record = (void *)words;
	uint64_t first = lsk_random_below(&run->seed, PAGES);
	uint64_t pages = 1 + lsk_random_below(&run->seed, PAGES - first);
	uint32_t file = 1 + lsk_random_below(&run->seed, 50);

	*record = (struct lsk_sideband_mmap){ { LSK_SIDEBAND_MMAP, .words = LSK_ARRAY_SIZE(words) },
					      run_tsc(run),
					      process->pid,
					      process->pid,
					      BASE + first * PAGE,
					      .size = pages * PAGE };
	snprintf(record->path, 16, "/none/%u", file);
	chunk_add(run, LSK_CHUNK_SIDEBAND, words, sizeof(words));
	for (uint64_t page = 0; page < pages; page++) {
		process->files[first + page] = file;
		process->offsets[first + page] = page;
	}
}

/* One process maps a file, or another's child takes its place. */
static void tasks_change(struct run *run)
{
	size_t index = lsk_random_below(&run->seed, PROCESSES);
	struct process *process = &run->processes[index];
	const struct process *parent = &run->processes[(index + 1) % PROCESSES];

	if (process->pid && lsk_random_below(&run->seed, 4)) {
		mapping_add(run, process);
		return;
	}
	if (process->pid)
		task_add(run, LSK_SIDEBAND_EXIT, process->pid, 0);
	task_add(run, LSK_SIDEBAND_FORK, run->next_pid, parent->pid ?: 1);
	*process = *parent;
	process->pid = run->next_pid++;
}

static void mappings_check(const struct run *run)
{
	struct lsk_reader reader;

	window_open(&reader, run);
	assert_int_equal(lsk_reader_visit(&reader, 0, NULL, NULL), 0);
	for (size_t i = 0; i < (size_t)PROCESSES * PAGES; i++) {
		const struct process *process = &run->processes[i / PAGES];
		const struct lsk_frame *frame =
			lsk_symbols_frame(reader.symbols, process->pid, BASE + i % PAGES * PAGE);
		g_autofree char *path = lsk_format("/none/%u", process->files[i % PAGES]);

		assert_string_equal(frame->symbol->object->path,
				    process->files[i % PAGES] ? path : "[unknown]");
		if (process->files[i % PAGES])
			assert_int_equal(frame->address, process->offsets[i % PAGES] * PAGE);
	}
	assert_null(lsk_stream_damage(reader.stream));
	lsk_reader_close(&reader);
}

static void old_mappings_are_kept(void **state)
{
	for (uint64_t seed = 1; seed <= 20; seed++) {
		struct run run;

		run_begin(&run, seed);
		for (int step = 0; step < 60; step++) {
			for (uint64_t i = lsk_random_below(&run.seed, 4); i; i--)
				tasks_change(&run);
			step_end(&run);
		}
		mappings_check(&run);
		lsk_history_free(run.history);
	}
}

static void message_add(struct run *run, uint32_t ring, uint32_t pid, bool describes)
{
	json_auto_t *json = json_pack("{s:i, s:i, s:s, s:[s], s:[]}", "pid", pid, "tid", pid,
				      "thread", "t", "stages", "work", "tags");
	struct lsk_stamp_entry entry = { LSK_ENTRY_BEGIN, .tsc = run_tsc(run), .id = run->now_us };
	struct lsk_stamp_encoder encoder = { 0 };

	if (describes)
		lsk_stamp_encoder_add_ring(&encoder, ring, json);
	lsk_stamp_encoder_add(&encoder, ring, &entry);
	entry.kind = LSK_ENTRY_END;
	entry.tsc += 700;
	lsk_stamp_encoder_add(&encoder, ring, &entry);
	lsk_stamp_encoder_add_mark(&encoder, entry.tsc);
	chunk_add(run, LSK_CHUNK_STAMPS, encoder.bytes.items, encoder.bytes.count);
	lsk_stamp_encoder_free(&encoder);
}

static void span_take(void *context, const struct lsk_span *span)
{
	uint64_t *ticks = context;

	if (span->kind == LSK_SPAN_RUNNING && span->tid == 7)
		*ticks += span->end - span->start;
}

static void a_thread_that_never_leaves_its_cpu_is_still_known(void **state)
{
	const struct lsk_record_task running = { { LSK_RECORD_RUNNING, .words = 3 }, 1, 7, 7 };
	struct lsk_messages messages = { 0 };
	struct lsk_reader reader;
	uint64_t ticks = 0;
	struct run run;

	run_begin(&run, 1);
	chunk_add(&run, LSK_CHUNK_RING, &running, sizeof(running));
	message_add(&run, 0, 5, true);
	for (int step = 0; step < 100; step++) {
		message_add(&run, 1, 7, !step);
		step_end(&run);
	}

	window_open(&reader, &run);
	assert_int_equal(reader.description->lost[LSK_LOSS_SAMPLES], KEEP_US / STEP_US);
	assert_int_equal(lsk_reader_run(&reader, &(struct lsk_tool){ &ticks, .span = span_take }),
			 0);
	assert_int_equal(ticks, KEEP_US * 1000ULL);
	assert_int_equal(lsk_messages_read_stamps(&messages, &reader, NULL), 0);
	assert_int_equal(messages.list.count, (KEEP_US - LSK_HISTORY_DELAY_US) / STEP_US);
	assert_int_equal(messages.threads.count, 1);
	assert_int_equal(messages.threads.items[0].tid, 7);
	assert_int_equal(messages.list.items[0].ticks, 700);
	lsk_messages_free(&messages);
	lsk_reader_close(&reader);
	lsk_history_free(run.history);
}

/* A day of processes that come, stamp, compile code and go. */
static void memory_does_not_grow(void **state)
{
	static const char map[] = "400000 10 compiled\n";
	const int steps = 24 * 3600 * (1000000 / STEP_US);
	size_t early = 0;
	struct run run;

	run_begin(&run, 1);
	for (int step = 0, ring = 0; step < steps; step++) {
		uint32_t pid = run.next_pid;

		tasks_change(&run);
		if (pid != run.next_pid) {
			message_add(&run, ring++, pid, true);
			lsk_history_add(run.history, run.now_us, LSK_CHUNK_JIT, pid, map,
					strlen(map));
		}
		step_end(&run);
		if (step == 1000)
			early = mallinfo2().uordblks;
	}
	assert_true(mallinfo2().uordblks <= early + (100 << 10));
	mappings_check(&run);
	lsk_history_free(run.history);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(old_mappings_are_kept),
		cmocka_unit_test(a_thread_that_never_leaves_its_cpu_is_still_known),
		cmocka_unit_test(memory_does_not_grow),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
