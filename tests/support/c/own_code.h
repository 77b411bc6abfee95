/* SPDX-License-Identifier: GPL-2.0 */
/* For tests that read code which is assembled into their own program. */
#ifndef LSK_SUPPORT_OWN_CODE_H
#define LSK_SUPPORT_OWN_CODE_H

#include <link.h>

#include "symbols/elf/image.h"

static inline struct lsk_image *own_image_open(void)
{
	return lsk_image_open_alone("/proc/self/exe", "test");
}

/* The label's address in the file, wherever the program was loaded. */
static inline uint64_t own_address(const char *label)
{
	return (uintptr_t)label - _r_debug.r_map->l_addr;
}

#endif
