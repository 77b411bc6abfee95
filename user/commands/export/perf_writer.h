/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of writing perf.data share: the file, its records, and its CPUs. */
#ifndef LSK_COMMANDS_EXPORT_PERF_WRITER_H
#define LSK_COMMANDS_EXPORT_PERF_WRITER_H

#include <stdio.h>
#include <string.h>

#include "base/containers/vec.h"
#include "format/perf/layout.h"
#include "query/reader.h"

#define LSK_PERF_MEMORY_FIELDS (PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC)

struct lsk_perf_writer {
	struct lsk_reader *reader;
	FILE *out; /* NULL while it only measures. */
	uint64_t size;
	uint64_t events; /* In this run of the reader. */
	uint64_t sample_type;
	bool met_memory;
	int last_cpu; /* The highest that has a sample. */
	lsk_topology topology;
	LSK_VEC(uint64_t) words; /* The record that is being made. */
};

static inline void lsk_perf_writer_put(struct lsk_perf_writer *writer, const void *bytes,
				       size_t size)
{
	if (writer->out)
		fwrite(bytes, 1, size, writer->out);
	writer->size += size;
}

static inline void lsk_perf_writer_put_u32(struct lsk_perf_writer *writer, uint32_t value)
{
	lsk_perf_writer_put(writer, &value, sizeof(value));
}

static inline void lsk_perf_writer_put_u64(struct lsk_perf_writer *writer, uint64_t value)
{
	lsk_perf_writer_put(writer, &value, sizeof(value));
}

/* perf takes each string to be padded, when it works out whether a feature goes on. */
static inline void lsk_perf_writer_put_text(struct lsk_perf_writer *writer, const char *text)
{
	static const char zeroes[64];
	size_t length = strlen(text), padding = sizeof(zeroes) - length % sizeof(zeroes);

	lsk_perf_writer_put_u32(writer, length + padding);
	lsk_perf_writer_put(writer, text, length);
	lsk_perf_writer_put(writer, zeroes, padding);
}

/* In the file, an event's id is its index plus 1. */
void lsk_perf_events_write(struct lsk_perf_writer *writer);

/* Once the events have been measured. Where the capture has no nodes, all CPUs are in one. */
void lsk_perf_topology_choose(struct lsk_perf_writer *writer);
void lsk_perf_nrcpus_put(struct lsk_perf_writer *writer);
void lsk_perf_cpu_topology_put(struct lsk_perf_writer *writer);
void lsk_perf_numa_topology_put(struct lsk_perf_writer *writer);

#endif
