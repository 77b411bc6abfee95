/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The flight recorder: a filter before the writer, which passes only the windows around slow
 * messages and around an even sample of the others. The module knows nothing of it, so a quiet
 * core is never asked for a snapshot.
 */
#ifndef LSK_CAPTURE_FLIGHT_FLIGHT_H
#define LSK_CAPTURE_FLIGHT_FLIGHT_H

#include "format/native/flight_summary.h"
#include "format/native/writer.h"

#define LSK_FLIGHT_MIN_BYTES	 (4ULL << 20)
#define LSK_FLIGHT_MAX_WINDOW_NS 1000000000ULL

struct lsk_flight_config {
	uint64_t over_ns; /* 0 for no flight recorder. */
	uint64_t window_ns;
	uint64_t max_bytes;
};

struct lsk_flight;

/* @start is the description that will begin the file, and gains the key "flight". */
struct lsk_flight *lsk_flight_new(const struct lsk_flight_config *config, json_t *start,
				  struct lsk_writer *writer);
void lsk_flight_free(struct lsk_flight *flight);

/* In place of lsk_writer_add(). Clock pairs tell it the time, and the END chunk empties it. */
int lsk_flight_add(struct lsk_flight *flight, enum lsk_chunk_kind kind, uint32_t stream,
		   const void *bytes, size_t size);
const struct lsk_flight_summary *lsk_flight_summary(const struct lsk_flight *flight);

#endif
