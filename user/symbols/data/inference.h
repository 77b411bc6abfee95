/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The address of each load and store of a function. Variables give registers their types, and those
 * are carried along every way through the code until nothing changes.
 */
#ifndef LSK_SYMBOLS_DATA_INFERENCE_H
#define LSK_SYMBOLS_DATA_INFERENCE_H

#include "symbols/data/transfer.h"

struct lsk_inferred_access {
	uint64_t address; /* The instruction's. */
	struct lsk_memory_operands operands;
};

typedef LSK_VEC(struct lsk_inferred_access) lsk_inferred_access_vec;

/* Adds them by address. @function is a DIE of @image's. */
void lsk_accesses_infer(lsk_inferred_access_vec *accesses, struct lsk_types *types,
			const struct lsk_image *image, Dwarf_Die *function);

#endif
