// SPDX-License-Identifier: GPL-2.0
/* Legacy last branch records, format 5: a ring of MSRs with filters and a call-stack mode. */

#include <inttypes.h>
#include <string.h>

#include "model.h"

/* A set bit suppresses, except for the last. */
#define SELECT_KERNEL	  BIT(0)
#define SELECT_USER	  BIT(1)
#define SELECT_CALL_STACK BIT(9)

#define INFO_CYCLES	BITS(15, 0)
#define INFO_MISPREDICT BIT(63)

#define DIRECT_CALL_LENGTH 5

static const uint16_t select_bits[LSK_SIGNALS] = {
	[LSK_COND_TAKEN] = BIT(2),    [LSK_CALL] = BIT(3), [LSK_CALL_INDIRECT] = BIT(4),
	[LSK_RETURN] = BIT(5),	      [LSK_JUMP] = BIT(7), [LSK_FAR] = BIT(8),
	[LSK_JUMP_INDIRECT] = BIT(6),
};

static void entry_set(struct lsk_lbr *lbr, uint64_t from, uint64_t to, uint64_t info)
{
	lbr->from[lbr->tos] = from;
	lbr->to[lbr->tos] = to;
	lbr->info[lbr->tos] = info;
}

void lsk_lbr_record(struct lsk_cpu *cpu, enum lsk_signal branch, uint64_t from, uint64_t to,
		    bool wrong)
{
	/* The ring filter goes by the target, so a return to user mode shows a kernel address. */
	uint64_t suppressors = select_bits[branch] | (to >> 63 ? SELECT_KERNEL : SELECT_USER);
	uint64_t mask = cpu->profile->lbrs - 1;
	struct lsk_lbr *lbr = &cpu->lbr;
	uint64_t cycles;

	if (!(cpu->counters.debugctl & LSK_DEBUGCTL_LBR) || lbr->select & suppressors ||
	    cpu->counters.status & LSK_STATUS_LBR_FROZEN)
		return;

	if (lbr->select & SELECT_CALL_STACK) {
		if (branch == LSK_RETURN) {
			entry_set(lbr, 0, 0, 0);
			lbr->tos = (lbr->tos - 1) & mask;
			return;
		}
		/* A call to the next instruction never returns. */
		if (branch == LSK_CALL && to == from + DIRECT_CALL_LENGTH)
			return;
	}

	cycles = cpu->clock / LSK_WIDTH - lbr->last_cycle;
	lbr->last_cycle += cycles;
	if (cycles > INFO_CYCLES)
		cycles = INFO_CYCLES;
	lbr->tos = (lbr->tos + 1) & mask;
	entry_set(lbr, from + lsk_options.lbr_error, to + lsk_options.lbr_error,
		  wrong ? cycles | INFO_MISPREDICT : cycles);
	cpu->tally[LSK_LBR_INSERTS]++;
}

/* Writes entries as a PEBS record has them, newest first, and returns the number of words. */
size_t lsk_lbr_copy(const struct lsk_cpu *cpu, uint64_t *words, unsigned int entries)
{
	const struct lsk_lbr *lbr = &cpu->lbr;

	for (unsigned int age = 0; age < entries; age++) {
		unsigned int index = (lbr->tos - age) & (cpu->profile->lbrs - 1);

		*words++ = lbr->from[index];
		*words++ = lbr->to[index];
		*words++ = lbr->info[index];
	}
	return 3 * entries;
}

/* At a PMI. The records stay frozen until the status bit is acknowledged. */
void lsk_lbr_freeze(struct lsk_cpu *cpu)
{
	const uint64_t both = LSK_DEBUGCTL_LBR | LSK_DEBUGCTL_FREEZE_LBRS;

	if ((cpu->counters.debugctl & both) != both)
		return;
	if (cpu->lbr.select & SELECT_CALL_STACK)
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
	lbr->tos = lsk_options.lbr_tos & (cpu->profile->lbrs - 1);
}

static uint64_t address_check(struct lsk_cpu *cpu, uint64_t address)
{
	if (!lsk_address_canonical(address))
		lsk_fault(cpu, "an LBR is set to %#" PRIx64 ", which is not canonical", address);
	return address;
}

static void from_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	cpu->lbr.from[index] = address_check(cpu, value);
}

static void to_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	cpu->lbr.to[index] = address_check(cpu, value);
}

static unsigned int entry_count(const struct lsk_profile *profile)
{
	return profile->lbrs;
}

static uint64_t tos_bits(const struct lsk_profile *profile)
{
	return profile->lbrs - 1;
}

/* clang-format off */
const struct lsk_msr lsk_lbr_msrs[] = {
	{ "LBR_SELECT", 0x1c8, LSK_STORED_IN(lbr.select), .bits = BITS(9, 0) },
	{ "LBR_TOS", 0x1c9, LSK_STORED_IN(lbr.tos), .changes = true, .bits_of = tos_bits },
	{ "LBR_FROM", 0x680, LSK_STORED_IN(lbr.from), .count = entry_count, .write = from_write,
	  .changes = true, .bits = ~0ULL },
	{ "LBR_TO", 0x6c0, LSK_STORED_IN(lbr.to), .count = entry_count, .write = to_write,
	  .changes = true, .bits = ~0ULL },
	{ "LBR_INFO", 0xdc0, LSK_STORED_IN(lbr.info), .count = entry_count, .changes = true,
	  .bits = INFO_CYCLES | BITS(63, 61) },
	{ 0 }
};
/* clang-format on */
