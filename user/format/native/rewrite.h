/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a sample again, with addresses in place of its copy of the stack. */
#ifndef LSK_FORMAT_NATIVE_REWRITE_H
#define LSK_FORMAT_NATIVE_REWRITE_H

#include "base/containers/vec.h"
#include "format/hardware/pebs.h"

typedef LSK_VEC(uint64_t) lsk_word_vec;

struct lsk_rewrite {
	const struct lsk_record *record; /* A sample, or a batch of which @raw is one record. */
	unsigned int pebs_format;
	/* If not NULL, the PEBS record is written as @pebs has it. */
	const uint64_t *raw;
	struct lsk_pebs pebs;
	bool is_in_exec; /* The thread is between two programs, and has no user stack. */
	bool drops_lbrs;

	/* With none, the sample keeps the user addresses that it has. */
	const uint64_t *addresses;
	size_t count;
	bool first_is_function;
};

void lsk_words_add(lsk_word_vec *words, const void *more, size_t count);
void lsk_rewrite_sample(lsk_word_vec *words, const struct lsk_rewrite *rewrite);

/* The record or part at @at, if all of it lies before @end. */
const struct lsk_record *lsk_record_at(const void *at, const void *end);
/* The first of that type, or NULL. */
const struct lsk_record *lsk_sample_part_find(const struct lsk_record *sample, uint8_t type);

/* Both stop at one that is malformed. */
#define lsk_records_for_each(record, bytes, size)                          \
	for (const struct lsk_record *record =                             \
		     lsk_record_at(bytes, (const char *)(bytes) + (size)); \
	     record;                                                       \
	     record = lsk_record_at(record + record->words, (const char *)(bytes) + (size)))
#define lsk_parts_for_each(part, sample)                                                          \
	for (const struct lsk_record *part = lsk_record_at(                                       \
		     (const struct lsk_record_sample *)(sample) + 1, (sample) + (sample)->words); \
	     part; part = lsk_record_at(part + part->words, (sample) + (sample)->words))

#endif
