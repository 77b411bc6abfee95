// SPDX-License-Identifier: GPL-2.0
/*
 * A trace, followed through made-up kernel code as path does it. The input's first half is the
 * code. The rest is the packets after a synchronisation point or, if its first byte is odd, a chunk.
 */
#include "query/calls.h"
#include "support/c/trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void call_check(void *unused, const struct lsk_call *call)
{
	(void)unused;
	if (call->end < call->start || call->inner > call->end - call->start)
		abort();
}

static bool slice_take(void *calls, const struct lsk_pt_slice *slice)
{
	lsk_calls_feed(calls, slice);
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct lsk_calls calls = { .take = call_check };
	const struct lsk_pt_visitor visitor = { .visit = slice_take, .context = &calls };
	size_t half = size / 2;
	struct lsk_fake *fake;

	if (!size)
		return 0;
	fake = lsk_fake_new(NULL, 1);
	lsk_fake_code(fake, data, half);
	if (data[0] & 1)
		lsk_fake_chunk(fake, LSK_CHUNK_TRACE, 0, data + half, size - half);
	else
		lsk_fake_trace(fake, data + half, size - half);
	lsk_fake_decode(fake, &visitor);
	lsk_calls_finish(&calls);
	lsk_fake_free(fake);
	return 0;
}
