// SPDX-License-Identifier: GPL-2.0
/*
 * A trace, followed through made-up kernel code as path does it. The input's first half is the
 * code. The rest is the packets after a synchronisation point or, if its first byte is odd, a chunk.
 */
#include <string.h>

#include "analysis/calls.h"
#include "support/capture.h"
#include "symbols/replay.h"

#define CODE_ADDRESS 0xffffffff81000000

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* PSB, MODE.Exec, FUP and PSBEND. */
static const char opening[] = "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82"
			      "\x99\x01\x7d\x00\x00\x00\x81\xff\xff\x02\x23";

static void capture_write(struct lsk_fake *fake, const uint8_t *data, size_t size)
{
	size_t half = size / 2, rest = size - half, start = sizeof(opening) - 1;
	struct lsk_segment_header head = { start + rest, start + rest, .end = UINT64_MAX };
	char *bytes = lsk_alloc(lsk_segment_stride(&head) + size);

	lsk_fake_describe(fake, "{'trace': {'flags': 15, 'tsc_ticks': 200, 'crystal_ticks': 2}}");
	memcpy(mempcpy(bytes, &(uint64_t){ CODE_ADDRESS }, sizeof(uint64_t)), data, half);
	lsk_fake_chunk(fake, LSK_CHUNK_CODE, 0, bytes, sizeof(uint64_t) + half);
	memcpy(mempcpy(mempcpy(bytes, &head, sizeof(head)), opening, start), data + half, rest);
	if (data[0] & 1)
		lsk_fake_chunk(fake, LSK_CHUNK_TRACE, 0, data + half, rest);
	else
		lsk_fake_chunk(fake, LSK_CHUNK_TRACE, 0, bytes, lsk_segment_stride(&head));
	free(bytes);
}

static void call_check(void *unused, const struct lsk_call *call)
{
	(void)unused;
	if (call->end < call->start || call->inner > call->end - call->start)
		abort();
}

static bool burst_take(void *calls, const struct lsk_burst *burst)
{
	lsk_calls_feed(calls, burst);
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct lsk_calls calls = { .take = call_check };
	const struct lsk_replay_visitor visitor = { .visit = burst_take, .context = &calls };
	struct lsk_replay_totals totals = { 0 };
	struct lsk_symbols *symbols;
	struct lsk_replay *replay;
	struct lsk_stream *stream;
	struct lsk_fake *fake;

	if (!size)
		return 0;
	fake = lsk_fake_new(NULL, 1);
	capture_write(fake, data, size);
	stream = lsk_stream_open(lsk_fake_finish(fake, true));
	symbols = lsk_symbols_new(stream, "/dev/null");
	replay = lsk_replay_open(stream, symbols);
	lsk_replay_run(replay, LSK_REPLAY_ALL, &visitor, &totals);
	lsk_calls_finish(&calls);
	lsk_replay_close(replay);
	lsk_symbols_free(symbols);
	lsk_stream_close(stream);
	lsk_fake_free(fake);
	return 0;
}
