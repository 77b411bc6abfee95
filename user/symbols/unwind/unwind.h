/* SPDX-License-Identifier: GPL-2.0 */
/* From what a sample recorded to its frames, each caller checked against the code. */
#ifndef LSK_SYMBOLS_UNWIND_UNWIND_H
#define LSK_SYMBOLS_UNWIND_UNWIND_H

#include "symbols/tasks.h"
#include "symbols/unwind/links.h"

#define LSK_SITE_CACHE_SIZE (1U << 14)

/* A frame as it was unwound. */
struct lsk_unwound {
	uint64_t ip;  /* Where it was interrupted, or its return address. */
	uint64_t cfa; /* The stack pointer before it was called, or 0 if that is unknown. */
	struct lsk_site *site; /* NULL only in the first frame, if nothing is mapped there. */
};

typedef LSK_VEC(struct lsk_unwound) lsk_unwound_vec;

struct lsk_unwinder {
	struct lsk_objects *objects;
	const struct lsk_description *description;
	struct lsk_links links;
	LSK_VEC(struct lsk_site *) sites; /* The last sample's, innermost first. */
	lsk_unwound_vec frames;		  /* The last snapshot's, */
	LSK_VEC(uint64_t) addresses;	  /* and their addresses. */
	struct lsk_cached_site {
		uint64_t version;
		uint64_t address;
		struct lsk_site *site;
	} cache[LSK_SITE_CACHE_SIZE];
};

/* @space may be NULL. */
struct lsk_site *lsk_unwinder_site(struct lsk_unwinder *unwinder, const struct lsk_space *space,
				   uint64_t address, bool inexact);
/* NULL where no code is mapped. If @returns, @address is a return address. */
struct lsk_site *lsk_unwinder_mapped_site(struct lsk_unwinder *unwinder,
					  const struct lsk_space *space, uint64_t address,
					  bool returns);
enum lsk_stack_state lsk_unwinder_run(struct lsk_unwinder *unwinder, const struct lsk_space *space,
				      const struct lsk_sample *sample);
void lsk_unwinder_free(struct lsk_unwinder *unwinder);

#endif
