/* SPDX-License-Identifier: GPL-2.0 */
/* One line on a terminal that says how far a long read has come. For the main thread. */
#ifndef LSK_BASE_PROGRESS_H
#define LSK_BASE_PROGRESS_H

#include <stdint.h>

/* Cheap enough for each read. It shows nothing in the first second. */
void lsk_progress_show(const char *name, uint64_t done, uint64_t total);
void lsk_progress_clear(void);
/* For a command that prints while it reads. */
void lsk_progress_disable(void);

#endif
