// SPDX-License-Identifier: GPL-2.0
/* The MSRs of legacy last branch records, format 5, which show the ring as it is. */

#include "model.h"

#define DEBUGCTL_LBR BIT(0)

/* A set bit suppresses, except for the last. */
#define SELECT_KERNEL	  BIT(0)
#define SELECT_USER	  BIT(1)
#define SELECT_CALL_STACK BIT(9)

/* The branches that bits 2 to 8 of LBR_SELECT suppress. */
#define SELECT_FIRST_BRANCH 2
static const enum lsk_signal select_branches[] = {
	LSK_COND_TAKEN,	   LSK_CALL, LSK_CALL_INDIRECT, LSK_RETURN,
	LSK_JUMP_INDIRECT, LSK_JUMP, LSK_FAR,
};

static void filters_update(struct lsk_cpu *cpu)
{
	struct lsk_lbr *lbr = &cpu->lbr;

	lbr->rings = lsk_rings_make(!(lbr->control & SELECT_USER), !(lbr->control & SELECT_KERNEL));
	lbr->call_stack = lbr->control & SELECT_CALL_STACK;
	lbr->branches = 0;
	if (!(cpu->counters.debugctl & DEBUGCTL_LBR))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(select_branches); i++)
		if (!(lbr->control & BIT(SELECT_FIRST_BRANCH + i)))
			lbr->branches |= BIT(select_branches[i]);
}

static void debugctl_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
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
