// SPDX-License-Identifier: GPL-2.0
/* A trace that leads into a jump to itself, as one may when the code has changed since. */
#include <string.h>

#include "support/capture.h"
#include "support/unit.h"
#include "symbols/replay.h"

static const char code[] = "\x00\x00\x00\x81\xff\xff\xff\xff" /* Its address. */
			   "\xeb\xfe";

/* PSB, MODE.Exec, FUP, PSBEND, and a TNT that the jump never reads. */
static const char packets[] = "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82"
			      "\x99\x01\x7d\x00\x00\x00\x81\xff\xff\x02\x23\x06";

struct seen {
	size_t hops;
	size_t misfits;
};

static bool burst_take(void *context, const struct lsk_burst *burst)
{
	struct seen *seen = context;

	seen->hops += burst->count;
	for (size_t i = 0; i < burst->count; i++)
		seen->misfits += burst->hops[i].move->kind == LSK_MOVE_MISFIT;
	return true;
}

static void capture_write(struct lsk_fake *fake)
{
	size_t size = sizeof(packets) - 1;
	struct lsk_segment_header head = { size, size, .end = UINT64_MAX };
	char *bytes = lsk_alloc(lsk_segment_stride(&head));

	lsk_fake_describe(fake, "{'trace': {'flags': 15, 'tsc_ticks': 200, 'crystal_ticks': 2}}");
	lsk_fake_chunk(fake, LSK_CHUNK_CODE, 0, code, sizeof(code) - 1);
	memcpy(mempcpy(bytes, &head, sizeof(head)), packets, size);
	lsk_fake_chunk(fake, LSK_CHUNK_TRACE, 0, bytes, lsk_segment_stride(&head));
	free(bytes);
}

static void a_circle_soon_ends_in_a_gap(void **state)
{
	struct seen seen = { 0 };
	const struct lsk_replay_visitor visitor = { .visit = burst_take, .context = &seen };
	struct lsk_fake *fake = lsk_fake_new(NULL, 1);
	struct lsk_replay_totals totals = { 0 };
	struct lsk_symbols *symbols;
	struct lsk_replay *replay;
	struct lsk_stream *stream;

	capture_write(fake);
	stream = lsk_stream_open(lsk_fake_finish(fake, true));
	symbols = lsk_symbols_new(stream, "/dev/null");
	replay = lsk_replay_open(stream, symbols);
	lsk_replay_run(replay, LSK_REPLAY_ALL, &visitor, &totals);
	assert_int_equal(seen.misfits, 1);
	assert_in_range(seen.hops, 2, 1 << 20);

	lsk_replay_close(replay);
	lsk_symbols_free(symbols);
	lsk_stream_close(stream);
	lsk_fake_free(fake);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_circle_soon_ends_in_a_gap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
