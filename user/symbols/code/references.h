/* SPDX-License-Identifier: GPL-2.0 */
/* Which of a file's functions are called or jumped to, and which have their address taken. */
#ifndef LSK_SYMBOLS_CODE_REFERENCES_H
#define LSK_SYMBOLS_CODE_REFERENCES_H

#include "symbols/elf/image.h"

/*
 * Fills in each extent's @branches_in and @address_taken. It does not decode, so it misses no
 * reference but for short jumps, and counts bytes that only look like one. False if it could not.
 */
bool lsk_references_count(struct lsk_image *image);

#endif
