/* SPDX-License-Identifier: GPL-2.0 */
/* An address of which the type is known, and the member that lies there. */
#ifndef LSK_SYMBOLS_DATA_POINTER_H
#define LSK_SYMBOLS_DATA_POINTER_H

#include "symbols/data/data_type.h"

#define LSK_PATH_STEPS 32

/* It is @offset, and any multiple of @stride, from the start of a @type. */
struct lsk_pointer {
	const struct lsk_type *type;
	/* Or NULL. A container keeps pointers to a base class, or to bytes, that are its items. */
	const struct lsk_type *item;
	int64_t offset;
	uint64_t stride;
};

struct lsk_path_step {
	const struct lsk_type *type;
	uint64_t offset; /* In that. Of an array whose index varies, it is in the first element. */
	const struct lsk_member *member; /* That led here. NULL at first, and for an element. */
	bool index_varies;		 /* Of an element. */
};

/* From the outermost type to a scalar or a pointer, or to a union whose members overlap there. */
struct lsk_member_path {
	struct lsk_path_step steps[LSK_PATH_STEPS];
	size_t depth;
	bool member_varies; /* The stride is no array's, so only the first step holds. */
	struct lsk_pointer
		loaded; /* What a load from there gives. It has no type if that is no pointer. */
};

/* False if no member is known to lie there. */
bool lsk_pointer_follow(struct lsk_member_path *path, struct lsk_pointer pointer);
/* Whether both can be one address, with @inner's object in @outer's. */
bool lsk_pointer_holds(struct lsk_pointer outer, struct lsk_pointer inner);
/* For one outside its object: the same address in an @outer, if only one of its members can be that. */
bool lsk_pointer_widen(struct lsk_pointer *pointer, const struct lsk_type *outer);
/* What is true of both. False if nothing is. */
bool lsk_pointer_join(struct lsk_pointer *joined, struct lsk_pointer a, struct lsk_pointer b);

uint64_t lsk_stride_join(uint64_t a, uint64_t b);

#endif
