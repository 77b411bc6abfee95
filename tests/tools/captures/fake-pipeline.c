// SPDX-License-Identifier: GPL-2.0
/*
 * fake-pipeline FILE MESSAGES [FLAW]: a capture of five stages on two threads, in which a tick is a
 * nanosecond. Of each 1,000 messages, these are slow:
 *
 *	100	a page fault of 30 us in decode, with an interrupt of 5 us inside it
 *	300	preempted for 40 us by "hog" in book
 *	500	blocked for 50 us in risk, then 1 us to wake
 *	700	20 us of cache misses in book, on instrument 99
 *	900	60 us in send that nothing explains
 *
 * Every message also has a network interrupt of 400 ns in book, which is no cause of anything.
 *
 * A FLAW is "unfinished" (every tenth message has no end), "dropped" (500 stamps, after the last
 * message), "unreached" or "invalid" (the recorder counted one such ring or stamp), or "unended".
 */
#include <err.h>
#include <string.h>

#include "base/memory.h"
#include "support/c/random.h"
#include "support/c/stamps.h"

#define FEED	 101
#define BOOK	 102
#define HOG	 103
#define BATCH	 250
#define INTERVAL 100000

struct message {
	uint64_t id;
	uint64_t times[6];
	uint64_t instrument;
};

static uint64_t seed = 1;
static const char *flaw = "";

static __attribute__((noinline)) uint64_t cold_walk(uint64_t least)
{
	return least + lsk_random_below(&seed, 100);
}

static void interrupt_add(struct lsk_fake *fake, int cpu, uint64_t at, uint64_t ticks)
{
	lsk_fake_timed(fake, cpu, at, LSK_RECORD_IRQ_ENTRY, 24);
	lsk_fake_timed(fake, cpu, at + ticks, LSK_RECORD_IRQ_EXIT, 24);
}

static void message_run(struct lsk_fake *fake, struct message *message)
{
	unsigned int kind = message->id % 1000;
	uint64_t *time = message->times;

	time[0] = (message->id + 1) * INTERVAL;
	message->instrument = kind == 700 ? 99 : lsk_random_below(&seed, 8);

	time[1] = time[0] + cold_walk(200);
	if (kind == 100) {
		lsk_fake_fault(fake, 0, time[0] + 10, LSK_RECORD_FAULT_ENTRY, 6, 0xabc000);
		interrupt_add(fake, 0, time[0] + 1000, 5000);
		lsk_fake_fault(fake, 0, time[0] + 35010, LSK_RECORD_FAULT_EXIT, 0, 0xabc000);
		time[1] += 35000;
	}
	time[2] = time[1] + cold_walk(100);

	interrupt_add(fake, 1, time[2] + 10, 400);
	time[3] = time[2] + 400 + cold_walk(500);
	if (kind == 300) {
		lsk_fake_switch(fake, 1, time[2] + 500, BOOK, LSK_SWITCH_PREEMPTED, HOG);
		lsk_fake_switch(fake, 1, time[2] + 40500, HOG, LSK_SWITCH_SLEEP, BOOK);
		time[3] += 40000;
	}
	for (int i = 0; kind == 700 && i < 4; i++, time[3] += 5000)
		lsk_fake_pebs(fake, &(struct lsk_fake_sample){ .cpu = 1,
							       .tsc = time[3],
							       .pid = BOOK,
							       .tid = BOOK,
							       .ip = (uintptr_t)cold_walk });

	time[4] = time[3] + cold_walk(100);
	if (kind == 500) {
		lsk_fake_switch(fake, 1, time[3] + 10, BOOK, LSK_SWITCH_SLEEP, 0);
		lsk_fake_wakeup(fake, 0, time[3] + 50010, FEED, BOOK, 1);
		lsk_fake_switch(fake, 1, time[3] + 51010, 0, LSK_SWITCH_PREEMPTED, BOOK);
		time[4] += 51000;
	}
	time[5] = time[4] + cold_walk(300) + (kind == 900 ? 60000 : 0);
}

/* As a recorder would: each ring's stamps together, the later thread's first. */
static void batch_stamp(struct lsk_fake_stamps *stamps, const struct message *batch, size_t count)
{
	for (const struct message *m = batch; m < batch + count; m++) {
		bool unfinished = m->id % 10 == 1 && strcmp(flaw, "unfinished") == 0;

		for (unsigned int stage = 1; stage < (unfinished ? 4 : 5); stage++)
			lsk_fake_stamp(stamps, 1, stage == 4 ? LSK_ENTRY_END : LSK_ENTRY_STAGE,
				       stage - 1, m->times[stage + 1], m->id, 0);
	}
	for (const struct message *m = batch; m < batch + count; m++) {
		lsk_fake_stamp(stamps, 0, LSK_ENTRY_BEGIN, 0, m->times[0], m->id, 0);
		lsk_fake_stamp(stamps, 0, LSK_ENTRY_TAG, 0, m->times[0], m->id, m->instrument);
		lsk_fake_stamp(stamps, 0, LSK_ENTRY_TAG, 1, m->times[0], m->id, m->times[1] % 2);
		lsk_fake_stamp(stamps, 0, LSK_ENTRY_STAGE, 0, m->times[1], m->id, 0);
	}
	lsk_fake_stamps_mark(stamps, batch[count - 1].times[5]);
	for (int cpu = 0; cpu < 2; cpu++)
		lsk_fake_timed(stamps->fake, cpu, batch[count - 1].times[5], LSK_RECORD_MARK, 0);
}

static void flaw_add(struct lsk_fake_stamps *stamps, uint64_t end)
{
	const uint64_t gap[] = { end - 10, 500 };
	char *totals = lsk_format("{'stamps': {'%s': 1}}", flaw);

	if (strcmp(flaw, "dropped") == 0)
		lsk_stamp_encoder_add(
			&stamps->encoder, 0,
			&(struct lsk_stamp_entry){
				.kind = LSK_ENTRY_GAP, .nr_values = 2, .tsc = end, .values = gap });
	if (strcmp(flaw, "unreached") == 0 || strcmp(flaw, "invalid") == 0)
		lsk_fake_describe_end(stamps->fake, totals);
	free(totals);
}

int main(int argc, char **argv)
{
	struct lsk_fake_stamps stamps = { 0 };
	struct message batch[BATCH];
	struct lsk_fake *fake;
	uint64_t count;

	if (argc != 3 && argc != 4)
		errx(2, "usage: fake-pipeline FILE MESSAGES [FLAW]");
	flaw = argv[3] ?: "";
	count = strtoull(argv[2], NULL, 10);
	fake = stamps.fake = lsk_fake_new(argv[1], 2);
	lsk_fake_describe(fake, "{'irqs': {'24': 'eth0'}, 'host': {'emulated': false}, 'events': "
				"[{'name': 'mem_load_retired.l3_miss:pp', 'slot': 0, 'period': 20,"
				"  'precise': 2}]}");
	lsk_fake_mmap_self(fake, 0, BOOK);
	lsk_fake_comm(fake, 0, FEED, FEED, "feed", false);
	lsk_fake_comm(fake, 0, HOG, HOG, "hog", false);
	lsk_fake_running(fake, 0, 1, FEED);
	lsk_fake_running(fake, 1, 1, BOOK);
	lsk_fake_ring(&stamps, "{'pid': 101, 'tid': 101, 'thread': 'feed', 'stages': ['decode'],"
			       " 'tags': ['instrument', 'side']}");
	lsk_fake_ring(&stamps, "{'pid': 102, 'tid': 102, 'thread': 'book',"
			       " 'stages': ['queue', 'book', 'risk', 'send']}");
	lsk_fake_stamp(&stamps, 0, LSK_ENTRY_CPU, 0, 1, 0, 0);
	lsk_fake_stamp(&stamps, 1, LSK_ENTRY_CPU, 0, 1, 0, 1);

	for (uint64_t id = 0; id < count; id++) {
		batch[id % BATCH].id = id;
		message_run(fake, &batch[id % BATCH]);
		if (id % BATCH == BATCH - 1 || id == count - 1)
			batch_stamp(&stamps, batch, id % BATCH + 1);
	}
	for (int cpu = 0; cpu < 2; cpu++)
		interrupt_add(fake, cpu, (count + 2) * INTERVAL, 1);
	flaw_add(&stamps, (count + 2) * INTERVAL);
	lsk_fake_stamps_finish(&stamps);
	lsk_fake_finish(fake, strcmp(flaw, "unended") != 0);
	lsk_fake_free(fake);
	return 0;
}
