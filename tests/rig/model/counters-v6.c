// SPDX-License-Identifier: GPL-2.0
/* The two further registers of a counter from version 6: CFG_B reloads it, and CFG_C has the value. */

#include "model.h"

#define CFG_C_RELOAD BITS(31, 0)
#define CFG_C_PEBS   BIT(63)

/* A counter starts again from this, of which CFG_C has the low half. */
uint64_t lsk_counters_reload_value(const struct lsk_cpu *cpu, unsigned int index)
{
	uint64_t low = cpu->counters.cfg_c[index] & CFG_C_RELOAD;

	return low ? (LSK_COUNTER_MASK & ~CFG_C_RELOAD) | low : 0;
}

static uint64_t cfg_c_counters(const struct lsk_profile *profile)
{
	return profile->pebs_groups ? lsk_counters_present(profile) : profile->reloadable;
}

static uint64_t general_with_b(const struct lsk_profile *profile)
{
	return profile->reloadable & BITS(LSK_FIXED - 1, 0);
}

static uint64_t fixed_with_b(const struct lsk_profile *profile)
{
	return profile->reloadable >> LSK_FIXED;
}

static uint64_t general_with_c(const struct lsk_profile *profile)
{
	return cfg_c_counters(profile) & BITS(LSK_FIXED - 1, 0);
}

static uint64_t fixed_with_c(const struct lsk_profile *profile)
{
	return cfg_c_counters(profile) >> LSK_FIXED;
}

static uint64_t cfg_b_bits(const struct lsk_profile *profile)
{
	return profile->reloadable;
}

static uint64_t cfg_c_bits(const struct lsk_profile *profile)
{
	return CFG_C_RELOAD | (profile->pebs_groups ? profile->pebs_groups | CFG_C_PEBS : 0);
}

static void general_c_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	cpu->counters.cfg_c[index] = value;
	if (!cpu->profile->pebs_groups)
		return;
	cpu->pebs.counters &= ~BIT(index);
	if (value & CFG_C_PEBS)
		cpu->pebs.counters |= BIT(index);
}

static void fixed_c_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	general_c_write(cpu, LSK_FIXED + index, value);
}

/* clang-format off */
const struct lsk_msr lsk_counters_cfg_msrs[] = {
	{ "CFG_B", 0x1902, .stride = 4, LSK_STORED_IN(counters.cfg_b), .among = general_with_b,
	  .bits_of = cfg_b_bits },
	{ "CFG_C", 0x1903, .stride = 4, LSK_STORED_IN(counters.cfg_c), .among = general_with_c,
	  .write = general_c_write, .reconfigures = true, .bits_of = cfg_c_bits },
	{ "FIXED_CFG_B", 0x1982, .stride = 4, LSK_STORED_IN(counters.cfg_b[LSK_FIXED]),
	  .among = fixed_with_b, .bits_of = cfg_b_bits },
	{ "FIXED_CFG_C", 0x1983, .stride = 4, LSK_STORED_IN(counters.cfg_c[LSK_FIXED]),
	  .among = fixed_with_c, .write = fixed_c_write, .reconfigures = true,
	  .bits_of = cfg_c_bits },
	{ 0 }
};
/* clang-format on */
