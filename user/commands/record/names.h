/* SPDX-License-Identifier: GPL-2.0 */
/* The lists of names that record's options take, and the bits that they stand for. */
#ifndef LSK_COMMANDS_RECORD_NAMES_H
#define LSK_COMMANDS_RECORD_NAMES_H

#include <stdint.h>

/* A name that stands for several bits comes before its parts. */
struct lsk_bits_name {
	const char *name;
	uint32_t bits;
};

/* Each ends with a NULL name. */
extern const struct lsk_bits_name lsk_branch_names[], lsk_kevent_names[], lsk_trace_names[];

/* Adds to @bits. */
int lsk_bits_parse(const struct lsk_bits_name *names, const char *option, const char *list,
		   uint32_t *bits);
/* Newly allocated. */
char *lsk_bits_format(const struct lsk_bits_name *names, uint32_t bits);
/* With a comma between. @list is allocated, or NULL. */
void lsk_list_append(char **list, const char *item);

#endif
