// SPDX-License-Identifier: GPL-2.0
#include "base/memory.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void *checked(void *memory)
{
	if (!memory) {
		lsk_note("out of memory; free some, or give a smaller input");
		_exit(1);
	}
	return memory;
}

void *lsk_alloc(size_t size)
{
	return lsk_alloc_array(1, size);
}

void *lsk_alloc_array(size_t count, size_t size)
{
	return checked(calloc(LSK_MAX(count, 1), LSK_MAX(size, 1)));
}

void *lsk_alloc_table(size_t count, size_t size)
{
	char *table = lsk_alloc_array(count, size);
	size_t unaligned = -(uintptr_t)table % LSK_HUGE_PAGE;

	if (count * size >= unaligned + LSK_HUGE_PAGE)
		madvise(table + unaligned, (count * size - unaligned) & -LSK_HUGE_PAGE,
			MADV_HUGEPAGE);
	return table;
}

void *lsk_resize(void *memory, size_t count, size_t size)
{
	return checked(reallocarray(memory, LSK_MAX(count, 1), LSK_MAX(size, 1)));
}

char *lsk_strdup(const char *text)
{
	return checked(strdup(text));
}

char *lsk_format(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	return checked(text);
}

FILE *lsk_text_stream(char **text, size_t *size)
{
	return checked(open_memstream(text, size));
}
