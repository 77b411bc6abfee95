// SPDX-License-Identifier: GPL-2.0
/* The MSRs of legacy last branch records, format 5, which show the ring as it is. */

#include "model.h"

#define DEBUGCTL_LBR BIT(0)

static void filters_update(struct lsk_cpu *cpu)
{
	lsk_lbr_select_apply(&cpu->lbr, cpu->counters.debugctl & DEBUGCTL_LBR);
}

static void debugctl_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	if (value & DEBUGCTL_LBR && cpu->pt.control & LSK_PT_ON && cpu->profile->lbr_excludes_pt) {
		lsk_fault(cpu, "the LBRs are turned on beside a trace");
		return;
	}
	cpu->counters.debugctl = value;
	filters_update(cpu);
}

static void select_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	cpu->lbr.control = value;
	filters_update(cpu);
}

static void from_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	cpu->lbr.from[index] = lsk_lbr_address_check(cpu, value);
}

static void to_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	cpu->lbr.to[index] = lsk_lbr_address_check(cpu, value);
}

static uint64_t tos_bits(const struct lsk_profile *profile)
{
	return profile->lbrs - 1;
}

/* clang-format off */
const struct lsk_msr lsk_lbr_legacy_msrs[] = {
	{ "DEBUGCTL", 0x1d9, LSK_STORED_IN(counters.debugctl), .write = debugctl_write,
	  .reconfigures = true, .bits = LSK_DEBUGCTL_BITS },
	{ "LBR_SELECT", 0x1c8, LSK_STORED_IN(lbr.control), .write = select_write,
	  .reconfigures = true, .bits = BITS(9, 0) },
	{ "LBR_TOS", 0x1c9, LSK_STORED_IN(lbr.tos), .changes = true, .bits_of = tos_bits },
	{ "LBR_FROM", 0x680, LSK_STORED_IN(lbr.from), .count = lsk_lbr_count, .write = from_write,
	  .changes = true, .bits = ~0ULL },
	{ "LBR_TO", 0x6c0, LSK_STORED_IN(lbr.to), .count = lsk_lbr_count, .write = to_write,
	  .changes = true, .bits = ~0ULL },
	{ "LBR_INFO", 0xdc0, LSK_STORED_IN(lbr.info), .count = lsk_lbr_count, .changes = true,
	  .bits = BITS(15, 0) | BITS(63, 61) },
	{ 0 }
};
/* clang-format on */
