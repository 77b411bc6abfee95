// SPDX-License-Identifier: GPL-2.0
#include "base/cpuid.h"

#include <cpuid.h>
#include <string.h>

#include "base/memory.h"

#define LEAF_HYPERVISOR 0x40000000
#define LEAF_BRAND	0x80000002

bool lsk_cpuid_is_virtual(void)
{
	unsigned int eax, ebx, ecx, edx;

	__cpuid(1, eax, ebx, ecx, edx);
	return ecx >> 31;
}

bool lsk_cpuid_is_emulated(void)
{
	unsigned int eax, signature[3];

	if (!lsk_cpuid_is_virtual())
		return false;
	__cpuid(LEAF_HYPERVISOR, eax, signature[0], signature[1], signature[2]);
	return memcmp(signature, "TCGTCGTCGTCG", sizeof(signature)) == 0;
}

char *lsk_cpuid_brand(void)
{
	unsigned int words[13] = { 0 };
	const char *text = (const char *)words;

	for (size_t i = 0; i < 3; i++) {
		unsigned int *part = &words[4 * i];

		__get_cpuid(LEAF_BRAND + i, &part[0], &part[1], &part[2], &part[3]);
	}
	return lsk_strdup(text + strspn(text, " "));
}
