/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One way to fail. A function that can fail returns a negative enum lsk_error (or NULL) and
 * leaves a message for its thread. The message names the cause and, where there is one, the fix.
 */
#ifndef LSK_BASE_ERROR_H
#define LSK_BASE_ERROR_H

#include <stdbool.h>

#define LSK_PRINTF(format_arg) __attribute__((format(printf, format_arg, format_arg + 1)))

enum lsk_error {
	LSK_ERR_USAGE = -1,	  /* A wrong call: exit status 2. */
	LSK_ERR_DATA = -2,	  /* Input that is malformed or past a limit. */
	LSK_ERR_SYSTEM = -3,	  /* The operating system refused. */
	LSK_ERR_UNSUPPORTED = -4, /* This machine or file cannot give what was asked. */
};

/* Formats may use %m, and may quote lsk_error_message() to add to it. errno is kept. */
void lsk_error_set(const char *format, ...) LSK_PRINTF(1);
const char *lsk_error_message(void);

/* A macro, so that the compiler and the analyser see that the value is never 0. */
#define lsk_fail(error, ...) (lsk_error_set(__VA_ARGS__), (int)(error))

/* Lines on standard error, with control characters escaped. */
void lsk_note(const char *format, ...) LSK_PRINTF(1);
void lsk_warn(const char *format, ...) LSK_PRINTF(1);
/* For --quiet. Warnings still show. */
void lsk_notes_silence(bool silent);

#endif
