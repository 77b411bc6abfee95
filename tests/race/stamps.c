// SPDX-License-Identifier: GPL-2.0
/*
 * Writers and a recorder on small rings, for ThreadSanitizer. They share one mapping, because it
 * sees no race between two addresses of the same memory. Every stamp must arrive whole and in
 * order, or be counted as dropped.
 */
#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>

#include "capture/stamps/ring.h"
#include "format/stamps/decoder.h"

#define WRITERS 3
#define STAMPS	200000
#define SLOTS	64

static struct writer {
	pthread_t thread;
	struct lsk_stamper *stamper;
	struct lsk_stamp_source source;
	uint64_t next_id; /* As the reader expects it. */
} writers[WRITERS];

static atomic_int running = WRITERS;

static void *writer_run(void *context)
{
	struct writer *writer = context;

	for (uint64_t id = 0; id < STAMPS; id++) {
		if (id % 2)
			lsk_stamp_tag(writer->stamper, id, 0, ~id);
		else
			lsk_stamp(writer->stamper, id, id / 2 % 2);
		/* Runs of all lengths, so that the ring is empty, full and in between. */
		if (id % (id / 1000 + 1) == 0)
			sched_yield();
	}
	running--;
	return NULL;
}

static void stamp_check(const struct lsk_stamp_event *stamp)
{
	struct writer *writer = &writers[stamp->thread->ring];
	uint64_t id = writer->next_id;

	if (stamp->kind == LSK_ENTRY_RING)
		return;
	if (stamp->kind == LSK_ENTRY_GAP) {
		writer->next_id += stamp->values[1];
		return;
	}
	if (stamp->id != id || stamp->kind != (id % 2 ? LSK_ENTRY_TAG : LSK_ENTRY_STAGE) ||
	    (id % 2 ? stamp->values[0] != ~id : stamp->index != id / 2 % 2))
		errx(1, "stamp %" PRIu64 " of ring %u is wrong", id, stamp->thread->ring);
	writer->next_id++;
}

static void stamps_check(struct lsk_stamp_decoder *decoder)
{
	const struct lsk_stamp_event *stamp;
	int status;

	while ((status = lsk_stamp_decoder_next(decoder, &stamp)) > 0)
		stamp_check(stamp);
	if (status)
		errx(1, "%s", lsk_error_message());
}

static void writer_start(struct writer *writer, struct lsk_stamp_output *output)
{
	const struct lsk_stamp_config config = { .stages = "a,b", .tags = "t", .slots = SLOTS };
	json_t *description = json_object();

	writer->stamper = lsk_stamper_open(&config);
	if (!writer->stamper ||
	    lsk_stamp_source_init(&writer->source, lsk_stamp_writer_ring(writer->stamper->writer),
				  lsk_stamp_ring_size(SLOTS)))
		errx(1, "cannot make a ring");
	lsk_stamp_source_start(&writer->source, output, writer - writers, description);
	json_decref(description);
	if (pthread_create(&writer->thread, NULL, writer_run, writer))
		errx(1, "cannot start a thread");
}

int main(void)
{
	struct lsk_stamp_decoder *decoder = lsk_stamp_decoder_new();
	struct lsk_stamp_output output = { .start_tsc = lsk_stamp_now() };

	for (int i = 0; i < WRITERS; i++)
		writer_start(&writers[i], &output);
	for (size_t round = 0; running; round++) {
		for (int i = 0; i < WRITERS; i++) {
			lsk_stamp_source_drain(&writers[i].source, round % SLOTS + 1);
			lsk_stamper_enable(writers[i].stamper, true);
		}
		sched_yield();
	}
	for (int i = 0; i < WRITERS; i++) {
		pthread_join(writers[i].thread, NULL);
		lsk_stamp_source_drain(&writers[i].source, SLOTS);
		lsk_stamp_source_finish(&writers[i].source);
	}

	lsk_stamp_decoder_feed(decoder, output.encoder.bytes.items, output.encoder.bytes.count);
	stamps_check(decoder);
	lsk_stamp_decoder_flush(decoder, UINT64_MAX);
	stamps_check(decoder);
	for (int i = 0; i < WRITERS; i++) {
		if (writers[i].next_id != STAMPS)
			errx(1, "ring %d accounts for %" PRIu64 " stamps", i, writers[i].next_id);
	}
	printf("%" PRIu64 " %" PRIu64 "\n", output.totals.stamps, output.totals.dropped);
	return 0;
}
