/* SPDX-License-Identifier: GPL-2.0 */
/* The machine code that a trace ran through, as files, since libipt keeps its caches by file. */
#ifndef LSK_PT_TEXTS_H
#define LSK_PT_TEXTS_H

#include "symbols/history.h"

/* One executable segment of a binary, or one piece of the kernel. */
struct lsk_text {
	struct lsk_binary *binary; /* NULL for the kernel. */
	uint64_t offset;	   /* In the binary's file. For the kernel, its address. */
	size_t size;
	const uint8_t *bytes;
	int fd;
	char path[32];
};

struct lsk_texts {
	struct lsk_stream *stream;
	LSK_VEC(struct lsk_text *) all;
	bool has_kernel;
};

/* NULL if the code cannot be had. It lasts until lsk_texts_free(). */
const struct lsk_text *lsk_texts_find(struct lsk_texts *texts, struct lsk_binary *binary,
				      uint64_t offset);
void lsk_texts_free(struct lsk_texts *texts);

static inline bool lsk_text_has(const struct lsk_text *text, const struct lsk_binary *binary,
				uint64_t offset)
{
	return text->binary == binary && offset - text->offset < text->size;
}

#endif
