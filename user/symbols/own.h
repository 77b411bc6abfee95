/* SPDX-License-Identifier: GPL-2.0 */
/* Which code is the user's own, as against the kernel's, a library's or a language runtime's. */
#ifndef LSK_SYMBOLS_OWN_H
#define LSK_SYMBOLS_OWN_H

#include "symbols/types.h"

/* For a frame of a stack that has its inlined functions. */
bool lsk_frame_is_own(const struct lsk_frame *frame);

/* The rule's parts. Each takes a path, or a function's name as it is shown. */
bool lsk_path_is_system_library(const char *path);
bool lsk_path_is_library_source(const char *path);
bool lsk_name_is_of_runtime(const char *name);

#endif
