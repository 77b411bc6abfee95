/* SPDX-License-Identifier: GPL-2.0 */
/* Reads fields from bytes that may be too few. Past the end it gives zeroes, and remembers. */
#ifndef LSK_FORMAT_CURSOR_H
#define LSK_FORMAT_CURSOR_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct lsk_cursor {
	const char *at;
	size_t left;
	bool overrun;
};

/* Steps over @count items of @size bytes. Returns the first, or NULL. */
static inline const void *lsk_cursor_take(struct lsk_cursor *cursor, uint64_t count, size_t size)
{
	const char *at = cursor->at;
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes) || bytes > cursor->left) {
		cursor->overrun = true;
		cursor->left = 0;
		return NULL;
	}
	cursor->at += bytes;
	cursor->left -= bytes;
	return at;
}

static inline uint64_t lsk_cursor_number(struct lsk_cursor *cursor, size_t size)
{
	const void *at = lsk_cursor_take(cursor, 1, size);
	uint64_t value = 0;

	if (at)
		memcpy(&value, at, size);
	return value;
}

static inline uint32_t lsk_cursor_u32(struct lsk_cursor *cursor)
{
	return lsk_cursor_number(cursor, sizeof(uint32_t));
}

static inline uint64_t lsk_cursor_u64(struct lsk_cursor *cursor)
{
	return lsk_cursor_number(cursor, sizeof(uint64_t));
}

/* Steps over @size bytes, and returns the string that they start with, or "". */
static inline const char *lsk_cursor_text(struct lsk_cursor *cursor, size_t size)
{
	const char *text = lsk_cursor_take(cursor, size, 1);

	if (text && memchr(text, '\0', size))
		return text;
	cursor->overrun = true;
	return "";
}

#endif
