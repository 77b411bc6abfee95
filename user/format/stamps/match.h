/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the message that a stamp belongs to, among those that have begun and not ended. */
#ifndef LSK_FORMAT_STAMPS_MATCH_H
#define LSK_FORMAT_STAMPS_MATCH_H

#include <sys/queue.h>

#include "base/containers/map.h"
#include "format/stamps/reader.h"

/* The first member of whatever the caller keeps for a message. */
struct lsk_match {
	uint64_t id;
	uint32_t first_ring;
	uint32_t last_ring;	    /* The caller sets it at each stage. */
	struct lsk_match *namesake; /* The next younger one of this id. */
	TAILQ_ENTRY(lsk_match) link;
};

TAILQ_HEAD(lsk_match_list, lsk_match);

struct lsk_matcher {
	size_t size;
	/* Told of a message that will get no end, just before it is forgotten. May be NULL. */
	void (*abandon)(void *context, struct lsk_match *match);
	void *context;

	LSK_VEC(uint32_t) pids; /* Of each ring. */
	struct lsk_map oldest;	/* Of each id. */
	struct lsk_match_list by_age;
	struct lsk_match_list spare;
	size_t count;
	uint64_t ambiguous; /* Stamps that fitted several messages. */
};

/* @size is that of the caller's struct. */
void lsk_matcher_init(struct lsk_matcher *matcher, size_t size,
		      void (*abandon)(void *context, struct lsk_match *match), void *context);
/* @release, which may be NULL, frees what the caller has hung on each struct. */
void lsk_matcher_free(struct lsk_matcher *matcher, void (*release)(struct lsk_match *match));

/* For each ring in turn. */
void lsk_matcher_add_ring(struct lsk_matcher *matcher, const json_t *description);
/* The caller's part is zeroed, or as an earlier message left it. */
struct lsk_match *lsk_matcher_begin(struct lsk_matcher *matcher,
				    const struct lsk_stamp_event *stamp);
/* NULL if no message has its id. */
struct lsk_match *lsk_matcher_find(struct lsk_matcher *matcher,
				   const struct lsk_stamp_event *stamp);
void lsk_matcher_end(struct lsk_matcher *matcher, struct lsk_match *match);

#endif
