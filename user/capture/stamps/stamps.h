/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds applications' stamp rings (<lowskid/stamp.h>) and drains them into chunks. It needs
 * neither root nor the module, and sends the applications' CPUs no interrupt and no signal.
 *
 *	stamps = lsk_stamps_open(true);			before the command is forked
 *	lsk_stamps_start(stamps, scope, config, spool);	before the command runs, or after a delay
 *	while (...)
 *		lsk_stamps_poll(stamps);		every LSK_STAMPS_POLL_MS
 *	lsk_stamps_stop(stamps);
 *	totals = lsk_stamps_totals(stamps);
 *	lsk_stamps_close(stamps);
 *
 * One thread at a time may use it.
 */
#ifndef LSK_CAPTURE_STAMPS_STAMPS_H
#define LSK_CAPTURE_STAMPS_STAMPS_H

#include <stdbool.h>
#include <sys/types.h>

#include <jansson.h>

#include "capture/spool.h"
#include "capture/workload/scope.h"

#define LSK_STAMPS_POLL_MS 2

struct lsk_stamp_counter {
	const char *name;
	uint32_t rdpmc; /* It must be valid on every CPU, or the application faults. */
};

struct lsk_probe_plan;
struct lsk_stamps;

/* @for_command sets a variable for it to inherit, so call it before starting threads. Never NULL. */
struct lsk_stamps *lsk_stamps_open(bool for_command);
void lsk_stamps_close(struct lsk_stamps *stamps);

/* Once, and only where rdpmc is open: has each stamp read these @width-bit counters. */
void lsk_stamps_set_counters(struct lsk_stamps *stamps, const struct lsk_stamp_counter *counters,
			     size_t count, unsigned int width);

/* Before the start: the stamps come from these probes, in the tasks of @config, and from no ring. */
int lsk_stamps_use_probes(struct lsk_stamps *stamps, const struct lsk_probe_plan *plan,
			  const struct lsk_config *config);

/* Turns on the rings of the tasks in @scope, which must last. Earlier stamps are left out. */
void lsk_stamps_start(struct lsk_stamps *stamps, struct lsk_scope *scope,
		      const struct lsk_config *config, struct lsk_spool *spool);
/* Before the start, it only keeps writers from waiting for us. */
void lsk_stamps_poll(struct lsk_stamps *stamps);
/* While there is no ring, polls can be rare, if one follows whenever the descriptor is readable. */
bool lsk_stamps_any(const struct lsk_stamps *stamps);
int lsk_stamps_fd(const struct lsk_stamps *stamps);
/* Adds those that stamp. */
void lsk_stamps_list_threads(const struct lsk_stamps *stamps, lsk_thread_id_vec *threads);
/* Turns the rings off, hands over the last chunk, and warns of what was lost. */
void lsk_stamps_stop(struct lsk_stamps *stamps);

/* A new object for the END chunk's key "stamps". */
json_t *lsk_stamps_totals(const struct lsk_stamps *stamps);

#endif
