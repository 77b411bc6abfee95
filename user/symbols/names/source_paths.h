/* SPDX-License-Identifier: GPL-2.0 */
/* Short names for source files: as much of the end of a path as tells it from the others. */
#ifndef LSK_SYMBOLS_NAMES_SOURCE_PATHS_H
#define LSK_SYMBOLS_NAMES_SOURCE_PATHS_H

#include "base/containers/intern.h"

/* All zeroes is empty. */
struct lsk_source_paths {
	struct lsk_intern by_file_name;
	struct lsk_intern short_names;
};

void lsk_source_paths_add(struct lsk_source_paths *paths, const char *path);
/*
 * Such as "book.c" or "slice/mod.rs". It differs from the names of all in @nearby, and of all that
 * @named has given. A path keeps its first name, which lasts as long as @named.
 */
const char *lsk_source_paths_shorten(struct lsk_source_paths *named,
				     const struct lsk_source_paths *nearby, const char *path);
void lsk_source_paths_free(struct lsk_source_paths *paths);

#endif
