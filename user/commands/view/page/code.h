/* SPDX-License-Identifier: GPL-2.0 */
/* The functions whose source and instructions the page has. */
#ifndef LSK_COMMANDS_VIEW_PAGE_CODE_H
#define LSK_COMMANDS_VIEW_PAGE_CODE_H

#include "commands/annotate/annotate.h"
#include "commands/view/content.h"

struct lsk_page_listing {
	const struct lsk_annotated_function *function;
	unsigned int event;
};

struct lsk_page_code {
	LSK_VEC(struct lsk_annotation *) annotations; /* One for each event that has samples. */
	LSK_VEC(struct lsk_page_listing) listings;
	struct lsk_map by_symbol; /* By event and symbol: its function. */
	size_t left_out;
};

/* Annotates the hottest, for as long as they fit. */
void lsk_page_code_gather(struct lsk_page_code *code, const struct lsk_content *content);
void lsk_page_code_free(struct lsk_page_code *code);
/* The place of a bucket's instruction among its function's steps, from 1. Or 0. */
uint32_t lsk_page_code_step(const struct lsk_page_code *code,
			    const struct lsk_profile_bucket *bucket);

#endif
