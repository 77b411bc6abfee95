/* SPDX-License-Identifier: GPL-2.0 */
/* The files whose symbols are missing, and what would supply them. */
#ifndef LSK_SYMBOLS_FILES_MISSING_H
#define LSK_SYMBOLS_FILES_MISSING_H

#include "base/containers/vec.h"

/* All zeroes is empty. */
struct lsk_missing {
	LSK_VEC(char *) unreadable; /* Each is a path with its reason. */
	LSK_VEC(char *) stripped;
};

void lsk_missing_add_unreadable(struct lsk_missing *missing, const char *root, const char *path,
				const char *reason);
void lsk_missing_add_stripped(struct lsk_missing *missing, const char *path);
/* Warns of them all in one line, and frees them. */
void lsk_missing_finish(struct lsk_missing *missing);
/* Frees them without a word. */
void lsk_missing_forget(struct lsk_missing *missing);

#endif
