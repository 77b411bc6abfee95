/* SPDX-License-Identifier: GPL-2.0 */
/* What CPUID says of the machine that this program runs on. */
#ifndef LSK_BASE_CPUID_H
#define LSK_BASE_CPUID_H

#include <stdbool.h>

bool lsk_cpuid_is_virtual(void);
/* The CPU is software, so that no figure says anything about silicon. */
bool lsk_cpuid_is_emulated(void);
/* The marketing name, newly allocated. */
char *lsk_cpuid_brand(void);

#endif
