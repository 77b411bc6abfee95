/* SPDX-License-Identifier: GPL-2.0 */
/* A file that is being read, at any offset, and what has been found wrong with it. */
#ifndef LSK_FORMAT_INPUT_H
#define LSK_FORMAT_INPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#define LSK_INPUT_PIPE_MAX (4ULL << 30)

struct lsk_input {
	char *name;
	int fd;
	uint64_t size;
	bool directory; /* @name is one that perf made, and @fd its data. */
	char *damage;	/* The first that was found. */
};

/*
 * Whether a pipe that begins with all of @head could be read: 0 or an error. @head may end
 * anywhere. It is asked each time that the size has doubled, up to LSK_INPUT_CHECKED_BYTES.
 */
typedef int lsk_input_check(const struct lsk_input *head);

#define LSK_INPUT_CHECKED_BYTES (16U << 20)

/* "-" is standard input. A pipe is copied to a temporary file, if @check lets it and it fits. */
int lsk_input_open_checked(struct lsk_input *input, const char *path, lsk_input_check *check);
/* The same with no check. */
int lsk_input_open(struct lsk_input *input, const char *path);
void lsk_input_close(struct lsk_input *input);
/* Whether all @size bytes were there. */
bool lsk_input_read(const struct lsk_input *input, uint64_t offset, void *buffer, size_t size);
/* Keeps and warns of the first damage. The text follows the file's name. */
void lsk_input_damage(struct lsk_input *input, const char *format, ...) LSK_PRINTF(2);

#endif
