/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Times every message, opens a window around each that is slow or sampled, and holds the stamps
 * until it is known which messages lie in a window. Only whole messages come out.
 */
#ifndef LSK_CAPTURE_FLIGHT_STAMPS_H
#define LSK_CAPTURE_FLIGHT_STAMPS_H

#include "capture/flight/windows.h"
#include "format/native/flight_summary.h"
#include "format/stamps/layout.h"

struct lsk_flight_stamps;

/* A slow message's window reaches @margin ticks before and after it. The three pointers last. */
struct lsk_flight_stamps *lsk_flight_stamps_new(struct lsk_flight_windows *windows,
						struct lsk_flight_summary *summary,
						struct lsk_stamp_encoder *out, uint64_t margin);
void lsk_flight_stamps_free(struct lsk_flight_stamps *stamps);

/* Takes the content of an LSK_CHUNK_STAMPS. */
int lsk_flight_stamps_add(struct lsk_flight_stamps *stamps, const void *chunk, size_t size);
/* No stamp before @time is still to be added. */
int lsk_flight_stamps_complete(struct lsk_flight_stamps *stamps, uint64_t time);
/*
 * Writes or drops the stamps before @time, but waits for a message in flight unless it began
 * before @give_up_before. Returns whether it stopped early, because @out had reached @most bytes.
 */
bool lsk_flight_stamps_advance(struct lsk_flight_stamps *stamps, uint64_t time,
			       uint64_t give_up_before, size_t most);
/* The time of the oldest stamp held, or UINT64_MAX. */
uint64_t lsk_flight_stamps_oldest(const struct lsk_flight_stamps *stamps);
/* Tells a reader how far the stamps that came out are complete. */
void lsk_flight_stamps_mark(struct lsk_flight_stamps *stamps);

#endif
