// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "base/containers/vec.h"
#include "query/timeline.h"
#include "support/c/random.h"
#include "support/c/unit.h"

static LSK_VEC(struct lsk_span) spans;
static struct lsk_timeline *timeline;

static void span_keep(void *context, const struct lsk_span *span)
{
	lsk_vec_push(&spans, *span);
}

/* @first and @second are the two 32-bit fields after the time, in the records that have them. */
static void feed(int cpu, uint64_t time, uint8_t type, uint8_t flags, uint32_t arg, uint32_t first,
		 uint32_t second)
{
	const uint64_t words[4] = { 0, time, first | (uint64_t)second << 32 };
	struct lsk_event event = { .type = LSK_EVENT_KERNEL, .time = time, .cpu = cpu };

	event.kernel = (struct lsk_kernel_event){ type, flags, arg, (const void *)words };
	lsk_timeline_feed(timeline, &event);
}

static void plain(int cpu, uint64_t time, uint8_t type, uint32_t arg)
{
	feed(cpu, time, type, 0, arg, 0, 0);
}

static void swap(int cpu, uint64_t time, uint32_t from, uint8_t reason, uint32_t to)
{
	feed(cpu, time, LSK_RECORD_SWITCH, reason, from, 1, to);
}

/* Thread 1 runs on CPU 0 and thread 2 on CPU 1, in one process. */
static int setup(void **state)
{
	spans.count = 0;
	timeline = lsk_timeline_new(&(struct lsk_description){ .tsc_khz = 1000 }, span_keep, NULL);
	feed(0, 1, LSK_RECORD_RUNNING, 0, 0, 1, 1);
	feed(1, 1, LSK_RECORD_RUNNING, 0, 0, 1, 2);
	return 0;
}

static int teardown(void **state)
{
	lsk_timeline_free(timeline);
	return 0;
}

/* Thread 1's spans until @end, as "KIND END" with "<OTHER" if there is one, and flags. */
static void expect(uint64_t end, const char *expected)
{
	static const char *const names[] = { "run",  "idle", "call",  "fault", "irq", "vector",
					     "soft", "nmi",  "ready", "block", "lost" };
	char text[512] = "", *at = text;

	lsk_timeline_finish(timeline, end);
	lsk_vec_for_each(span, &spans) {
		if (span->tid != 1)
			continue;
		at += sprintf(at, "%s%s %d-%d", at > text ? ", " : "", names[span->kind],
			      (int)span->start, (int)span->end);
		if (span->other != LSK_ID_HIDDEN)
			at += sprintf(at, "<%u", span->other);
		at += sprintf(at, "%s%s%s", span->flags & LSK_SPAN_OWN ? " own" : "",
			      span->flags & LSK_SPAN_SHOOTDOWN ? " tlb" : "",
			      span->flags & LSK_SPAN_MAJOR ? " major" : "");
	}
	assert_string_equal(text, expected);
}

static void nested_events_count_once(void **state)
{
	plain(0, 10, LSK_RECORD_FAULT_ENTRY, 0);
	plain(0, 20, LSK_RECORD_SOFTIRQ_ENTRY, 3);
	plain(0, 30, LSK_RECORD_IRQ_ENTRY, 24);
	feed(0, 40, LSK_RECORD_NMI, LSK_NMI_OWN, 5, 0, 0);
	plain(0, 50, LSK_RECORD_IRQ_EXIT, 24);
	plain(0, 60, LSK_RECORD_SOFTIRQ_EXIT, 3);
	plain(0, 70, LSK_RECORD_FAULT_EXIT, 0);
	expect(80, "run 1-10, fault 10-20, soft 20-30, irq 30-35, nmi 35-40 own, irq 40-50, "
		   "soft 50-60, fault 60-70, run 70-80");
}

static void a_fault_without_an_end_takes_no_time(void **state)
{
	plain(0, 10, LSK_RECORD_FAULT_ENTRY, 0);
	plain(0, 50, LSK_RECORD_FAULT_ENTRY, 0);
	plain(0, 60, LSK_RECORD_FAULT_EXIT, 0);
	expect(80, "run 1-10, run 10-50, fault 50-60, run 60-80");
}

static void a_fault_follows_its_thread(void **state)
{
	plain(0, 10, LSK_RECORD_FAULT_ENTRY, 0);
	swap(0, 20, 1, LSK_SWITCH_IO, 0);
	feed(1, 30, LSK_RECORD_WAKEUP, 0, 1, 2, 0);
	feed(1, 32, LSK_RECORD_MIGRATE, 0, 1, 0, 1);
	swap(1, 40, 2, LSK_SWITCH_SLEEP, 1);
	plain(1, 50, LSK_RECORD_FAULT_EXIT, 1);
	expect(60, "run 1-10, fault 10-20 major, block 20-30<2 major, ready 30-32<0 major, "
		   "ready 32-40<2 major, fault 40-50 major, run 50-60");
}

static void each_preemptor_has_its_own_time(void **state)
{
	swap(0, 10, 1, LSK_SWITCH_PREEMPTED, 7);
	swap(0, 12, 7, LSK_SWITCH_EXIT, 8);
	swap(0, 50, 8, LSK_SWITCH_SLEEP, 1);
	expect(60, "run 1-10, ready 10-12<7, ready 12-50<8, run 50-60");
}

static void interrupts_name_their_sender_and_purpose(void **state)
{
	plain(1, 8, LSK_RECORD_TLB_FLUSH, LSK_TLB_SHOOTDOWN_SENT);
	plain(0, 10, LSK_RECORD_VECTOR_ENTRY, LSK_VECTOR_CALL_FUNCTION);
	plain(0, 15, LSK_RECORD_TLB_FLUSH, LSK_TLB_SHOOTDOWN_RECEIVED);
	plain(0, 20, LSK_RECORD_VECTOR_EXIT, LSK_VECTOR_CALL_FUNCTION);
	plain(1, 20, LSK_RECORD_IPI_SEND, 0);
	plain(0, 20, LSK_RECORD_VECTOR_ENTRY, LSK_VECTOR_TIMER);
	plain(0, 25, LSK_RECORD_OWN_WORK, 0);
	plain(0, 30, LSK_RECORD_VECTOR_EXIT, LSK_VECTOR_TIMER);
	plain(0, 30, LSK_RECORD_VECTOR_ENTRY, LSK_VECTOR_RESCHEDULE);
	expect(40, "run 1-10, vector 10-20<2 tlb, vector 20-30 own, vector 30-40<2");
}

/* A tick is a microsecond here. */
static void a_long_timer_before_our_own_is_not_ours(void **state)
{
	plain(0, 10, LSK_RECORD_VECTOR_ENTRY, LSK_VECTOR_TIMER);
	plain(0, 900, LSK_RECORD_OWN_WORK, 0);
	plain(0, 905, LSK_RECORD_VECTOR_EXIT, LSK_VECTOR_TIMER);
	expect(910, "run 1-10, vector 10-900, vector 900-905 own, run 905-910");
}

static void a_long_nmi_after_our_timer_is_no_other_timer(void **state)
{
	plain(0, 10, LSK_RECORD_VECTOR_ENTRY, LSK_VECTOR_TIMER);
	plain(0, 12, LSK_RECORD_OWN_WORK, 0);
	plain(0, 100, LSK_RECORD_OWN_TIMER_END, 0);
	plain(0, 200, LSK_RECORD_NMI, 95);
	plain(0, 205, LSK_RECORD_VECTOR_EXIT, LSK_VECTOR_TIMER);
	expect(210, "run 1-10, vector 10-105 own, nmi 105-200, vector 200-205 own, run 205-210");
}

static void a_long_timer_after_our_own_is_not_ours(void **state)
{
	plain(0, 10, LSK_RECORD_VECTOR_ENTRY, LSK_VECTOR_TIMER);
	plain(0, 12, LSK_RECORD_OWN_WORK, 0);
	plain(0, 100, LSK_RECORD_OWN_TIMER_END, 0);
	plain(0, 900, LSK_RECORD_VECTOR_EXIT, LSK_VECTOR_TIMER);
	plain(0, 910, LSK_RECORD_VECTOR_ENTRY, LSK_VECTOR_TIMER);
	plain(0, 912, LSK_RECORD_OWN_WORK, 0);
	plain(0, 1000, LSK_RECORD_OWN_TIMER_END, 0);
	plain(0, 1005, LSK_RECORD_VECTOR_EXIT, LSK_VECTOR_TIMER);
	expect(1010, "run 1-10, vector 10-100 own, vector 100-900, run 900-910, "
		     "vector 910-1005 own, run 1005-1010");
}

static void lost_events_vouch_for_nothing(void **state)
{
	struct lsk_event loss = { .type = LSK_EVENT_LOST,
				  .time = 50,
				  .lost.cause = LSK_LOSS_EVENTS };

	plain(0, 10, LSK_RECORD_IRQ_ENTRY, 24);
	lsk_timeline_feed(timeline, &loss);
	swap(0, 70, 1, LSK_SWITCH_SLEEP, 0);
	swap(0, 80, 0, LSK_SWITCH_PREEMPTED, 1);
	expect(90, "run 1-10, lost 10-50, block 70-80, run 80-90");
}

static void any_events_leave_a_threads_spans_in_order(void **state)
{
	uint64_t seed = 1, time = 1, ends[6] = { 0 };

	for (int i = 0; i < 200000; i++)
		feed(lsk_random_below(&seed, 3), time += lsk_random_below(&seed, 4),
		     LSK_RECORD_IRQ_ENTRY + lsk_random_below(&seed, 22), lsk_random_below(&seed, 6),
		     lsk_random_below(&seed, 6), lsk_random_below(&seed, 4),
		     lsk_random_below(&seed, 6));
	lsk_timeline_finish(timeline, 0);

	assert_true(spans.count > 50000);
	lsk_vec_for_each(span, &spans) {
		assert_true(span->start < span->end && span->end <= time);
		if (!span->tid || span->tid == LSK_ID_HIDDEN)
			continue;
		assert_true(span->start >= ends[span->tid]);
		ends[span->tid] = span->end;
	}
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(nested_events_count_once),
		TEST(a_fault_without_an_end_takes_no_time),
		TEST(a_fault_follows_its_thread),
		TEST(each_preemptor_has_its_own_time),
		TEST(interrupts_name_their_sender_and_purpose),
		TEST(a_long_timer_before_our_own_is_not_ours),
		TEST(a_long_nmi_after_our_timer_is_no_other_timer),
		TEST(a_long_timer_after_our_own_is_not_ours),
		TEST(lost_events_vouch_for_nothing),
		TEST(any_events_leave_a_threads_spans_in_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
