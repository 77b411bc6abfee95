/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the copies of the stack in a ring's samples into addresses, before they reach the file. */
#ifndef LSK_CAPTURE_STACKS_UNWINDING_H
#define LSK_CAPTURE_STACKS_UNWINDING_H

#include "capture/config.h"
#include "format/description.h"

struct lsk_binaries;
struct lsk_unwinding;

/* Is given whole records, and returns an error or 0. */
typedef int lsk_records_sink(void *context, uint32_t stream, const void *records, size_t size);

/* @start is the capture's description. */
struct lsk_unwinding *lsk_unwinding_new(json_t *start, const struct lsk_config *config,
					struct lsk_binaries *binaries, lsk_records_sink *sink,
					void *context);
void lsk_unwinding_free(struct lsk_unwinding *unwinding);

/* Takes any chunk, and learns from the sideband and the vDSO. */
void lsk_unwinding_feed(struct lsk_unwinding *unwinding, enum lsk_chunk_kind kind,
			const void *bytes, size_t size);
/*
 * Takes a ring's chunk, once it has been fed the sideband up to that time. If it @is_late, the
 * samples keep only their inner frames, and are counted.
 */
int lsk_unwinding_rewrite(struct lsk_unwinding *unwinding, uint32_t stream, const void *records,
			  size_t size, bool is_late);
/* For the description. */
json_t *lsk_unwinding_totals(const struct lsk_unwinding *unwinding);

#endif
