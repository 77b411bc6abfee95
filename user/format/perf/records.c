// SPDX-License-Identifier: GPL-2.0
#include "format/perf/records.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"

/* Several times the largest record, whose size has 16 bits. */
#define WINDOW_SIZE (256U << 10)

void lsk_perf_records_init(struct lsk_perf_records *records, struct lsk_input *input,
			   uint64_t start, uint64_t end)
{
	*records = (struct lsk_perf_records){ .input = input,
					      .start = start,
					      .end = end,
					      .offset = start,
					      .stored.bytes = lsk_alloc(WINDOW_SIZE),
					      .unpacked.bytes = lsk_alloc(WINDOW_SIZE) };
}

void lsk_perf_records_free(struct lsk_perf_records *records)
{
	ZSTD_freeDCtx(records->zstd);
	free(records->stored.bytes);
	free(records->unpacked.bytes);
}

void lsk_perf_records_rewind(struct lsk_perf_records *records)
{
	lsk_perf_records_free(records);
	lsk_perf_records_init(records, records->input, records->start, records->end);
}

static size_t window_left(const struct lsk_perf_window *window)
{
	return window->end - window->at;
}

static void window_slide(struct lsk_perf_window *window)
{
	window->end = window_left(window);
	memmove(window->bytes, window->bytes + window->at, window->end);
	window->at = 0;
}

static bool records_fail(struct lsk_perf_records *records, const char *fault)
{
	lsk_input_damage(records->input,
			 "%s; only its first %" PRIu64 " of %" PRIu64 " bytes are read", fault,
			 records->offset - window_left(&records->stored), records->input->size);
	records->failed = true;
	return false;
}

/* Whether @window had a whole record. */
static bool record_take(struct lsk_perf_records *records, struct lsk_perf_window *window,
			struct lsk_perf_record *record)
{
	const size_t head = sizeof(record->header);

	if (records->failed || window_left(window) < head)
		return false;
	memcpy(&record->header, window->bytes + window->at, head);
	if (record->header.size < head)
		return records_fail(records, "is damaged");
	if (record->header.size > window_left(window))
		return false;
	record->body = (struct lsk_cursor){ .at = window->bytes + window->at + head,
					    .left = record->header.size - head };
	record->payload_size = 0;
	window->at += record->header.size;
	return true;
}

static bool stored_next(struct lsk_perf_records *records, struct lsk_perf_record *record)
{
	struct lsk_perf_window *window = &records->stored;

	while (!record_take(records, window, record)) {
		size_t size;

		if (records->failed)
			return false;
		window_slide(window);
		size = LSK_MIN(WINDOW_SIZE - window->end, records->end - records->offset);
		if (!size && !window->end && !window_left(&records->unpacked))
			return false;
		if (!size || !lsk_input_read(records->input, records->offset,
					     window->bytes + window->end, size))
			return records_fail(records, "is cut short");
		window->end += size;
		records->offset += size;
	}
	return true;
}

/* All compressed records are one zstd stream, and a record inside may straddle two of them. */
static bool unpacked_next(struct lsk_perf_records *records, struct lsk_perf_record *record)
{
	struct lsk_perf_window *window = &records->unpacked;

	while (!record_take(records, window, record)) {
		ZSTD_outBuffer out = { window->bytes, WINDOW_SIZE, window_left(window) };

		if (!records->unpacking || records->failed)
			return false;
		window_slide(window);
		records->zstd = records->zstd ?: ZSTD_createDCtx();
		if (!records->zstd ||
		    ZSTD_isError(ZSTD_decompressStream(records->zstd, &out, &records->packed)))
			return records_fail(records, "has damaged compressed records");
		window->end = out.pos;
		records->unpacking =
			out.pos == out.size || records->packed.pos < records->packed.size;
	}
	return true;
}

/* Some records are followed by bytes that their size does not include. */
static void payload_skip(struct lsk_perf_records *records, uint64_t size)
{
	size_t buffered = LSK_MIN(size, window_left(&records->stored));

	records->stored.at += buffered;
	if (size - buffered > records->end - records->offset)
		records_fail(records, "is cut short");
	else
		records->offset += size - buffered;
}

bool lsk_perf_records_next(struct lsk_perf_records *records, struct lsk_perf_record *record)
{
	while (!unpacked_next(records, record)) {
		struct lsk_cursor *body = &record->body;
		uint64_t size;

		if (!stored_next(records, record))
			return false;
		switch (record->header.type) {
		case LSK_PERF_RECORD_COMPRESSED:
		case LSK_PERF_RECORD_COMPRESSED2:
			size = record->header.type == LSK_PERF_RECORD_COMPRESSED ?
				       body->left :
				       lsk_cursor_u64(body);
			records->packed = (ZSTD_inBuffer){ body->at, LSK_MIN(size, body->left), 0 };
			records->unpacking = true;
			break;
		case LSK_PERF_RECORD_AUXTRACE:
			record->payload = records->offset - window_left(&records->stored);
			record->payload_size = lsk_cursor_u64(body);
			payload_skip(records, record->payload_size);
			return true;
		case LSK_PERF_RECORD_TRACING_DATA:
			payload_skip(records, lsk_cursor_u32(body));
			break;
		default:
			return true;
		}
	}
	return true;
}
