// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/progress.h"
#include "base/text.h"

#define MESSAGE_MAX 2048

static _Thread_local char message[MESSAGE_MAX];
static bool notes_are_silent;

void lsk_error_set(const char *format, ...)
{
	char text[MESSAGE_MAX];
	int saved = errno;
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	memcpy(message, text, sizeof(message));
	errno = saved;
}

const char *lsk_error_message(void)
{
	return message;
}

__attribute__((format(printf, 2, 0))) static void line_print(const char *prefix, const char *format,
							     va_list args)
{
	char text[MESSAGE_MAX];
	int saved = errno;

	vsnprintf(text, sizeof(text), format, args);
	flockfile(stderr);
	lsk_progress_clear();
	fputs(prefix, stderr);
	lsk_text_print(stderr, text);
	fputc('\n', stderr);
	fflush(stderr);
	funlockfile(stderr);
	errno = saved;
}

void lsk_notes_silence(bool silent)
{
	notes_are_silent = silent;
}

void lsk_note(const char *format, ...)
{
	va_list args;

	if (notes_are_silent)
		return;
	va_start(args, format);
	line_print("lowskid: ", format, args);
	va_end(args);
}

void lsk_warn(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	line_print("lowskid: warning: ", format, args);
	va_end(args);
}
