// SPDX-License-Identifier: GPL-2.0
/* Last branch records of any kind: a ring of entries, with filters and a call-stack mode. */

#include <inttypes.h>
#include <string.h>

#include "model.h"

#define INFO_CYCLES	BITS(15, 0)
#define INFO_MISPREDICT BIT(63)

#define DIRECT_CALL_LENGTH 5

/* In LBR_SELECT a set bit suppresses, except for the last. */
#define SELECT_KERNEL	  BIT(0)
#define SELECT_USER	  BIT(1)
#define SELECT_CALL_STACK BIT(9)

/* The branches that bits 2 to 8 of LBR_SELECT suppress. */
#define SELECT_FIRST_BRANCH 2
static const enum lsk_signal select_branches[] = {
	LSK_COND_TAKEN,	   LSK_CALL, LSK_CALL_INDIRECT, LSK_RETURN,
	LSK_JUMP_INDIRECT, LSK_JUMP, LSK_FAR,
};

void lsk_lbr_select_apply(struct lsk_lbr *lbr, bool enabled)
{
	lbr->rings = lsk_rings_make(!(lbr->control & SELECT_USER), !(lbr->control & SELECT_KERNEL));
	lbr->call_stack = lbr->control & SELECT_CALL_STACK;
	lbr->branches = 0;
	for (size_t i = 0; enabled && i < ARRAY_SIZE(select_branches); i++)
		if (!(lbr->control & BIT(SELECT_FIRST_BRANCH + i)))
			lbr->branches |= BIT(select_branches[i]);
}

static void entry_set(struct lsk_lbr *lbr, uint64_t from, uint64_t to, uint64_t info)
{
	lbr->from[lbr->tos] = from;
	lbr->to[lbr->tos] = to;
	lbr->info[lbr->tos] = info;
}

void lsk_lbr_record(struct lsk_cpu *cpu, enum lsk_signal branch, uint64_t from, uint64_t to,
		    bool wrong)
{
	struct lsk_lbr *lbr = &cpu->lbr;
	uint64_t mask = lbr->depth - 1;
	uint64_t cycles, info;

	/* The ring filter goes by the target, so a return to user mode is recorded. */
	if (!(lbr->branches & BIT(branch)) || !(lbr->rings & BIT(lsk_ring_of(to))) ||
	    cpu->counters.status & LSK_STATUS_LBR_FROZEN)
		return;

	if (lbr->call_stack) {
		if (branch == LSK_RETURN) {
			entry_set(lbr, 0, 0, 0);
			lbr->tos = (lbr->tos - 1) & mask;
			return;
		}
		/* A call to the next instruction never returns. */
		if (branch == LSK_CALL && to == from + DIRECT_CALL_LENGTH)
			return;
	}

	cycles = cpu->clock / cpu->width - lbr->last_cycle;
	lbr->last_cycle += cycles;
	if (cycles > INFO_CYCLES)
		cycles = INFO_CYCLES;
	info = wrong ? cycles | INFO_MISPREDICT : cycles;

	if (lbr->architectural) {
		info |= lsk_lbr_arch_info(branch);
		/* These hide a source in a ring that is filtered out; legacy ones show it. */
		if (!(lbr->rings & BIT(lsk_ring_of(from))))
			from = ~0ULL;
	}
	lbr->tos = (lbr->tos + 1) & mask;
	entry_set(lbr, from + lsk_options.lbr_error, to + lsk_options.lbr_error, info);
	cpu->tally[LSK_LBR_INSERTS]++;
}

/* Writes entries as a PEBS record has them, newest first, and returns the number of words. */
size_t lsk_lbr_copy(const struct lsk_cpu *cpu, uint64_t *words, unsigned int entries)
{
	const struct lsk_lbr *lbr = &cpu->lbr;

	for (unsigned int age = 0; age < entries && age < lbr->depth; age++) {
		unsigned int index = (lbr->tos - age) & (lbr->depth - 1);

		*words++ = lbr->from[index];
		*words++ = lbr->to[index];
		*words++ = lbr->info[index];
	}
	return 3 * entries;
}

/* At a PMI. The records stay frozen until the status bit is acknowledged. */
void lsk_lbr_freeze(struct lsk_cpu *cpu)
{
	if (!cpu->lbr.branches || !(cpu->counters.debugctl & LSK_DEBUGCTL_FREEZE_LBRS))
		return;
	if (cpu->lbr.call_stack)
		lsk_fault(cpu, "a PMI freezes the LBRs in call-stack mode, which unbalances them");
	cpu->counters.status |= LSK_STATUS_LBR_FROZEN;
}

/* As at power-on, or after a deep C-state. */
void lsk_lbr_wipe(struct lsk_cpu *cpu)
{
	struct lsk_lbr *lbr = &cpu->lbr;

	memset(lbr->from, 0, sizeof(lbr->from));
	memset(lbr->to, 0, sizeof(lbr->to));
	memset(lbr->info, 0, sizeof(lbr->info));
	lbr->tos = lsk_options.lbr_tos & (lbr->depth - 1);
}

uint64_t lsk_lbr_address_check(struct lsk_cpu *cpu, uint64_t address)
{
	if (!lsk_address_canonical(address))
		lsk_fault(cpu, "an LBR is set to %#" PRIx64 ", which is not canonical", address);
	return address;
}

unsigned int lsk_lbr_count(const struct lsk_profile *profile)
{
	return profile->lbrs;
}
