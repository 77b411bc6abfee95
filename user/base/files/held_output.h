/* SPDX-License-Identifier: GPL-2.0 */
/* Holds back what would be written over a full-screen display: our warnings, and a command's output. */
#ifndef LSK_BASE_FILES_HELD_OUTPUT_H
#define LSK_BASE_FILES_HELD_OUTPUT_H

#include <stdbool.h>
#include <sys/types.h>

#define LSK_HELD_OUTPUT_BYTES (64 << 10)

struct lsk_held_output {
	int file;     /* -1 if there is none, and then nothing is held. */
	int saved[3]; /* The standard descriptors that were replaced, or -1. */
};

/* Only descriptors that are terminals change. @for_command also keeps it from reading the keys. */
void lsk_held_output_begin(struct lsk_held_output *held, bool for_command);
/* Frees all but its last LSK_HELD_OUTPUT_BYTES, and returns where those begin. */
off_t lsk_held_output_trim(const struct lsk_held_output *held);
/* Those, newly allocated. */
char *lsk_held_output_read(const struct lsk_held_output *held);
/* Puts the descriptors back, and passes that much on to standard error. */
void lsk_held_output_end(struct lsk_held_output *held);

#endif
