/* SPDX-License-Identifier: GPL-2.0 */
/* Carries chunks from any thread to one that compresses and writes, so that no drain waits on it. */
#ifndef LSK_CAPTURE_SPOOL_H
#define LSK_CAPTURE_SPOOL_H

#include <stdbool.h>

#include "capture/config.h"
#include "capture/flight/flight.h"
#include "capture/live/history.h"

struct lsk_binaries;
struct lsk_spool;

/* Both are the spool's until lsk_spool_close(). Chunks pass through @flight unless it is NULL. */
struct lsk_spool *lsk_spool_open(struct lsk_writer *writer, struct lsk_flight *flight);
/* Before the first chunk: they go to @history, and there need be no writer. */
void lsk_spool_divert(struct lsk_spool *spool, struct lsk_history *history);
/* Before the first chunk: samples reach the file with addresses, and no copy of the stack. */
void lsk_spool_unwind(struct lsk_spool *spool, json_t *start, const struct lsk_config *config,
		      struct lsk_binaries *binaries);
/* Writes what is queued, and says whether everything was written. */
int lsk_spool_close(struct lsk_spool *spool);

/*
 * Room for a chunk, to be filled and pushed. It waits if the disk is far behind, which shows as
 * counted losses in the rings and not as memory without bound.
 */
void *lsk_spool_reserve(struct lsk_spool *spool, enum lsk_chunk_kind kind, uint32_t stream,
			size_t size);
void lsk_spool_push(struct lsk_spool *spool, void *bytes);

/* Both at once, for bytes that exist already. Nothing is written for a @size of 0. */
void lsk_spool_add(struct lsk_spool *spool, enum lsk_chunk_kind kind, uint32_t stream,
		   const void *bytes, size_t size);
/* Takes the reference. */
void lsk_spool_add_json(struct lsk_spool *spool, enum lsk_chunk_kind kind, json_t *object);

/*
 * Unwinding needs the mappings. While the descriptor, if it is not -1, is readable, the recorder
 * should ask, spool the sideband, and say up to when that is complete.
 */
int lsk_spool_sideband_fd(const struct lsk_spool *spool);
bool lsk_spool_wants_sideband(struct lsk_spool *spool);
void lsk_spool_set_sideband_time(struct lsk_spool *spool, uint64_t tsc);

/* A write has failed, and chunks are being thrown away. */
bool lsk_spool_has_failed(const struct lsk_spool *spool);

#endif
