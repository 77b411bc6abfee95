/* SPDX-License-Identifier: GPL-2.0 */
/* The traced process's code as one decoding thread sees it, and as libipt's image. */
#ifndef LSK_PT_MEMORY_H
#define LSK_PT_MEMORY_H

#include <pthread.h>

#include "pt/blocks.h"
#include "pt/sections.h"

/* What all decoding threads read. */
struct lsk_pt_shared {
	struct lsk_pt_mappings mappings;
	pthread_mutex_t lock; /* Guards @sections, and all symbols. */
	struct lsk_pt_sections sections;
};

/* Addresses that hold a part of one section. */
struct lsk_pt_window {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	struct lsk_binary *binary;
	const struct lsk_pt_section *section; /* NULL if the code cannot be read. */
	bool in_image;			      /* libipt knows it. */
};

struct lsk_pt_memory {
	struct lsk_pt_shared *shared;
	struct pt_image *image;
	struct pt_image_section_cache *cache;
	LSK_VEC(const struct lsk_pt_section *)
	sections; /* Those already found, which need no lock. */

	/* The windows are this process's, and hold for this time. */
	uint32_t pid;
	uint64_t from;
	uint64_t until;
	uint64_t now;
	uint32_t generation; /* It changes whenever they are forgotten. */
	LSK_VEC(struct lsk_pt_window) windows;
	bool has_new; /* Some are not in libipt's image yet. */
};

void lsk_pt_memory_init(struct lsk_pt_memory *memory, struct lsk_pt_shared *shared);
void lsk_pt_memory_free(struct lsk_pt_memory *memory);

/* Between calls of libipt's decoder, which must not see its image change. */
void lsk_pt_memory_update(struct lsk_pt_memory *memory, uint32_t pid);

static inline void lsk_pt_memory_seek(struct lsk_pt_memory *memory, uint32_t pid, uint64_t time)
{
	memory->now = time;
	if (pid != memory->pid || time < memory->from || time >= memory->until || memory->has_new)
		lsk_pt_memory_update(memory, pid);
}

struct lsk_pt_location lsk_pt_memory_location(struct lsk_pt_memory *memory, uint64_t address);
/* NULL if the code cannot be read. */
const uint8_t *lsk_pt_memory_code(struct lsk_pt_memory *memory, uint64_t address, size_t *size);

#endif
