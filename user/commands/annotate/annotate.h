/* SPDX-License-Identifier: GPL-2.0 */
/* Functions instruction by instruction, with their samples and what the branch records say. */
#ifndef LSK_COMMANDS_ANNOTATE_ANNOTATE_H
#define LSK_COMMANDS_ANNOTATE_ANNOTATE_H

#include "commands/annotate/operands.h"
#include "query/branches/edge_index.h"
#include "query/branches/timing.h"
#include "query/profile.h"
#include "symbols/data/fields.h"
#include "symbols/sources.h"

/* Each real is NaN where it is not known. */
struct lsk_annotated_step {
	const struct lsk_frame *frame;
	char *text;		       /* NULL if the code cannot be read. */
	const struct lsk_field *field; /* NULL unless it loads or stores a type of the program's. */
	struct lsk_source_line line;
	struct lsk_tally tally;
	double percent; /* Of its function. */
	double executions;
	double taken_percent;
	double mispredict_percent; /* Of the times that it was taken. */
	double cycles;		   /* From the taken branch before, when it was taken. */
	const struct lsk_timed_block
		*block; /* Of those that it ends, the one with most cycles. Or NULL. */
	bool is_target; /* Of a jump in its function. */
};

struct lsk_annotated_function {
	const struct lsk_symbol *symbol;
	struct lsk_tally tally;
	double percent; /* Of all that the filters on time and threads keep. */
	LSK_VEC(const struct lsk_profile_bucket *) buckets;
	/* Without its code, only the sampled addresses. */
	LSK_VEC(struct lsk_annotated_step) steps;
};

struct lsk_annotation {
	const struct lsk_profile *profile;
	unsigned int event;
	struct lsk_edge_index index;
	lsk_timed_block_vec blocks;
	struct lsk_map block_of_branch; /* By its frame's id. */
	struct lsk_sources sources;
	enum lsk_syntax syntax;
	struct lsk_variables variables;
	struct lsk_fields fields;
	LSK_VEC(struct lsk_annotated_function *) functions; /* The hottest first. */
};

/*
 * Finds the sampled functions that @filter keeps. They have no steps until they are filled.
 * @branches and @filter may be NULL.
 */
void lsk_annotation_gather(struct lsk_annotation *annotation, const struct lsk_profile *profile,
			   const struct lsk_branches *branches, unsigned int event,
			   struct lsk_filter *filter);
void lsk_annotation_fill(struct lsk_annotation *annotation,
			 struct lsk_annotated_function *function);
void lsk_annotation_free(struct lsk_annotation *annotation);

/* Of a filled function: the last step at or before @address. There is one. */
struct lsk_annotated_step *lsk_annotated_step_holding(const struct lsk_annotated_function *function,
						      uint64_t address);
/* Whether it, or one that is a few instructions away, is known to have run. */
bool lsk_annotated_step_is_near_use(const struct lsk_annotated_function *function, size_t index);

#endif
