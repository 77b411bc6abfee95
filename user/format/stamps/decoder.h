/* SPDX-License-Identifier: GPL-2.0 */
/* Decodes chunks of stamps and merges their rings in time order, in bounded memory. */
#ifndef LSK_FORMAT_STAMPS_DECODER_H
#define LSK_FORMAT_STAMPS_DECODER_H

#include <stdbool.h>

#include "format/stamps/layout.h"

#define LSK_STAMP_RINGS_MAX (1U << 20)
#define LSK_COUNTERS_MAX    8

struct lsk_stamp_tag {
	const char *declaration; /* Such as "side" or "side:text". */
	const char *name;	 /* Equal names have one address. */
	bool is_text;		 /* Its values are up to eight characters. */
};

/* The thread that writes a ring. It lasts as long as the decoder. */
struct lsk_stamp_thread {
	uint32_t ring;
	uint32_t pid;
	uint32_t tid;
	const char *name; /* NULL if unknown. */
	unsigned int nr_stages;
	unsigned int nr_tags;
	unsigned int nr_counters;
	const char **stages;
	const char **counters;
	struct lsk_stamp_tag *tags;
	uint64_t counter_mask;
};

struct lsk_stamp_event {
	enum lsk_stamp_entry_kind kind; /* From RING to GAP. */
	const struct lsk_stamp_thread *thread;
	const json_t *description; /* Only for RING. */
	int cpu;		   /* -1 if unknown. */
	unsigned int index;
	uint64_t tsc;
	uint64_t id;
	uint64_t values[2];
	/* The values of the LSK_ENTRY_COUNTERS that came with it. */
	unsigned int nr_reading;
	uint64_t reading[LSK_ENTRY_MAX_VALUES];
};

struct lsk_stamp_decoder;

struct lsk_stamp_decoder *lsk_stamp_decoder_new(void);
void lsk_stamp_decoder_free(struct lsk_stamp_decoder *decoder);

/* Takes an LSK_CHUNK_STAMPS, which must last until lsk_stamp_decoder_next() returns 0. */
void lsk_stamp_decoder_feed(struct lsk_stamp_decoder *decoder, const void *chunk, size_t size);
/* Says that every stamp up to @tsc has been fed, as a mark in a chunk does. */
void lsk_stamp_decoder_flush(struct lsk_stamp_decoder *decoder, uint64_t tsc);
/* 1 with a stamp that is valid until the next call, 0 if it must be fed or flushed, or an error. */
int lsk_stamp_decoder_next(struct lsk_stamp_decoder *decoder, const struct lsk_stamp_event **stamp);

/* Newly allocated. */
char *lsk_stamp_tag_format(bool is_text, uint64_t value);

#endif
