// SPDX-License-Identifier: GPL-2.0
#include "support/c/trace.h"

#include <string.h>

static const uint64_t code_address = 0xffffffff81000000;

/* PSB, MODE.Exec, a FUP with that address, and PSBEND. */
static const char opening[] = "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82"
			      "\x99\x01\x7d\x00\x00\x00\x81\xff\xff\x02\x23";

void lsk_fake_code(struct lsk_fake *fake, const void *code, size_t size)
{
	char *bytes = lsk_alloc(sizeof(code_address) + size);

	lsk_fake_describe(fake, "{'trace': {'flags': 15, 'tsc_ticks': 200, 'crystal_ticks': 2}}");
	memcpy(mempcpy(bytes, &code_address, sizeof(code_address)), code, size);
	lsk_fake_chunk(fake, LSK_CHUNK_CODE, 0, bytes, sizeof(code_address) + size);
	free(bytes);
}

void lsk_fake_trace(struct lsk_fake *fake, const void *packets, size_t size)
{
	size_t start = sizeof(opening) - 1;
	struct lsk_segment_header head = { start + size, start + size, .end = UINT64_MAX };
	char *bytes = lsk_alloc(lsk_segment_stride(&head));

	memcpy(mempcpy(mempcpy(bytes, &head, sizeof(head)), opening, start), packets, size);
	lsk_fake_chunk(fake, LSK_CHUNK_TRACE, 0, bytes, lsk_segment_stride(&head));
	free(bytes);
}

void lsk_fake_decode(struct lsk_fake *fake, const struct lsk_pt_visitor *visitor)
{
	struct lsk_stream *stream = lsk_stream_open(lsk_fake_finish(fake, true));
	struct lsk_symbols *symbols = lsk_symbols_new(stream, "/dev/null");
	struct lsk_pt_decoder *decoder = lsk_pt_decoder_open(stream, symbols);
	struct lsk_pt_totals totals = { 0 };

	lsk_pt_decoder_run(decoder, LSK_PT_ALL, visitor, &totals);
	lsk_pt_decoder_close(decoder);
	lsk_symbols_free(symbols);
	lsk_stream_close(stream);
}
