/* SPDX-License-Identifier: GPL-2.0 */
/* Where in the program a cause took its time. */
#ifndef LSK_COMMANDS_TAIL_CAUSES_PLACES_H
#define LSK_COMMANDS_TAIL_CAUSES_PLACES_H

#include "commands/tail/causes/evidence.h"

/* The stacks under which a cause took time. All zeroes is empty. */
struct lsk_clues {
	lsk_weighted_stack_vec stacks;
	uint64_t samples;
	bool has_events; /* Some are of a wait or a fault itself, and so need no second. */
};

/* From those of @windows that are of @stage. */
void lsk_clues_add(struct lsk_clues *clues, const struct lsk_evidence *evidence,
		   const struct lsk_window *windows, size_t count, int stage,
		   const struct lsk_diagnosis *diagnosis);
/* A fault has only its instruction. If that is a library's, the samples there have its callers. */
void lsk_clues_add_fault(struct lsk_clues *clues, const struct lsk_evidence *evidence,
			 const struct lsk_window *window, const struct lsk_spot *spot);
/* Frees them. It gives no place if they are too few to tell. */
struct lsk_place lsk_clues_finish(struct lsk_clues *clues, const struct lsk_evidence *evidence);
/* Both at once. */
struct lsk_place lsk_windows_place(const struct lsk_evidence *evidence,
				   const struct lsk_window *windows, size_t count, int stage,
				   const struct lsk_diagnosis *diagnosis);

struct lsk_place_total {
	struct lsk_place place;
	double ns;
};

/* Finds the place with most time. All zeroes is empty. */
typedef LSK_VEC(struct lsk_place_total) lsk_place_tally;

void lsk_place_tally_add(lsk_place_tally *tally, const struct lsk_place *place, double ns);
/* Frees it. */
struct lsk_place lsk_place_tally_finish(lsk_place_tally *tally);

#endif
