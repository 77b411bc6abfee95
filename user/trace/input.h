/* SPDX-License-Identifier: GPL-2.0 */
/* A file that is being read, at any offset, and what has been found wrong with it. */
#ifndef LSK_TRACE_INPUT_H
#define LSK_TRACE_INPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct lsk_input {
	char *name;
	int fd;
	uint64_t size;
	char *damage; /* The first that was found. */
};

/* "-" is standard input. What cannot seek is first copied to a temporary file. */
int lsk_input_open(struct lsk_input *input, const char *path);
void lsk_input_close(struct lsk_input *input);
/* Whether all @size bytes were there. */
bool lsk_input_read(const struct lsk_input *input, uint64_t offset, void *buffer, size_t size);
/* Keeps and warns of the first damage. The text follows the file's name. */
void lsk_input_damage(struct lsk_input *input, const char *format, ...) LSK_PRINTF(2);

#endif
