/* SPDX-License-Identifier: GPL-2.0 */
/* A made-up /proc and /sys, and what the checks of it found. */
#ifndef LSK_SUPPORT_MACHINE_H
#define LSK_SUPPORT_MACHINE_H

#include <jansson.h>

extern char machine_root[64];
extern json_t *machine_checks;

/* For cmocka. */
int machine_setup(void **state);
int machine_teardown(void **state);

/* Each makes the directories that it needs. */
void file_put(const char *name, const char *line);
void link_put(const char *name, const char *target);

const char *check_field(const json_t *check, const char *name);
/* The first check of that name has @status, and @words in its detail. */
void check_expect(const char *name, const char *status, const char *words);

#endif
