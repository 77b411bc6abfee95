/* SPDX-License-Identifier: GPL-2.0 */
/* A capture's stamps, with its rings merged in time order, in bounded memory. */
#ifndef LSK_FORMAT_STAMPS_READER_H
#define LSK_FORMAT_STAMPS_READER_H

#include <stdbool.h>

#include "format/stamps/layout.h"

#define LSK_STAMP_RINGS_MAX (1U << 20)

struct lsk_stamp_event {
	enum lsk_stamp_entry_kind kind; /* From BEGIN to GAP. */
	uint32_t ring;
	int cpu; /* -1 if unknown. */
	unsigned int index;
	uint64_t tsc;
	uint64_t id;
	uint64_t values[2];
	/* The values of the LSK_ENTRY_COUNTERS that came with it. */
	unsigned int nr_reading;
	uint64_t reading[LSK_ENTRY_MAX_VALUES];
};

/* A failure of either ends the reading, and is passed on. */
struct lsk_stamp_handlers {
	/* Before any of its stamps. @description is a JSON object, and is lent. */
	int (*ring)(void *context, uint32_t ring, json_t *description);
	int (*stamp)(void *context, const struct lsk_stamp_event *stamp);
};

struct lsk_stamp_reader;

struct lsk_stamp_reader *lsk_stamp_reader_new(const struct lsk_stamp_handlers *handlers,
					      void *context);
/* Takes each LSK_CHUNK_STAMPS in turn, and hands on the stamps that can have no earlier one. */
int lsk_stamp_reader_feed(struct lsk_stamp_reader *reader, const void *chunk, size_t size);
/* Hands on the rest. */
int lsk_stamp_reader_finish(struct lsk_stamp_reader *reader);
void lsk_stamp_reader_free(struct lsk_stamp_reader *reader);

#endif
