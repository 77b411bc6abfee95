// SPDX-License-Identifier: GPL-2.0
#include "format/perf/records.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"

/* Several times the largest record, whose size has 16 bits. */
#define WINDOW_SIZE (256U << 10)

#define RELEASE_STEP (1U << 20)
#define KEPT_MAX     (256U << 20)

#define LINE_BYTES	  64
#define PREFETCH_DISTANCE 2048
#define PREFETCH_MOST	  1024

static void fault_report(int signal)
{
	static const char text[] =
		"lowskid: a file has shrunk or become unreadable while it was being read\n";

	(void)signal;
	(void)!write(STDERR_FILENO, text, sizeof(text) - 1);
	_exit(1);
}

int lsk_perf_records_init(struct lsk_perf_records *records, struct lsk_input *input, uint64_t start,
			  uint64_t end)
{
	size_t size = LSK_MIN(end, input->size);
	void *file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, input->fd, 0);

	if (file == MAP_FAILED)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot map %s: %m", input->name);
	signal(SIGBUS, fault_report);
	*records = (struct lsk_perf_records){ .input = input,
					      .start = LSK_MIN(start, size),
					      .end = end,
					      .stored = { file, LSK_MIN(start, size), size },
					      .unpacked.bytes = lsk_alloc(WINDOW_SIZE) };
	return 0;
}

void lsk_perf_records_free(struct lsk_perf_records *records)
{
	ZSTD_freeDCtx(records->zstd);
	if (records->stored.bytes)
		munmap(records->stored.bytes, records->stored.end);
	free(records->unpacked.bytes);
}

/* Pages that are let go come back from the page cache, should a record in them still be needed. */
static void pages_release(struct lsk_perf_records *records, uint64_t end)
{
	end &= -(uint64_t)RELEASE_STEP;
	if (end <= records->released)
		return;
	madvise(records->stored.bytes + records->released, end - records->released, MADV_DONTNEED);
	records->released = end;
}

void lsk_perf_records_rewind(struct lsk_perf_records *records)
{
	pages_release(records, records->stored.at);
	ZSTD_freeDCtx(records->zstd);
	*records = (struct lsk_perf_records){
		.input = records->input,
		.start = records->start,
		.end = records->end,
		.stored = { records->stored.bytes, records->start, records->stored.end },
		.unpacked.bytes = records->unpacked.bytes,
	};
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
			 records->stored.at, records->input->size);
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
	record->lasts = window == &records->stored && window->at % sizeof(uint64_t) == 0;
	record->payload_size = 0;
	window->at += record->header.size;
	return true;
}

/*
 * Each header says where the next is, so without this each would wait for memory in turn. Most of a
 * larger record is a copy of the stack, of which little is read.
 */
static void records_prefetch(const char *record, size_t size)
{
	if (size > PREFETCH_MOST)
		return;
	for (size_t at = 0; at < size; at += LINE_BYTES)
		__builtin_prefetch(record + PREFETCH_DISTANCE + at);
}

static bool stored_next(struct lsk_perf_records *records, struct lsk_perf_record *record)
{
	uint64_t at = records->stored.at;

	if (!record_take(records, &records->stored, record)) {
		if (!records->failed && (at < records->end || window_left(&records->unpacked)))
			records_fail(records, "is cut short");
		return false;
	}
	records_prefetch(records->stored.bytes + at, record->header.size);
	/* A reader holds records until the round after next has ended, and copies unpacked ones. */
	if (record->header.type == LSK_PERF_RECORD_FINISHED_ROUND) {
		pages_release(records, records->rounds[0]);
		records->rounds[0] = records->rounds[1];
		records->rounds[1] = at;
	} else if (records->zstd) {
		pages_release(records, at);
	} else if (at > records->released + KEPT_MAX + RELEASE_STEP) {
		pages_release(records, at - KEPT_MAX);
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
	if (size > window_left(&records->stored))
		records_fail(records, "is cut short");
	else
		records->stored.at += size;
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
			record->payload = records->stored.at;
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
