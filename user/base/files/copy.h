/* SPDX-License-Identifier: GPL-2.0 */
/* Files that appear whole or not at all. They and any new directories are for their owner alone. */
#ifndef LSK_BASE_FILES_COPY_H
#define LSK_BASE_FILES_COPY_H

#include <stddef.h>

/* All of the regular file @from, wherever its position is. */
int lsk_copy_file(int from, const char *path);
int lsk_copy_bytes(const void *bytes, size_t size, const char *path);

#endif
