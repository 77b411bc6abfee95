// SPDX-License-Identifier: GPL-2.0
/*
 * The flight recorder without a machine, so that its file can be compared with the whole run's.
 *
 *	fake-flight make FILE					a seeded run, as a recorder writes it
 *	fake-flight replay FILE OUT OVER WINDOW MAX_SIZE	any capture, through the flight recorder
 */
#include <err.h>
#include <string.h>

#include "base/text.h"
#include "capture/flight/flight.h"
#include "format/stamps/layout.h"
#include "support/c/capture.h"
#include "support/c/random.h"

#define US	 1000ULL
#define MS	 1000000ULL
#define MESSAGES 200000
#define STALLED	 150000 /* This one takes 3 s. */
#define QUEUED	 50000	/* The engine loses its CPU well before this one begins. */
#define FEED	 7	/* On CPU 0, which has no events at all. */
#define ENGINE	 8	/* On CPU 1. */
#define HOG	 9
/* These three are slow, and 2 ms pass between their end and the reading of its counters. */
#define READ_LATE	   70000
#define READ_AFTER_SWITCH  90000
#define READ_AFTER_THE_END (MESSAGES - 1)
/* Samples, and so over a second's worth. */
#define BATCH 12000

struct basic_pebs {
	uint64_t format;
	uint64_t ip;
	uint64_t counters;
	uint64_t tsc;
};

static struct lsk_fake *fake;
static struct lsk_stamp_encoder encoder;
static uint64_t now = 1000 * MS, ticked, seed = 1;
static struct {
	struct lsk_record_pebs head;
	struct basic_pebs samples[BATCH];
} batch = { { { .type = LSK_RECORD_PEBS }, 0, ENGINE, ENGINE }, { { 0 } } };

static void batch_write(void)
{
	batch.head.tsc = now;
	lsk_fake_record(fake, 1, &batch,
			sizeof(batch.head) + batch.head.head.arg * sizeof(*batch.samples));
	lsk_fake_timed(fake, 1, now, LSK_RECORD_MARK, 0);
	batch.head.head.arg = 0;
}

static void tick(void)
{
	const struct lsk_clock_pair pair = { now, now };

	lsk_fake_flush(fake);
	lsk_stamp_encoder_add_mark(&encoder, now);
	lsk_fake_chunk(fake, LSK_CHUNK_STAMPS, 0, encoder.bytes.items, encoder.bytes.count);
	lsk_stamp_encoder_reset(&encoder);
	lsk_fake_chunk(fake, LSK_CHUNK_CLOCK, 0, &pair, sizeof(pair));
	ticked = now;
}

static void time_pass(uint64_t ns)
{
	for (uint64_t until = now + ns; now < until;) {
		now = LSK_MIN(until, ticked + 250 * MS);
		if (now == ticked + 250 * MS)
			tick();
	}
}

static void stamp(uint32_t ring, enum lsk_stamp_entry_kind kind, uint8_t index, uint64_t id)
{
	const uint64_t value = id % 7;

	lsk_stamp_encoder_add(
		&encoder, ring,
		&(struct lsk_stamp_entry){ kind, index, kind == LSK_ENTRY_TAG, now, id, &value });
}

/* For the engine's next stamp, @delay after its time. */
static void counters_read(uint64_t delay)
{
	const uint64_t values[] = { delay, now + delay };

	lsk_stamp_encoder_add(&encoder, 1,
			      &(struct lsk_stamp_entry){ .kind = LSK_ENTRY_COUNTERS,
							 .nr_values = LSK_ARRAY_SIZE(values),
							 .tsc = now,
							 .values = values });
}

static void interrupt(uint8_t entry, uint64_t ns)
{
	uint32_t arg = entry == LSK_RECORD_IRQ_ENTRY;

	lsk_fake_timed(fake, 1, now, entry, arg);
	time_pass(ns);
	lsk_fake_timed(fake, 1, now, entry + 1, arg);
}

static void cpu_switch(uint32_t from, uint32_t to)
{
	uint8_t reason = from == HOG ? LSK_SWITCH_SLEEP : LSK_SWITCH_PREEMPTED;
	struct lsk_record_switch record = { { LSK_RECORD_SWITCH, reason, 0, from }, now, to, to };

	lsk_fake_record(fake, 1, &record, sizeof(record));
}

static void preemption(uint64_t ns)
{
	cpu_switch(ENGINE, HOG);
	time_pass(ns);
	cpu_switch(HOG, ENGINE);
}

/* The ten messages after a slow one take longer, without being slow. */
static void message_write(uint64_t id)
{
	static uint64_t cold_until;
	bool late = id == READ_LATE || id == READ_AFTER_SWITCH || id == READ_AFTER_THE_END;
	uint64_t luck = late ? 1 : lsk_random_below(&seed, 1000);

	if (id == QUEUED) {
		cpu_switch(ENGINE, HOG);
		time_pass(5 * MS);
	}
	stamp(0, LSK_ENTRY_BEGIN, 0, id);
	stamp(0, LSK_ENTRY_TAG, 0, id);
	time_pass(1000 + lsk_random_below(&seed, 1000) + (id < cold_until ? 20 * US : 0));
	stamp(0, LSK_ENTRY_STAGE, 0, id);
	if (id == QUEUED) {
		time_pass(500 * US);
		cpu_switch(HOG, ENGINE);
	}
	time_pass(300);
	counters_read(50);
	stamp(1, LSK_ENTRY_STAGE, 1, id);
	time_pass(1000);
	batch.samples[batch.head.head.arg++] = (struct basic_pebs){ sizeof(struct basic_pebs) << 48,
								    0x400000 + (luck < 2), 1, now };
	if (id == STALLED)
		preemption(3000 * MS);
	else if (luck == 0)
		preemption(200 * US);
	else if (luck == 1)
		interrupt(LSK_RECORD_IRQ_ENTRY, 80 * US);
	if (luck < 2)
		cold_until = id + 11;
	time_pass(1 + lsk_random_below(&seed, 4000));
	counters_read(late ? 2 * MS : 50);
	stamp(1, LSK_ENTRY_END, 2, id);
	if (id == READ_LATE || id == READ_AFTER_SWITCH)
		time_pass(1500 * US);
	if (id == READ_LATE)
		time_pass(500 * US);
	if (id == READ_AFTER_SWITCH)
		preemption(500 * US);

	time_pass(20 * US);
	interrupt(LSK_RECORD_VECTOR_ENTRY, 5 * US);
	time_pass(50 * US + lsk_random_below(&seed, 40 * US));
	if (batch.head.head.arg == BATCH)
		batch_write();
}

static void run_make(const char *path)
{
	char *end;

	fake = lsk_fake_new(path, 2);
	lsk_fake_describe(fake, "{'irqs': {'1': 'eth0'}}");
	lsk_fake_comm(fake, 0, HOG, HOG, "hog", false);
	for (int ring = 0; ring < 2; ring++) {
		struct lsk_record_task running = {
			{ .type = LSK_RECORD_RUNNING }, now, FEED + ring, FEED + ring
		};
		json_t *description =
			json_pack("{si si ss s[sss] s[s] si s[s]}", "pid", FEED + ring, "tid",
				  FEED + ring, "thread", "", "stages", "decode", "queue", "book",
				  "tags", "type", "counter_width", 48, "counters", "instructions");

		lsk_fake_record(fake, ring, &running, sizeof(running));
		lsk_stamp_encoder_add_ring(&encoder, ring, description);
		json_decref(description);
	}
	tick();
	time_pass(MS);
	for (uint64_t id = 0; id < MESSAGES; id++)
		message_write(id);
	batch_write();
	tick();

	end = lsk_format("{'stop_tsc': %lu}", now);
	lsk_fake_describe_end(fake, end);
	lsk_fake_finish(fake, true);
	lsk_fake_free(fake);
	lsk_stamp_encoder_free(&encoder);
	free(end);
}

static void must(bool done)
{
	if (!done)
		errx(1, "%s", lsk_error_message());
}

static void run_replay(const char *from, const char *to, const struct lsk_flight_config *config)
{
	struct lsk_writer *writer = lsk_writer_open(to);
	struct lsk_flight *flight = NULL;
	LSK_VEC(char) bytes = { 0 };
	struct lsk_chunks chunks;
	struct lsk_input input;

	must(writer && !lsk_input_open(&input, from) && !lsk_chunks_open(&chunks, &input));
	lsk_vec_for_each(chunk, &chunks.index) {
		json_t *start;

		must(!lsk_chunks_read(&chunks, chunk, lsk_vec_reserve(&bytes, chunk->size)));
		if (flight) {
			must(!lsk_flight_add(flight, chunk->kind, chunk->stream, bytes.items,
					     chunk->size));
			continue;
		}
		start = json_loadb(bytes.items, chunk->size, 0, NULL);
		flight = lsk_flight_new(config, start, writer);
		must(!lsk_writer_add_json(writer, LSK_CHUNK_META, start));
		json_decref(start);
	}
	must(flight && !lsk_writer_close(writer));
	lsk_flight_free(flight);
	lsk_chunks_close(&chunks);
	lsk_input_close(&input);
	lsk_vec_free(&bytes);
}

int main(int argc, char **argv)
{
	struct lsk_flight_config config;

	if (argc == 3 && strcmp(argv[1], "make") == 0)
		run_make(argv[2]);
	else if (argc == 7 && strcmp(argv[1], "replay") == 0 &&
		 lsk_text_to_ns(argv[4], &config.over_ns) &&
		 lsk_text_to_ns(argv[5], &config.window_ns) &&
		 lsk_text_to_bytes(argv[6], &config.max_bytes))
		run_replay(argv[2], argv[3], &config);
	else
		errx(2, "usage: fake-flight make FILE | replay FILE OUT OVER WINDOW MAX_SIZE");
	return 0;
}
