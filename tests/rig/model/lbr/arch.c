// SPDX-License-Identifier: GPL-2.0
/* The MSRs of architectural last branch records, which number the entries by age. */

#include <inttypes.h>

#include "model.h"

#define DEBUGCTL_LBR BIT(0)

/* A set bit records. */
#define CTL_ENABLE     BIT(0)
#define CTL_KERNEL     BIT(1)
#define CTL_USER       BIT(2)
#define CTL_CALL_STACK BIT(3)

#define INFO_TYPE_SHIFT	  56
#define INFO_CYCLES_VALID BIT(60)

#define LEAST_DEPTH 8

/* Each branch's bit in LBR_CTL, and its type in LBR_INFO. */
static const struct {
	uint8_t bit, type;
} kinds[LSK_FAR + 1] = {
	[LSK_COND_TAKEN] = { 16, 0 },	 [LSK_JUMP] = { 17, 2 },
	[LSK_JUMP_INDIRECT] = { 18, 1 }, [LSK_CALL] = { 19, 4 },
	[LSK_CALL_INDIRECT] = { 20, 3 }, [LSK_RETURN] = { 21, 5 },
	[LSK_FAR] = { 22, 8 },
};

uint64_t lsk_lbr_arch_info(enum lsk_signal branch)
{
	return (uint64_t)kinds[branch].type << INFO_TYPE_SHIFT | INFO_CYCLES_VALID;
}

/* The legacy enable bit can be written, but does nothing and reads as 0. */
static void debugctl_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	cpu->counters.debugctl = value & ~DEBUGCTL_LBR;
}

static void control_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	struct lsk_lbr *lbr = &cpu->lbr;

	lbr->control = value;
	lbr->architectural = true;
	lbr->rings = lsk_rings_make(value & CTL_USER, value & CTL_KERNEL);
	lbr->call_stack = value & CTL_CALL_STACK;
	lbr->branches = 0;
	for (int branch = LSK_COND_TAKEN; value & CTL_ENABLE && branch <= LSK_FAR; branch++)
		if (value & BIT(kinds[branch].bit))
			lbr->branches |= BIT(branch);
}

static void depth_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	if (value < LEAST_DEPTH || value > cpu->profile->lbrs || value & (value - 1)) {
		lsk_fault(cpu, "LBR_DEPTH is set to %" PRIu64 ", which CPUID does not offer",
			  value);
		return;
	}
	cpu->lbr.depth = value;
	lsk_lbr_wipe(cpu);
}

/* Entries past the depth hold nothing. */
static uint64_t entry_read(const struct lsk_lbr *lbr, const uint64_t *ring, unsigned int age)
{
	return age < lbr->depth ? ring[(lbr->tos - age) & (lbr->depth - 1)] : 0;
}

static void entry_write(const struct lsk_lbr *lbr, uint64_t *ring, unsigned int age, uint64_t value)
{
	if (age < lbr->depth)
		ring[(lbr->tos - age) & (lbr->depth - 1)] = value;
}

static uint64_t from_read(struct lsk_cpu *cpu, unsigned int age)
{
	return entry_read(&cpu->lbr, cpu->lbr.from, age);
}

static uint64_t to_read(struct lsk_cpu *cpu, unsigned int age)
{
	return entry_read(&cpu->lbr, cpu->lbr.to, age);
}

static uint64_t info_read(struct lsk_cpu *cpu, unsigned int age)
{
	return entry_read(&cpu->lbr, cpu->lbr.info, age);
}

static void from_write(struct lsk_cpu *cpu, unsigned int age, uint64_t value)
{
	entry_write(&cpu->lbr, cpu->lbr.from, age, lsk_lbr_address_check(cpu, value));
}

static void to_write(struct lsk_cpu *cpu, unsigned int age, uint64_t value)
{
	entry_write(&cpu->lbr, cpu->lbr.to, age, lsk_lbr_address_check(cpu, value));
}

static void info_write(struct lsk_cpu *cpu, unsigned int age, uint64_t value)
{
	entry_write(&cpu->lbr, cpu->lbr.info, age, value);
}

/* clang-format off */
const struct lsk_msr lsk_lbr_arch_msrs[] = {
	{ "DEBUGCTL", 0x1d9, LSK_STORED_IN(counters.debugctl), .write = debugctl_write,
	  .bits = LSK_DEBUGCTL_BITS },
	{ "LBR_CTL", 0x14ce, LSK_STORED_IN(lbr.control), .write = control_write,
	  .reconfigures = true, .bits = BITS(3, 0) | BITS(22, 16) },
	{ "LBR_DEPTH", 0x14cf, LSK_STORED_IN(lbr.depth), .write = depth_write, .bits = ~0ULL },
	{ "LBR_FROM", 0x1500, .count = lsk_lbr_count, .read = from_read, .write = from_write,
	  .changes = true, .bits = ~0ULL },
	{ "LBR_TO", 0x1600, .count = lsk_lbr_count, .read = to_read, .write = to_write,
	  .changes = true, .bits = ~0ULL },
	{ "LBR_INFO", 0x1200, .count = lsk_lbr_count, .read = info_read, .write = info_write,
	  .changes = true, .bits = BITS(15, 0) | BITS(63, 56) },
	{ 0 }
};
/* clang-format on */
