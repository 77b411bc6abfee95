/* SPDX-License-Identifier: GPL-2.0 */
/* Names of C++ and Rust, made to fit a terminal. */
#ifndef LSK_RENDER_SHORTEN_H
#define LSK_RENDER_SHORTEN_H

#include <stdbool.h>
#include <stdio.h>

/* From COLUMNS, or from the terminal if @out is one. Otherwise 0. */
size_t lsk_terminal_columns(FILE *out);

bool lsk_name_can_shorten(const char *clean);
/*
 * Leaves out arguments, the innermost first, and then the outer namespaces, until it fits. Three
 * dots stand for each. Newly allocated.
 */
char *lsk_name_shorten(const char *clean, size_t columns);

#endif
