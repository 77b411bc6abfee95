// SPDX-License-Identifier: GPL-2.0
/* The PEBS record of formats 4 to 6, which has the groups that PEBS_DATA_CFG asks for. */

#include "model.h"

#define GROUP_MEMORY	BIT(0)
#define GROUP_REGISTERS BIT(1)
#define GROUP_XMM	BIT(2)
#define GROUP_LBRS	BIT(3)
#define GROUP_COUNTERS	BIT(4)
#define GROUP_METRICS	BIT(5)
#define GENERAL_SHIFT	32
#define FIXED_SHIFT	48
#define LBR_COUNT_SHIFT 24
#define RETIRE_SHIFT	32
#define SIZE_SHIFT	48

#define METRICS_FOLLOW 3

static uint64_t *memory_put(uint64_t *word, struct lsk_pebs_memory memory)
{
	word[0] = memory.address;
	word[1] = memory.source;
	word[2] = memory.latency;
	return word + 4;
}

uint64_t *lsk_pebs_registers_put(uint64_t *word, const struct lsk_point *point)
{
	uint64_t *general = word + 2;

	lsk_pebs_registers_get(point, &word[0], general);
	word[1] = point->next_pc;
	return general + LSK_R15 + 1;
}

uint64_t *lsk_pebs_xmm_put(uint64_t *word)
{
	for (int name = LSK_XMM0; name < LSK_REGISTERS; name++, word += 2)
		lsk_register_read_wide(name, word);
	return word;
}

/* A counter that overflowed is read before it is reloaded. */
uint64_t *lsk_pebs_counters_put(uint64_t *word, struct lsk_cpu *cpu, uint64_t counters,
				bool metrics)
{
	*word++ = counters;
	*word++ = metrics ? METRICS_FOLLOW : 0;
	for_each_set_bit(index, counters)
		*word++ = lsk_counters_read(cpu, index);
	if (metrics) {
		*word++ = lsk_counters_read(cpu, LSK_SLOTS);
		*word++ = lsk_metrics_rdpmc(cpu);
	}
	return word;
}

/* The cycles for which this instruction held up retirement. Fixed counter 0 does not tell. */
uint64_t lsk_pebs_retire_latency(const struct lsk_cpu *cpu, uint64_t counters,
				 const struct lsk_insn *insn)
{
	uint64_t stall = insn[1].before.stall - insn->before.stall;

	if (!(cpu->profile->capabilities & LSK_CAPABILITY_RETIRE_LATENCY) ||
	    counters == BIT(LSK_FIXED))
		return 0;
	for_each_set_bit(index, counters) {
		if (cpu->counters.at[index].flags & LSK_EVENT_COST)
			return LSK_WRONG_CYCLES;
	}
	return cpu->load.insn == insn ? stall + cpu->load.stall : stall;
}

/* Fills a zeroed record, and returns its size in bytes. */
size_t lsk_pebs_adaptive_build(struct lsk_cpu *cpu, uint64_t *record, uint64_t counters,
			       const struct lsk_point *point)
{
	uint64_t *word = record + 4;
	uint64_t groups = 0;
	size_t size;

	for_each_set_bit(index, counters)
		if (cpu->counters.at[index].adaptive)
			groups = cpu->pebs.data_cfg;
	if (groups & GROUP_MEMORY)
		word = memory_put(word, lsk_pebs_memory_get(cpu, counters, point));
	if (groups & GROUP_REGISTERS)
		word = lsk_pebs_registers_put(word, point);
	if (groups & GROUP_XMM)
		word = lsk_pebs_xmm_put(word);
	if (groups & GROUP_LBRS)
		word += lsk_lbr_copy(cpu, word, (uint8_t)(groups >> LBR_COUNT_SHIFT) + 1);
	if (groups & (GROUP_COUNTERS | GROUP_METRICS)) {
		uint64_t counted =
			groups >> FIXED_SHIFT << LSK_FIXED | (uint16_t)(groups >> GENERAL_SHIFT);

		word = lsk_pebs_counters_put(word, cpu, groups & GROUP_COUNTERS ? counted : 0,
					     groups & GROUP_METRICS);
	}

	size = (word - record) * sizeof(*word);
	record[0] = size << SIZE_SHIFT | (uint32_t)groups;
	record[0] |= lsk_pebs_retire_latency(cpu, counters, point->insn) << RETIRE_SHIFT;
	record[1] = point->pc + lsk_options.pebs_ip_error;
	record[2] = counters;
	record[3] = lsk_tsc_now() + lsk_options.pebs_tsc_error;
	return size;
}

static uint64_t data_cfg_bits(const struct lsk_profile *profile)
{
	uint64_t bits = (uint64_t)(profile->lbrs - 1) << LBR_COUNT_SHIFT;

	if (LSK_PEBS_FORMAT(profile) < 6)
		return bits;
	return bits | GROUP_COUNTERS | (profile->metrics ? GROUP_METRICS : 0) |
	       (BIT(profile->general) - 1) << GENERAL_SHIFT | profile->fixed << FIXED_SHIFT;
}

/* clang-format off */
const struct lsk_msr lsk_pebs_adaptive_msrs[] = {
	{ "PEBS_DATA_CFG", 0x3f2, LSK_STORED_IN(pebs.data_cfg),
	  .bits = GROUP_MEMORY | GROUP_REGISTERS | GROUP_XMM | GROUP_LBRS,
	  .bits_of = data_cfg_bits },
	{ 0 }
};
/* clang-format on */
