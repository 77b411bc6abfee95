/* SPDX-License-Identifier: GPL-2.0 */
/* The chunks of one CPU that wait to be filtered, oldest first. All zeroes is empty. */
#ifndef LSK_CAPTURE_FLIGHT_QUEUE_H
#define LSK_CAPTURE_FLIGHT_QUEUE_H

#include "base/memory.h"

struct lsk_flight_queue {
	GQueue chunks; /* Of GBytes. */
	size_t bytes;
	size_t taken; /* Of the first chunk. The reader adds to it. */
};

static inline void lsk_flight_queue_add(struct lsk_flight_queue *queue, const void *bytes,
					size_t size)
{
	if (size)
		g_queue_push_tail(&queue->chunks, g_bytes_new(bytes, size));
	queue->bytes += size;
}

/* What is left of the first chunk, or NULL if there is no chunk. */
static inline const void *lsk_flight_queue_peek(struct lsk_flight_queue *queue, size_t *left)
{
	GBytes *first = g_queue_peek_head(&queue->chunks);

	if (!first)
		return NULL;
	*left = g_bytes_get_size(first) - queue->taken;
	return (const char *)g_bytes_get_data(first, NULL) + queue->taken;
}

static inline void lsk_flight_queue_drop(struct lsk_flight_queue *queue)
{
	g_autoptr(GBytes) first = g_queue_pop_head(&queue->chunks);

	queue->bytes -= g_bytes_get_size(first);
	queue->taken = 0;
}

static inline void lsk_flight_queue_free(struct lsk_flight_queue *queue)
{
	while (queue->chunks.length)
		lsk_flight_queue_drop(queue);
}

#endif
