/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The address of each load and store of a function. Variables give registers their types, and those
 * are carried along every way through the code until nothing changes.
 */
#ifndef LSK_SYMBOLS_DATA_INFERENCE_H
#define LSK_SYMBOLS_DATA_INFERENCE_H

#include "symbols/data/transfer.h"

/* All zeroes is empty. */
struct lsk_inferences {
	struct lsk_types types;
	struct lsk_map by_function;
	unsigned int depth; /* Of the callers that are being read. */
};

/*
 * Of the instruction at @address in @function, which is a DIE of @image's. NULL if it has no access.
 * The first call for a function reads all of its code.
 */
const struct lsk_memory_operands *lsk_inferences_find(struct lsk_inferences *inferences,
						      const struct lsk_image *image,
						      Dwarf_Die *function, uint64_t address);
void lsk_inferences_free(struct lsk_inferences *inferences);

#endif
