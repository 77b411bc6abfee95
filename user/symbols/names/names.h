/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A function's name is short, as perf shows it, unless that would be another function's too. Then
 * it also has whichever of its details tell the two apart.
 */
#ifndef LSK_SYMBOLS_NAMES_NAMES_H
#define LSK_SYMBOLS_NAMES_NAMES_H

#include "base/containers/intern.h"
#include "symbols/elf/image.h"

/* In the order in which they are tried. */
enum lsk_detail {
	LSK_DETAIL_SIGNATURE, /* The name with its parameters, or with Rust's type arguments. */
	LSK_DETAIL_VARIANT,   /* Which of the compiler's copies of one function it is. */
	LSK_DETAIL_FILE,
	LSK_DETAIL_PLACE,   /* The file with its directory or, if it is inlined, with the line. */
	LSK_DETAIL_ORDINAL, /* By address. */
	LSK_DETAILS
};

/* Its texts are interned. A detail is "" if it has none, and NULL if nobody has asked yet. */
struct lsk_name {
	const char *brief;
	const char *details[LSK_DETAILS];
	unsigned int shown; /* A bit for each detail. */
};

/* Finds the functions of a symbol table that share a name. Zero it, then set the first three. */
struct lsk_namesakes {
	struct lsk_intern *texts;
	const struct lsk_symtab *symtab;
	struct lsk_image *image; /* NULL for the kernel. */

	/* Chains of functions, counted from 1. Those of one name are in one chain, among others. */
	uint32_t *firsts;
	uint32_t *nexts;
	uint32_t *hashes;
	struct lsk_map names; /* Of those that have had to be compared. */
	struct lsk_map
		compared; /* Their hashes. A template's instances may be thousands with one. */
	struct lsk_map by_brief; /* Their numbers, by that name's address. */
};

/* Both are for a named extent of the table. The first is quick, and NULL if another may have the name. */
const char *lsk_namesakes_sole_name(struct lsk_namesakes *namesakes,
				    const struct lsk_extent *extent);
struct lsk_name lsk_namesakes_name(struct lsk_namesakes *namesakes,
				   const struct lsk_extent *extent);
/* It shows its signature if a function of the table has its name and another signature. */
struct lsk_name lsk_namesakes_name_inlined(struct lsk_namesakes *namesakes,
					   const struct lsk_inlined *inlined);
void lsk_namesakes_free(struct lsk_namesakes *namesakes);

/* Makes both show the first detail in which they differ. */
void lsk_names_distinguish(struct lsk_name *a, struct lsk_name *b);
/* With the details that it shows, newly allocated. */
char *lsk_name_format(const struct lsk_name *name);
/* Whether @text is the name, with any of its details or none. */
bool lsk_name_matches(const struct lsk_name *name, const char *text);

#endif
