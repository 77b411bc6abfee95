/* SPDX-License-Identifier: GPL-2.0 */
/* Every MSR access. Set-up uses the checked pair, so that the plain pair cannot fault later. */
#ifndef LSK_PMU_MSR_H
#define LSK_PMU_MSR_H

#include <asm/msr.h>

#include "compat.h"

static inline u64 lsk_msr_read(u32 msr)
{
	return __rdmsr(msr);
}

static inline void lsk_msr_write(u32 msr, u64 value)
{
	native_wrmsrq(msr, value);
}

static inline bool lsk_msr_try_read(u32 msr, u64 *value)
{
	return !rdmsrq_safe(msr, value);
}

static inline bool lsk_msr_has(u32 msr, u64 bits)
{
	u64 value;

	return lsk_msr_try_read(msr, &value) && (value & bits);
}

static inline bool lsk_msr_try_write(u32 msr, u64 value)
{
	return !wrmsrq_safe(msr, value);
}

#endif
