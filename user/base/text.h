/* SPDX-License-Identifier: GPL-2.0 */
/* Text from outside: making it safe to show, and reading numbers from it. */
#ifndef LSK_BASE_TEXT_H
#define LSK_BASE_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/*
 * A new copy that is valid UTF-8 and cannot steer a terminal: control characters, direction
 * overrides and stray bytes become \xNN.
 */
char *lsk_text_clean(const char *text);
void lsk_text_print(FILE *out, const char *text);
/* The columns that a clean text takes on a terminal. */
size_t lsk_text_width(const char *clean);
/* The bytes at its start that fit in @columns. */
size_t lsk_text_fit(const char *clean, size_t columns);
/* Levenshtein's, without regard to case. */
size_t lsk_text_distance(const char *a, const char *b);

/* Each takes the whole string or fails. Decimal, or hexadecimal after 0x. */
bool lsk_text_to_u64(const char *text, uint64_t *value);
/* With an optional K, M or G, in powers of 1,024. */
bool lsk_text_to_bytes(const char *text, uint64_t *bytes);
/* A decimal number with a unit: ns, us, ms or s. */
bool lsk_text_to_ns(const char *text, uint64_t *ns);

#endif
