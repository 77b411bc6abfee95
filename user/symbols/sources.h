/* SPDX-License-Identifier: GPL-2.0 */
/* The text of the source files that debug information names. All zeroes is empty. */
#ifndef LSK_SYMBOLS_SOURCES_H
#define LSK_SYMBOLS_SOURCES_H

#include "base/containers/intern.h"
#include "symbols/frames.h"
#include "symbols/own.h"

struct lsk_sources {
	const char *directory; /* NULL, or where to look first, by any tail of a file's path. */
	bool missed;
	struct lsk_intern files;
};

struct lsk_source_line {
	const char *path; /* NULL without line information. Equal paths have one address. */
	unsigned int number;
	const char *text; /* Without its indentation, or NULL if the file cannot be read. */
	struct lsk_srcline srcline;
};

/* The line is the user's own, if it has one. Warns of the first file that is missing, and of each that is newer than its program. */
struct lsk_source_line lsk_sources_find(struct lsk_sources *sources, const struct lsk_frame *frame);
void lsk_sources_free(struct lsk_sources *sources);

#endif
