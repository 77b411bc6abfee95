/* SPDX-License-Identifier: GPL-2.0 */
/* Small files such as those of procfs and sysfs. */
#ifndef LSK_BASE_FILES_FILE_H
#define LSK_BASE_FILES_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>
#include <time.h>

#include "base/error.h"

/* For reading. Anything else is not even opened, since that can act or block. Negative if it fails. */
int lsk_file_open_regular(const char *path);
/* The whole file with a NUL after it. NULL if it is unreadable or has more than @limit bytes. */
char *lsk_file_read(const char *path, size_t limit, size_t *size);
/* The first line, without its end, or NULL. */
char *lsk_file_read_line(const char *path_format, ...) LSK_PRINTF(1);

/* To a file that exists, such as a sysctl. */
int lsk_file_write_text(const char *path, const char *text);
int lsk_file_write_all(int fd, const void *bytes, size_t size);

/* One of a file's times. */
static inline int64_t lsk_timespec_ns(struct timespec time)
{
	return (int64_t)((uint64_t)time.tv_sec * 1000000000 + time.tv_nsec);
}

#endif
