/* SPDX-License-Identifier: GPL-2.0 */
/* A fixture for unit tests: a capture with three stamping threads, and its messages. */
#ifndef LSK_SUPPORT_MESSAGES_H
#define LSK_SUPPORT_MESSAGES_H

#include "query/messages/from_stamps.h"
#include "support/c/stamps.h"
#include "support/c/unit.h"

static struct lsk_fake_stamps stamps;
static struct lsk_reader reader;
static struct lsk_messages messages;

/* Ring n belongs to thread n + 1, a process of its own, and each can stamp any stage. */
static inline int setup(void **state)
{
	stamps = (struct lsk_fake_stamps){ .fake = lsk_fake_new(NULL, 2) };
	for (int tid = 1; tid <= 3; tid++) {
		char *json =
			lsk_format("{'pid': %d, 'tid': %d, 'stages': ['a', 'b', 'c']}", tid, tid);

		lsk_fake_ring(&stamps, json);
		free(json);
	}
	return 0;
}

static inline int teardown(void **state)
{
	lsk_messages_free(&messages);
	lsk_reader_close(&reader);
	lsk_fake_free(stamps.fake);
	return 0;
}

static inline void begin(uint32_t ring, uint64_t tsc, uint64_t id)
{
	lsk_fake_stamp(&stamps, ring, LSK_ENTRY_BEGIN, 0, tsc, id, 0);
}

static inline void stage(uint32_t ring, uint64_t tsc, uint64_t id, unsigned int index)
{
	lsk_fake_stamp(&stamps, ring, index == 2 ? LSK_ENTRY_END : LSK_ENTRY_STAGE, index, tsc, id,
		       0);
}

/* Takes the CPU from thread 1. */
static inline void preempt(uint64_t tsc, uint64_t ticks, uint32_t by)
{
	lsk_fake_switch(stamps.fake, 0, tsc, 1, LSK_SWITCH_PREEMPTED, by);
	lsk_fake_switch(stamps.fake, 0, tsc + ticks, by, LSK_SWITCH_SLEEP, 1);
}

static inline void reader_open(void)
{
	lsk_fake_stamps_finish(&stamps);
	assert_int_equal(lsk_reader_open(&reader, lsk_fake_finish(stamps.fake, true), NULL), 0);
}

static inline void messages_read(void)
{
	reader_open();
	assert_int_equal(lsk_messages_read_stamps(&messages, &reader, NULL), 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

#endif
