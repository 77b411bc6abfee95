/* SPDX-License-Identifier: GPL-2.0 */
/* The type and the member that an instruction loads or stores. */
#ifndef LSK_SYMBOLS_DATA_FIELDS_H
#define LSK_SYMBOLS_DATA_FIELDS_H

#include "symbols/data/inference.h"
#include "symbols/types.h"

/* Why an access has no type. */
enum lsk_untyped {
	LSK_TYPED,
	LSK_UNTYPED_IMPRECISE,
	LSK_UNTYPED_NO_CODE,
	LSK_UNTYPED_NO_ACCESS,
	LSK_UNTYPED_NO_DEBUG_INFO,
	LSK_UNTYPED_NO_VARIABLE,
	LSK_UNTYPED_SEVERAL,
	LSK_UNTYPED_DECLARED,
	LSK_UNTYPED_OUTSIDE,
	LSK_UNTYPED_THREAD_LOCAL,
	LSK_UNTYPED_REASONS
};

/* Equal ones have one address. */
struct lsk_field {
	enum lsk_untyped untyped;
	/* The outermost of the user's own, if there is one. Or "[stack]", "[static]" or "[unknown]". */
	const char *type;
	const char *name; /* Such as "levels[].price". NULL for a scalar, and if it is not known. */
	bool has_offset;
	uint64_t offset;
	/* From that type inward. The first alone if there is no offset. */
	LSK_VEC(struct lsk_path_step) steps;
};

/* Of an instruction's load, and of its store. */
struct lsk_field_pair {
	const struct lsk_field *fields[2];
};

/* All zeroes is empty. Its fields last as long as it and the frames' symbols both do. */
struct lsk_fields {
	struct lsk_inferences inferences;
	LSK_VEC(struct lsk_field_pair) by_frame; /* By its id. Both are NULL until asked for. */
	struct lsk_intern by_identity;
	struct lsk_intern names;
};

/* Never NULL. The first call for a function reads all of its code. */
const struct lsk_field *lsk_fields_find(struct lsk_fields *fields, const struct lsk_frame *frame,
					bool store);
/* Its load's or else its store's. NULL if neither has a type of the program's. */
const struct lsk_field *lsk_fields_find_typed(struct lsk_fields *fields,
					      const struct lsk_frame *frame);
/* Whether the instruction writes to memory, other than by a push or a call. */
bool lsk_fields_is_store(struct lsk_fields *fields, const struct lsk_frame *frame);
void lsk_fields_free(struct lsk_fields *fields);

const struct lsk_field *lsk_field_untyped(enum lsk_untyped reason);
/* Such as "Order.price" or "double", newly allocated. NULL for NULL, and for a type in brackets. */
char *lsk_field_format(const struct lsk_field *field);
/* Its key in JSON, and its words. */
const char *lsk_untyped_name(enum lsk_untyped reason);
const char *lsk_untyped_text(enum lsk_untyped reason);

#endif
