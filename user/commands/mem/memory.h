/* SPDX-License-Identifier: GPL-2.0 */
/* A capture's loads and stores, in several groupings at once. */
#ifndef LSK_COMMANDS_MEM_MEMORY_H
#define LSK_COMMANDS_MEM_MEMORY_H

#include "commands/mem/sharing.h"
#include "query/profile.h"

/* Zero it, then add the groupings with their keys, and set @with_sharing. */
struct lsk_memory {
	LSK_VEC(struct lsk_accesses) groupings;
	bool with_sharing;

	struct lsk_profile profile;
	struct lsk_accesses wholes;
	struct lsk_sharing sharing;
	struct lsk_variables variables;
	struct lsk_fields fields;
	unsigned int keys; /* Of all groupings. */
	uint64_t accesses; /* The samples with a data address or a data source. */
	uint64_t
		by_instruction; /* The others that count: they are precise, and at a load or a store. */
	uint64_t untyped[LSK_UNTYPED_REASONS]; /* Of both, if a grouping is by type. */
	bool has_levels;
	const struct lsk_described_cpu *unknown_cpu; /* One whose data sources are not decoded. */
};

/* Fails if no sample is an access. Free @memory either way. */
int lsk_memory_read(struct lsk_memory *memory, struct lsk_reader *reader);
void lsk_memory_free(struct lsk_memory *memory);

#endif
