// SPDX-License-Identifier: GPL-2.0
/* The MSRs of AMD's LbrExtV2, which show the newest entry first. */

#include "model.h"

#define CONFIG_ENABLE BIT(6)

#define FROM_MISPREDICT BIT(63)
#define TO_ADDRESS	BITS(60, 0)
#define TO_VALID	BIT(63)

static unsigned int entry_of(const struct lsk_lbr *lbr, unsigned int age)
{
	return (lbr->tos - age) & (lbr->depth - 1);
}

static void config_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	cpu->lbr.amd_config = value;
	lsk_lbr_select_apply(&cpu->lbr, value & CONFIG_ENABLE);
}

static void select_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	cpu->lbr.control = value;
	lsk_lbr_select_apply(&cpu->lbr, cpu->lbr.amd_config & CONFIG_ENABLE);
}

static uint64_t from_read(struct lsk_cpu *cpu, unsigned int age)
{
	unsigned int entry = entry_of(&cpu->lbr, age);

	return (cpu->lbr.from[entry] & ~FROM_MISPREDICT) | (cpu->lbr.info[entry] & FROM_MISPREDICT);
}

static uint64_t to_read(struct lsk_cpu *cpu, unsigned int age)
{
	uint64_t to = cpu->lbr.to[entry_of(&cpu->lbr, age)];

	return to ? (to & TO_ADDRESS) | TO_VALID : 0;
}

/* Nothing but 0 may be written. */
static void from_clear(struct lsk_cpu *cpu, unsigned int age, uint64_t value)
{
	cpu->lbr.from[entry_of(&cpu->lbr, age)] = 0;
	cpu->lbr.info[entry_of(&cpu->lbr, age)] = 0;
}

static void to_clear(struct lsk_cpu *cpu, unsigned int age, uint64_t value)
{
	cpu->lbr.to[entry_of(&cpu->lbr, age)] = 0;
}

/* clang-format off */
const struct lsk_msr lsk_lbr_amd_msrs[] = {
	{ "DEBUGCTL", 0x1d9, LSK_STORED_IN(counters.debugctl), .bits = BITS(1, 0) | BITS(12, 11) },
	{ "LBR_SELECT", 0xc000010e, LSK_STORED_IN(lbr.control), .write = select_write,
	  .reconfigures = true, .bits = BITS(8, 0) },
	{ "DEBUG_EXTN_CFG", 0xc000010f, LSK_STORED_IN(lbr.amd_config), .write = config_write,
	  .reconfigures = true, .bits = CONFIG_ENABLE },
	{ "LBR_FROM", 0xc0010300, .stride = 2, .count = lsk_lbr_count, .read = from_read,
	  .write = from_clear, .changes = true },
	{ "LBR_TO", 0xc0010301, .stride = 2, .count = lsk_lbr_count, .read = to_read,
	  .write = to_clear, .changes = true },
	{ 0 }
};
/* clang-format on */
