/* SPDX-License-Identifier: GPL-2.0 */
/* Lets stamps be read from the middle of a run, where their rings' descriptions have long passed. */
#ifndef LSK_CAPTURE_LIVE_STAMPS_H
#define LSK_CAPTURE_LIVE_STAMPS_H

#include "base/containers/map.h"
#include "format/native/writer.h"

/* All zeroes is empty. */
struct lsk_live_rings {
	struct lsk_map descriptions; /* By a ring's number in the whole run. */
};

/* Takes the descriptions that a STAMPS chunk has. */
void lsk_live_rings_feed(struct lsk_live_rings *rings, const void *chunk, size_t size);
/* Forgets those of a thread or, for a @tid of 0, of the whole process. */
void lsk_live_rings_forget(struct lsk_live_rings *rings, uint32_t pid, uint32_t tid);
/* @numbers, which is empty for a file's first chunk, has the rings that the file has described. */
int lsk_live_rings_write(const struct lsk_live_rings *rings, struct lsk_map *numbers,
			 const void *chunk, size_t size, struct lsk_writer *writer);
void lsk_live_rings_free(struct lsk_live_rings *rings);

#endif
