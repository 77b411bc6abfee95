/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The last seconds of a capture that has no end, in bounded memory. It takes the place of the file,
 * and can be written as one at any time and from any thread.
 */
#ifndef LSK_CAPTURE_LIVE_HISTORY_H
#define LSK_CAPTURE_LIVE_HISTORY_H

#include <stdbool.h>

#include "format/native/writer.h"

/* Rings and stamps reach it within this time. */
#define LSK_HISTORY_DELAY_US 1000000

struct lsk_history;

struct lsk_history *lsk_history_new(int64_t keep_us);
void lsk_history_free(struct lsk_history *history);

/*
 * In place of lsk_writer_add(). @now_us is on any clock that does not go back. An END chunk may come
 * again and again, with the totals so far.
 */
int lsk_history_add(struct lsk_history *history, int64_t now_us, enum lsk_chunk_kind kind,
		    uint32_t stream, const void *bytes, size_t size);
/* Until @is_over, the newest stamps are left out, as the kernel's events around them may be. */
int lsk_history_write(struct lsk_history *history, bool is_over, struct lsk_writer *writer);
/* It changes when the names of code may have, as with new JIT code. */
uint64_t lsk_history_names_version(struct lsk_history *history);

#endif
