// SPDX-License-Identifier: GPL-2.0
/* What a tool is given, and in which order. */
#include "query/redact.h"
#include "support/c/messages.h"

#define SAMPLES LSK_EVENT_BIT(LSK_EVENT_SAMPLE)

static void sample(uint64_t tsc, uint32_t tid)
{
	lsk_fake_sample(
		stamps.fake,
		&(struct lsk_fake_sample){
			.tsc = tsc, .pid = tid, .tid = tid, .slot = LSK_SLOT_TIMER, .ip = 0x1000 });
}

static void event_log(void *log, const struct lsk_event *event)
{
	const char *name = "stamp";

	if (event->type == LSK_EVENT_SAMPLE)
		name = lsk_symbols_thread_name(reader.symbols, event->tid);
	else if (event->stamp->kind == LSK_ENTRY_RING)
		return;
	g_string_append_printf(log, "%s@%d ", name, (int)event->time);
}

static void message_log(void *log, const struct lsk_stamped_message *message)
{
	g_string_append_printf(log, "message@%d", (int)message->begin);
	lsk_vec_for_each(step, &message->steps)
		g_string_append_printf(log, ",%s@%d", lsk_stamped_step_name(step), (int)step->end);
	g_string_append_c(log, ' ');
}

static void run_expect(struct lsk_tool tool, int err, const char *expected)
{
	g_autoptr(GString) log = g_string_new(NULL);

	tool.context = log;
	assert_int_equal(lsk_reader_run(&reader, &tool), err);
	assert_string_equal(log->str, expected);
}

static void stamps_and_events_come_in_one_order_on_every_run(void **state)
{
	lsk_fake_comm(stamps.fake, 0, 1, 1, "old", false);
	lsk_fake_comm(stamps.fake, 250, 1, 1, "new", false);
	sample(100, 1);
	sample(300, 1);
	sample(500, 1);
	stage(1, 400, 7, 2);
	begin(0, 200, 7);
	stage(0, 300, 7, 0);
	reader_open();

	for (int run = 0; run < 2; run++)
		run_expect((struct lsk_tool){ .events = SAMPLES | LSK_EVENTS_STAMPS, event_log }, 0,
			   "old@100 stamp@200 new@300 stamp@300 stamp@400 new@500 ");
	run_expect((struct lsk_tool){ .events = SAMPLES, event_log, .message = message_log }, 0,
		   "old@100 new@300 message@200,a@300,c@400 new@500 ");
	run_expect((struct lsk_tool){ .events = SAMPLES, event_log, .until = 300 }, 0,
		   "old@100 new@300 ");
}

static void event_abort(void *log, const struct lsk_event *event)
{
	event_log(log, event);
	lsk_reader_abort(&reader, LSK_ERR_SYSTEM);
}

static void malformed_stamps_or_an_abort_fail_only_their_own_run(void **state)
{
	lsk_fake_comm(stamps.fake, 0, 1, 1, "app", false);
	sample(100, 1);
	sample(200, 1);
	lsk_fake_chunk(stamps.fake, LSK_CHUNK_STAMPS, 0, "short", 5);
	reader_open();

	run_expect((struct lsk_tool){ .events = SAMPLES | LSK_EVENTS_STAMPS, event_log },
		   LSK_ERR_DATA, "app@100 app@200 ");
	run_expect((struct lsk_tool){ .events = SAMPLES, event_abort }, LSK_ERR_SYSTEM, "app@100 ");
	run_expect((struct lsk_tool){ .events = SAMPLES, event_log }, 0, "app@100 app@200 ");
}

/* Without its mapping the sample would be in "[unknown]", which the filter keeps. */
static void redaction_does_not_change_what_a_filter_rejects(void **state)
{
	struct lsk_redaction redaction = { 0 };

	lsk_fake_comm(stamps.fake, 0, 1, 1, "mapped", false);
	lsk_fake_comm(stamps.fake, 0, 2, 2, "unmapped", false);
	lsk_fake_mmap(stamps.fake, 0, 1, 0x1000, 0x1000, 0, "//anon");
	sample(100, 1);
	sample(200, 2);
	reader_open();
	reader.filter.text = lsk_strdup("--dsos [unknown]");
	lsk_vec_push(&reader.filter.names[LSK_FILTER_DSOS],
		     (struct lsk_name_search){ .text = lsk_strdup("[unknown]") });

	lsk_reader_redact(&reader, &redaction, LSK_RELEVANT_TO_SAMPLES);
	run_expect((struct lsk_tool){ .events = SAMPLES, event_log }, 0, "unmapped@200 ");
	assert_int_equal(reader.filter.samples[LSK_LEFT_OUT], 1);
	lsk_redaction_free(&redaction);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(stamps_and_events_come_in_one_order_on_every_run),
		TEST(malformed_stamps_or_an_abort_fail_only_their_own_run),
		TEST(redaction_does_not_change_what_a_filter_rejects),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
