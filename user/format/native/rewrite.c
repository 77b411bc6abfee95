// SPDX-License-Identifier: GPL-2.0
#include "format/native/rewrite.h"

#include <string.h>

#define WORDS(type) (sizeof(struct type) / sizeof(uint64_t))

const struct lsk_record *lsk_record_at(const void *at, const void *end)
{
	const struct lsk_record *record = at;
	ptrdiff_t room = ((const char *)end - (const char *)at) / (ptrdiff_t)sizeof(uint64_t);

	return room > 0 && record->words && record->words <= room ? record : NULL;
}

const struct lsk_record *lsk_sample_part_find(const struct lsk_record *sample, uint8_t type)
{
	lsk_parts_for_each(part, sample) {
		if (part->type == type)
			return part;
	}
	return NULL;
}

void lsk_words_add(lsk_word_vec *words, const void *more, size_t count)
{
	memcpy(lsk_vec_reserve(words, words->count + count) + words->count, more,
	       count * sizeof(uint64_t));
	words->count += count;
}

static void pebs_add(lsk_word_vec *words, const struct lsk_rewrite *rewrite)
{
	uint64_t *at =
		lsk_vec_reserve(words, words->count + 1 + rewrite->pebs.words) + words->count;
	struct lsk_record head = { LSK_PART_PEBS, .arg = 1 };

	head.words = 1 + lsk_pebs_write(rewrite->pebs_format, rewrite->raw, &rewrite->pebs, at + 1);
	memcpy(at, &head, sizeof(head));
	words->count += head.words;
}

static bool part_is_replaced(const struct lsk_record *part, const struct lsk_rewrite *rewrite)
{
	return part->type == LSK_PART_USER_SNAPSHOT || part->type == LSK_PART_USER_BELOW ||
	       (part->type == LSK_PART_USER_STACK && (rewrite->count || rewrite->is_in_exec)) ||
	       ((part->type == LSK_PART_LBR || part->type == LSK_PART_BRANCHES) &&
		rewrite->drops_lbrs) ||
	       (part->type == LSK_PART_PEBS && rewrite->raw);
}

/* @used words of the record are written. */
static void stack_add(lsk_word_vec *words, const struct lsk_rewrite *rewrite, size_t used)
{
	size_t count = LSK_MIN(rewrite->count, used < UINT16_MAX ? UINT16_MAX - used - 1 : 0);
	const struct lsk_record head = { LSK_PART_USER_STACK,
					 rewrite->first_is_function ? LSK_PART_FUNCTION : 0,
					 1 + count, count };

	if (!count)
		return;
	lsk_words_add(words, &head, 1);
	lsk_words_add(words, rewrite->addresses, count);
}

void lsk_rewrite_sample(lsk_word_vec *words, const struct lsk_rewrite *rewrite)
{
	const struct lsk_record *record = rewrite->record;
	bool is_batch = record->type == LSK_RECORD_PEBS;
	struct lsk_record_sample sample = { 0 };
	size_t start = words->count;

	memcpy(&sample, record, is_batch ? sizeof(struct lsk_record_pebs) : sizeof(sample));
	/* A PEBS part has the event and the address, and zeroes take no room in the file. */
	if (rewrite->raw) {
		sample.head.arg = 0;
		sample.ip = 0;
	}
	sample.head.type = LSK_RECORD_SAMPLE;
	sample.head.flags |= rewrite->is_in_exec ? LSK_SAMPLE_NO_USER : 0;
	lsk_words_add(words, &sample, WORDS(lsk_record_sample));
	if (rewrite->raw)
		pebs_add(words, rewrite);
	if (!is_batch) {
		lsk_parts_for_each(part, record) {
			if (!part_is_replaced(part, rewrite))
				lsk_words_add(words, part, part->words);
		}
	}
	stack_add(words, rewrite, words->count - start);
	sample.head.words = words->count - start;
	memcpy(words->items + start, &sample.head, sizeof(sample.head));
}
