/* SPDX-License-Identifier: GPL-2.0 */
/* Which code is the user's own, as against the kernel's, a library's or a language runtime's. */
#ifndef LSK_SYMBOLS_OWN_H
#define LSK_SYMBOLS_OWN_H

#include "symbols/types.h"

/* For a frame of a stack that has its inlined functions. */
bool lsk_frame_is_own(const struct lsk_frame *frame);

/* Of the functions that are inlined at an instruction, the innermost own one. Or else @frame. */
const struct lsk_frame *lsk_frame_own_level(const struct lsk_frame *frame);

/* Equal lines have one address. */
struct lsk_srcline {
	const char
		*line; /* The user's own, if the instruction has one. NULL if it has none at all. */
	const char *library; /* The innermost, if that is another. */
};

/* @frame may be NULL. */
struct lsk_srcline lsk_frame_srcline(const struct lsk_frame *frame);

static inline bool lsk_srclines_are_same(struct lsk_srcline a, struct lsk_srcline b)
{
	return a.line == b.line && a.library == b.library;
}

/* The rule's parts. Each takes a path, or a function's name as it is shown. */
bool lsk_path_is_system_library(const char *path);
bool lsk_path_is_library_source(const char *path);
bool lsk_name_is_of_runtime(const char *name);

#endif
