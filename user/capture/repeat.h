/* SPDX-License-Identifier: GPL-2.0 */
/* The record command that repeats a capture and leaves nothing to choose. */
#ifndef LSK_CAPTURE_REPEAT_H
#define LSK_CAPTURE_REPEAT_H

#include <jansson.h>

#include "capture/plan.h"

/* A new array of words. @driver is its name, or NULL for stamps alone. */
json_t *lsk_repeat_words(const struct lsk_request *request, const char *driver,
			 const struct lsk_plan *plan);
/* The words as a line for a shell, newly allocated. */
char *lsk_repeat_line(const json_t *words);

#endif
