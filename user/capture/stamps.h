/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds applications' stamp rings (<lowskid/stamp.h>) and drains them into chunks. It needs
 * neither root nor the module, and sends the applications' CPUs no interrupt and no signal.
 *
 *	stamps = lsk_stamps_open(sink, context);	before the command is forked
 *	lsk_stamps_follow(stamps, pid, true);		for each target, or lsk_stamps_follow_all()
 *	lsk_stamps_start(stamps);			before the command runs, or after a delay
 *	while (...)
 *		lsk_stamps_poll(stamps);		every LSK_STAMPS_POLL_MS
 *	lsk_stamps_stop(stamps);
 *	totals = lsk_stamps_totals(stamps);
 *	lsk_stamps_close(stamps);
 *
 * One thread at a time may use it. It finds descendants by itself.
 */
#ifndef LSK_CAPTURE_STAMPS_H
#define LSK_CAPTURE_STAMPS_H

#include <stdbool.h>
#include <sys/types.h>

#include <jansson.h>

#include "trace/format.h"

#define LSK_STAMPS_POLL_MS 2

/* The bytes hold until it returns. A negative result is passed on by the call that led here. */
typedef int lsk_stamps_sink(void *context, enum lsk_chunk_kind kind, uint32_t stream,
			    const void *bytes, size_t size);

struct lsk_stamp_counter {
	const char *name;
	uint32_t rdpmc; /* It must be valid on every CPU, or the application faults. */
};

struct lsk_stamps;

/* Sets a variable for the command to inherit, so call it before starting threads. Never NULL. */
struct lsk_stamps *lsk_stamps_open(lsk_stamps_sink *sink, void *context);
void lsk_stamps_close(struct lsk_stamps *stamps);

/* @pid may be any thread of the process. */
void lsk_stamps_follow(struct lsk_stamps *stamps, pid_t pid, bool descendants);
void lsk_stamps_follow_all(struct lsk_stamps *stamps);

/* Once, and only where rdpmc is open: has each stamp read these @width-bit counters. */
void lsk_stamps_set_counters(struct lsk_stamps *stamps, const struct lsk_stamp_counter *counters,
			     size_t count, unsigned int width);

/* Turns on the rings that are there. Stamps from before it are left out. */
void lsk_stamps_start(struct lsk_stamps *stamps);
int lsk_stamps_poll(struct lsk_stamps *stamps);
/* While there is no ring, polls can be rare, if one follows whenever the descriptor is readable. */
bool lsk_stamps_any(const struct lsk_stamps *stamps);
int lsk_stamps_fd(const struct lsk_stamps *stamps);
/* Turns the rings off, hands over the last chunk, and warns of what was lost. */
int lsk_stamps_stop(struct lsk_stamps *stamps);

/* A new object for the END chunk's key "stamps": rings, stamps, messages, dropped, invalid. */
json_t *lsk_stamps_totals(const struct lsk_stamps *stamps);

#endif
