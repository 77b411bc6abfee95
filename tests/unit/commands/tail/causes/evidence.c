// SPDX-License-Identifier: GPL-2.0
/* What tail finds in the kernel's events and counters, and says when they are damaged. */
#include <string.h>
#include <sys/syscall.h>

#include "commands/tail/tail.h"
#include "support/c/messages.h"

static bool tail_warns(const char *words)
{
	lsk_notes warnings = { 0 };
	struct lsk_tail tail;
	bool found = false;

	lsk_tail_analyse(&tail, &messages, &reader,
			 &(struct lsk_tail_options){ .by_time = true, .over_ns = 50 });
	lsk_vec_for_each(cause, &tail.causes)
		assert_int_equal((*cause)->kind, LSK_CAUSE_QUEUED);
	lsk_tail_warnings(&tail, &warnings);
	lsk_vec_for_each(warning, &warnings)
		found |= strstr(*warning, words) != NULL;
	lsk_notes_free(&warnings);
	lsk_tail_free(&tail);
	return found;
}

static void a_tsc_that_lags_is_warned_of(void **state)
{
	begin(0, 1000, 1);
	stage(1, 990, 1, 1);
	stage(1, 1100, 1, 2);
	messages_read();
	assert_true(tail_warns("TSCs are not in step"));
}

static void the_kernels_doubt_of_the_tsc_is_passed_on(void **state)
{
	lsk_fake_describe(stamps.fake, "{'host': {'tsc_unstable': true}}");
	begin(0, 1000, 1);
	stage(0, 1100, 1, 2);
	messages_read();
	assert_true(tail_warns("TSCs not in step"));
	assert_false(tail_warns("lost"));
}

static void events_lost_inside_a_message_are_warned_of_and_blame_nothing(void **state)
{
	lsk_fake_running(stamps.fake, 0, 1, 1);
	lsk_fake_timed(stamps.fake, 0, 1010, LSK_RECORD_IRQ_ENTRY, 24);
	lsk_fake_lost(stamps.fake, 0, 1090, LSK_LOSS_EVENTS, 9);
	begin(0, 1000, 1);
	stage(0, 1100, 1, 2);
	messages_read();
	assert_true(tail_warns("kernel events were lost inside 1 slow"));
}

static void a_thread_that_stamps_was_not_blocked(void **state)
{
	lsk_fake_running(stamps.fake, 0, 1, 1);
	lsk_fake_switch(stamps.fake, 0, 900, 1, LSK_SWITCH_SLEEP, 0);
	lsk_fake_switch(stamps.fake, 0, 2000, 0, LSK_SWITCH_PREEMPTED, 1);
	begin(0, 1000, 1);
	stage(0, 1100, 1, 2);
	messages_read();
	assert_true(tail_warns("outside the recorded CPUs"));
}

static void tail_analyse(struct lsk_tail *tail)
{
	messages_read();
	lsk_tail_analyse(tail, &messages, &reader,
			 &(struct lsk_tail_options){ .by_time = true, .over_ns = 500 });
}

static void causes_expect(const char *first, const char *second)
{
	struct lsk_tail tail;

	lsk_fake_timed(stamps.fake, 0, 100000, LSK_RECORD_IRQ_ENTRY, 1);
	tail_analyse(&tail);
	assert_int_equal(tail.causes.count, 2);
	assert_string_equal(tail.causes.items[0]->name, first);
	assert_string_equal(tail.causes.items[1]->name, second);
	lsk_tail_free(&tail);
}

/* The numbers cancel the difference between the hashes of the two kinds of span. */
static void causes_whose_hashes_collide_stay_apart(void **state)
{
	uint64_t difference = lsk_hash_u64(LSK_SPAN_IRQ) ^ lsk_hash_u64(LSK_SPAN_RUNNABLE);
	uint32_t irq = (difference >> 32) ^ LSK_SPAN_NO_ARG, tid = difference ^ LSK_ID_HIDDEN;
	char *name = lsk_format("interrupt %u", irq);

	lsk_fake_comm(stamps.fake, 0, tid, tid, "hog", false);
	lsk_fake_running(stamps.fake, 0, 1, 1);
	lsk_fake_timed(stamps.fake, 0, 1100, LSK_RECORD_IRQ_ENTRY, irq);
	lsk_fake_timed(stamps.fake, 0, 3100, LSK_RECORD_IRQ_EXIT, irq);
	preempt(4000, 1000, tid);
	begin(0, 1000, 1);
	stage(0, 6000, 1, 2);
	causes_expect(name, "preempted by hog");
	free(name);
}

static void a_task_is_named_as_it_was_then(void **state)
{
	lsk_fake_comm(stamps.fake, 0, 9, 9, "sh", false);
	lsk_fake_comm(stamps.fake, 3000, 9, 9, "backup", true);
	lsk_fake_running(stamps.fake, 0, 1, 1);
	preempt(1100, 1000, 9);
	preempt(4000, 2000, 9);
	begin(0, 1000, 1);
	stage(0, 7000, 1, 2);
	causes_expect("preempted by backup", "preempted by sh");
}

/* The capture's timer finds thread 1 in the kernel, and a softirq runs before that goes on. */
static void timer_sample(uint64_t tsc)
{
	const uint64_t caller = 0x401000;

	lsk_fake_timed(stamps.fake, 0, tsc, LSK_RECORD_VECTOR_ENTRY, LSK_VECTOR_TIMER);
	lsk_fake_timed(stamps.fake, 0, tsc + 2, LSK_RECORD_OWN_WORK, 0);
	lsk_fake_sample(stamps.fake,
			&(struct lsk_fake_sample){ 0, tsc + 4, 1, 1, .ip = 0xffffffff81000000,
						   .user_stack = &caller, .nr_user_stack = 1 });
	lsk_fake_timed(stamps.fake, 0, tsc + 10, LSK_RECORD_VECTOR_EXIT, LSK_VECTOR_TIMER);
	lsk_fake_timed(stamps.fake, 0, tsc + 10, LSK_RECORD_SOFTIRQ_ENTRY, 1);
	lsk_fake_timed(stamps.fake, 0, tsc + 100, LSK_RECORD_SOFTIRQ_EXIT, 1);
}

static void a_timer_sample_is_of_what_its_interrupt_cut(void **state)
{
	struct lsk_tail tail;

	lsk_fake_running(stamps.fake, 0, 1, 1);
	lsk_fake_timed(stamps.fake, 0, 1100, LSK_RECORD_SYSCALL_ENTRY, SYS_fsync);
	for (uint64_t tsc = 2000; tsc < 13000; tsc += 1000)
		timer_sample(tsc);
	lsk_fake_timed(stamps.fake, 0, 13000, LSK_RECORD_SYSCALL_EXIT, SYS_fsync);
	lsk_fake_timed(stamps.fake, 0, 100000, LSK_RECORD_IRQ_ENTRY, 1);
	begin(0, 1000, 1);
	stage(0, 14000, 1, 2);

	tail_analyse(&tail);
	assert_string_equal(tail.causes.items[0]->name, "system call fsync");
	assert_non_null(tail.causes.items[0]->where.stack);
	lsk_tail_free(&tail);
}

static void counted_stamp(enum lsk_stamp_entry_kind kind, unsigned int index, uint64_t tsc,
			  uint64_t count)
{
	const uint64_t values[] = { 0, count };

	lsk_stamp_encoder_add(
		&stamps.encoder, 0,
		&(struct lsk_stamp_entry){
			.kind = LSK_ENTRY_COUNTERS, .nr_values = 2, .tsc = tsc, .values = values });
	lsk_fake_stamp(&stamps, 0, kind, index, tsc, 1, 0);
}

static void counted_ring_open(void)
{
	lsk_stamp_encoder_free(&stamps.encoder);
	stamps = (struct lsk_fake_stamps){ .fake = stamps.fake };
	lsk_fake_ring(
		&stamps,
		"{'pid': 1, 'tid': 1, 'stages': ['a', 'b'], 'counters': ['instructions'], 'counter_width': 48}");
	lsk_fake_stamp(&stamps, 0, LSK_ENTRY_CPU, 0, 1, 0, 0);
	lsk_fake_running(stamps.fake, 0, 1, 1);
}

/*
 * Of 20 messages, the last two are slow. One is so in b, and runs little in a. The other runs in a
 * for @running ticks, an instruction each, and loses its CPU there. So does one typical
 * message, in a long pass, which must not cost the typical mean. Returns the row of a.
 */
static json_t *slow_counters_find(uint64_t running)
{
	struct lsk_table *table;
	struct lsk_tail tail;
	uint64_t count = 0;
	json_t *rows, *row;

	counted_ring_open();
	for (uint64_t i = 1, now = 10000; i <= 20; i++, now += 10000) {
		uint64_t a = i == 20 ? running : i == 19 ? 90 : 100, waiting = i == 20 ? 1000 : 0;

		if (i == 5) {
			a = 300;
			waiting = 20;
		}
		if (waiting)
			preempt(now + 10, waiting, 9);
		counted_stamp(LSK_ENTRY_BEGIN, 0, now, count);
		counted_stamp(LSK_ENTRY_STAGE, 0, now + a + waiting, count += a);
		counted_stamp(LSK_ENTRY_END, 1, now + a + waiting + (i == 19 ? 1000 : 100),
			      count += 100);
	}
	lsk_fake_timed(stamps.fake, 0, 300000, LSK_RECORD_IRQ_ENTRY, 1);

	tail_analyse(&tail);
	table = lsk_tail_table_new(&tail, LSK_TAIL_COUNTERS, LSK_OUTPUT_JSON);
	rows = lsk_table_to_json(table);
	row = json_incref(json_array_get(rows, 0));
	assert_int_equal(json_number_value(json_object_get(row, "typical")), 100);
	json_decref(rows);
	lsk_table_free(table);
	lsk_tail_free(&tail);
	return row;
}

static void counters_that_lack_the_long_passes_are_not_shown(void **state)
{
	json_t *row = slow_counters_find(5000);

	assert_true(json_is_null(json_object_get(row, "slow")));
	assert_int_equal(json_integer_value(json_object_get(row, "slow_left_out")), 1);
	json_decref(row);
}

static void counters_that_lack_an_ordinary_pass_are_shown(void **state)
{
	json_t *row = slow_counters_find(100);

	assert_int_equal(json_number_value(json_object_get(row, "slow")), 90);
	json_decref(row);
}

/* Each pass takes 100 instructions, of which the counter sees 40 if it is throttled. */
static void a_pass_that_was_throttled_is_not_counted(void **state)
{
	static const struct {
		int64_t from; /* Since the pass began. */
		int64_t until;
		int cpu;
		bool cuts;
	} throttles[] = {
		{ -50, -10, 0, false }, { -50, 60, 0, true },	{ 20, 80, 0, true },
		{ 40, 500, 0, true },	{ 110, 150, 0, false }, { 20, 80, 1, false },
		{ -50, 500, 0, true },	{ 40, 0, 0, true }, /* It lasts to the capture's end. */
	};
	const struct lsk_stage_counts *typical;
	struct lsk_tail tail;
	uint64_t count = 0, now = 10000;

	counted_ring_open();
	for (size_t i = 0; i < LSK_ARRAY_SIZE(throttles); i++, now += 10000) {
		lsk_fake_timed(stamps.fake, throttles[i].cpu, now + throttles[i].from,
			       LSK_RECORD_THROTTLE, 1);
		if (throttles[i].until)
			lsk_fake_timed(stamps.fake, throttles[i].cpu, now + throttles[i].until,
				       LSK_RECORD_THROTTLE, 0);
		counted_stamp(LSK_ENTRY_BEGIN, 0, now, count);
		counted_stamp(LSK_ENTRY_END, 0, now + 100, count += throttles[i].cuts ? 40 : 100);
	}
	counted_stamp(LSK_ENTRY_BEGIN, 0, now, count);
	counted_stamp(LSK_ENTRY_END, 0, now + 1000, count + 1);
	lsk_fake_timed(stamps.fake, 0, 300000, LSK_RECORD_IRQ_ENTRY, 1);

	tail_analyse(&tail);
	typical = &tail.stages.items[0].counts[0];
	assert_int_equal(typical->passes, 3);
	assert_int_equal(typical->left_out, 5);
	assert_int_equal(typical->means[0], 100);
	assert_int_equal(tail.stages.items[0].counts[1].passes, 0);
	lsk_tail_free(&tail);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_tsc_that_lags_is_warned_of),
		TEST(the_kernels_doubt_of_the_tsc_is_passed_on),
		TEST(events_lost_inside_a_message_are_warned_of_and_blame_nothing),
		TEST(a_thread_that_stamps_was_not_blocked),
		TEST(causes_whose_hashes_collide_stay_apart),
		TEST(a_task_is_named_as_it_was_then),
		TEST(a_timer_sample_is_of_what_its_interrupt_cut),
		TEST(counters_that_lack_the_long_passes_are_not_shown),
		TEST(counters_that_lack_an_ordinary_pass_are_shown),
		TEST(a_pass_that_was_throttled_is_not_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
