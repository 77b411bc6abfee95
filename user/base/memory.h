/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Allocation that cannot fail: it exits with a message instead. Sizes that come from a file are
 * checked against a limit before they get here.
 */
#ifndef LSK_BASE_MEMORY_H
#define LSK_BASE_MEMORY_H

#include <stddef.h>
#include <stdio.h>

#include <glib.h>

#include "base/error.h"

#define LSK_ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define LSK_MIN(a, b)	      ((a) < (b) ? (a) : (b))
#define LSK_MAX(a, b)	      ((a) > (b) ? (a) : (b))
/* For sorting: -1, 0 or 1. */
#define LSK_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define LSK_HUGE_PAGE (2UL << 20)

/* These two give zeroed memory. */
void *lsk_alloc(size_t size) __attribute__((returns_nonnull));
void *lsk_alloc_array(size_t count, size_t size) __attribute__((returns_nonnull));

/* The same for a table that is used all over, where a miss in the TLB costs as much as the rest. */
void *lsk_alloc_table(size_t count, size_t size) __attribute__((returns_nonnull));

void *lsk_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
char *lsk_strdup(const char *text) __attribute__((returns_nonnull));
char *lsk_format(const char *format, ...) LSK_PRINTF(1) __attribute__((returns_nonnull));
/* As open_memstream(). */
FILE *lsk_text_stream(char **text, size_t *size) __attribute__((returns_nonnull));

#endif
