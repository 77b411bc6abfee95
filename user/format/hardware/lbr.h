/* SPDX-License-Identifier: GPL-2.0 */
/* Last branch records, from each hardware format to the one that event.h describes. */
#ifndef LSK_FORMAT_HARDWARE_LBR_H
#define LSK_FORMAT_HARDWARE_LBR_H

#include "format/event.h"

#define LSK_LBR_MAX 64

/*
 * Decodes up to the first empty entry, and returns how many of at most LSK_LBR_MAX it gave.
 * @user_only drops the branches from the kernel that get past the hardware's filter.
 */
size_t lsk_lbr_decode(unsigned int format, bool user_only, const struct lsk_branch *raw,
		      size_t count, struct lsk_branch *branches);

#endif
