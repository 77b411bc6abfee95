/* SPDX-License-Identifier: GPL-2.0 */
/* What the two halves of writing perf.data share: perf_data.c has the file, perf_events.c its records. */
#ifndef LSK_OUTPUT_PERF_WRITER_H
#define LSK_OUTPUT_PERF_WRITER_H

#include <stdio.h>

#include "base/vec.h"
#include "symbols/symbols.h"
#include "trace/perf_format.h"

#define LSK_PERF_MEMORY_FIELDS (PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC)

struct lsk_perf_writer {
	struct lsk_stream *stream;
	struct lsk_symbols *symbols;
	FILE *out; /* NULL while it only measures. */
	uint64_t size;
	uint64_t sample_type;
	bool met_memory;
	LSK_VEC(uint64_t) words; /* The record that is being made. */
};

static inline void lsk_perf_writer_put(struct lsk_perf_writer *writer, const void *bytes,
				       size_t size)
{
	if (writer->out)
		fwrite(bytes, 1, size, writer->out);
	writer->size += size;
}

/* In the file, an event's id is its index plus 1. */
void lsk_perf_events_write(struct lsk_perf_writer *writer);

#endif
