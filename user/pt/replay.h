/* SPDX-License-Identifier: GPL-2.0 */
/* A file's trace as the branches that were taken, decoded by as many threads as there are CPUs. */
#ifndef LSK_PT_REPLAY_H
#define LSK_PT_REPLAY_H

#include "format/segments.h"
#include "pt/moves.h"

#define LSK_REPLAY_ANY_THREAD LSK_ID_HIDDEN

/* Both times are inside it. */
struct lsk_replay_span {
	uint64_t from;
	uint64_t until;
	uint32_t tid;
};

#define LSK_REPLAY_ALL ((struct lsk_replay_span){ 0, UINT64_MAX, LSK_REPLAY_ANY_THREAD })

struct lsk_replay_totals {
	uint64_t instructions;
	uint64_t moves[LSK_MOVE_KINDS];
	uint64_t first_time;
	uint64_t last_time;
};

struct lsk_replay_visitor {
	/* May be NULL, to see every thread. */
	bool (*wants)(void *context, const struct lsk_burst *burst);
	/* No burst is empty, and each thread's come in order. False ends the run. */
	bool (*visit)(void *context, const struct lsk_burst *burst);
	void *context;
};

struct lsk_replay;

/* NULL if the file has no trace. From here on @symbols knows the threads by their last names. */
struct lsk_replay *lsk_replay_open(struct lsk_stream *stream, struct lsk_symbols *symbols);
void lsk_replay_close(struct lsk_replay *replay);

/* It adds to @totals. Moves last until the replay is closed. */
void lsk_replay_run(struct lsk_replay *replay, struct lsk_replay_span span,
		    const struct lsk_replay_visitor *visitor, struct lsk_replay_totals *totals);
/* For a visitor: the frame that is @distance bytes after a spot. */
const struct lsk_frame *lsk_replay_frame(struct lsk_replay *replay, const struct lsk_spot *spot,
					 uint64_t distance);

/* Those that were taken, with interrupts and the starts of tracing. */
uint64_t lsk_replay_branches(const struct lsk_replay_totals *totals);
uint64_t lsk_replay_gaps(const struct lsk_replay_totals *totals);

#endif
