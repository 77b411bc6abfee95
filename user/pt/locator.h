/* SPDX-License-Identifier: GPL-2.0 */
/* One decoding thread's picture of the traced process's code, which it shares with libipt. */
#ifndef LSK_PT_LOCATOR_H
#define LSK_PT_LOCATOR_H

#include <intel-pt.h>
#include <pthread.h>

#include "pt/moves.h"
#include "pt/texts.h"

/* What all decoding threads read. */
struct lsk_codebase {
	struct lsk_history history;
	pthread_mutex_t lock; /* Guards @texts, and all symbols. */
	struct lsk_texts texts;
};

/* Addresses that hold a part of one text. */
struct lsk_code_window {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	struct lsk_binary *binary;
	const struct lsk_text *text; /* NULL if the code cannot be had. */
	bool shared;		     /* libipt knows it. */
};

struct lsk_locator {
	struct lsk_codebase *codebase;
	struct pt_image *image;
	struct pt_image_section_cache *sections;
	LSK_VEC(const struct lsk_text *) texts; /* Those met, which need no lock. */

	/* The windows are this process's, and hold for this time. */
	uint32_t pid;
	uint64_t from;
	uint64_t until;
	uint64_t now;
	uint32_t generation; /* It changes whenever they are forgotten. */
	LSK_VEC(struct lsk_code_window) windows;
	bool unshared;
};

void lsk_locator_init(struct lsk_locator *locator, struct lsk_codebase *codebase);
void lsk_locator_free(struct lsk_locator *locator);

/* Between calls of libipt's decoder, which must not see its image change. */
void lsk_locator_update(struct lsk_locator *locator, uint32_t pid);

static inline void lsk_locator_move(struct lsk_locator *locator, uint32_t pid, uint64_t time)
{
	locator->now = time;
	if (pid != locator->pid || time < locator->from || time >= locator->until ||
	    locator->unshared)
		lsk_locator_update(locator, pid);
}

struct lsk_spot lsk_locator_spot(struct lsk_locator *locator, uint64_t address);
/* NULL if the code cannot be had. */
const uint8_t *lsk_locator_code(struct lsk_locator *locator, uint64_t address, size_t *size);

#endif
