/* SPDX-License-Identifier: GPL-2.0 */
/* The machine code that a trace ran through, as files, since libipt keeps its caches by file. */
#ifndef LSK_PT_SECTIONS_H
#define LSK_PT_SECTIONS_H

#include "pt/mappings.h"

/* One executable segment of a binary, or one piece of the kernel. */
struct lsk_pt_section {
	struct lsk_binary *binary; /* NULL for the kernel. */
	uint64_t offset;	   /* In the binary's file. For the kernel, its address. */
	size_t size;
	const uint8_t *bytes;
	int fd;
	char path[32];
};

struct lsk_pt_sections {
	struct lsk_stream *stream;
	LSK_VEC(struct lsk_pt_section *) all;
	bool has_kernel;
};

/* NULL if the code cannot be read. It lasts until lsk_pt_sections_free(). */
const struct lsk_pt_section *lsk_pt_sections_find(struct lsk_pt_sections *sections,
						  struct lsk_binary *binary, uint64_t offset);
void lsk_pt_sections_free(struct lsk_pt_sections *sections);

static inline bool lsk_pt_section_has(const struct lsk_pt_section *section,
				      const struct lsk_binary *binary, uint64_t offset)
{
	return section->binary == binary && offset - section->offset < section->size;
}

#endif
