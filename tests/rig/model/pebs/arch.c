// SPDX-License-Identifier: GPL-2.0
/*
 * Architectural PEBS: each counter's CFG_C chooses its groups, and the records go to physical
 * memory that two MSRs describe. Some come in fragments, as the format allows.
 */

#include <inttypes.h>
#include <string.h>

#include "model.h"

/* The header has the groups' bits where CFG_C has them. */
#define GROUP_COUNTERS	BITS(38, 36)
#define GROUP_GENERAL	BIT(36)
#define GROUP_FIXED	BIT(37)
#define GROUP_METRICS	BIT(38)
#define GROUP_LBRS	BITS(41, 40)
#define GROUP_XMM	BIT(49)
#define GROUP_REGISTERS BIT(61)
#define GROUP_MEMORY	BIT(62)
#define GROUP_BASIC	BIT(63)

#define CFG_C_IN_RECORDS BIT(35)

#define HEADER_64_BIT	 BIT(30)
#define HEADER_CONTINUED BIT(31)
#define HEADER_WORDS	 2

#define RETIRE_VALID BIT(16)
#define XSTATE_SSE   BIT(1)

#define BASE_ORDER	       BITS(4, 0)
#define BASE_ADDRESS	       BITS(51, 12)
#define INDEX_OFFSET	       BITS(26, 4)
#define INDEX_FULL	       BIT(31)
#define INDEX_INTERRUPTS       BIT(32)
#define INDEX_THRESHOLD(value) ((value) >> 32 & INDEX_OFFSET)

/* One record in so many has a second fragment, and one in so many has padding before that. */
#define SPLIT_EVERY   5
#define PADDED_EVERY  15
#define PADDING_WORDS 6

static uint64_t *basic_put(uint64_t *word, const struct lsk_cpu *cpu, uint64_t counters,
			   const struct lsk_point *point)
{
	word[0] = point->pc + lsk_options.pebs_ip_error;
	word[1] = counters;
	word[2] = lsk_tsc_now() + lsk_options.pebs_tsc_error;
	word[3] = lsk_pebs_retire_latency(cpu, counters, point->insn);
	if (counters != BIT(LSK_FIXED))
		word[3] |= RETIRE_VALID;
	return word + 6;
}

static uint64_t *memory_put(uint64_t *word, struct lsk_pebs_memory memory)
{
	word[0] = memory.address;
	word[5] = memory.source;
	word[6] = memory.latency;
	return word + 8;
}

static uint64_t *lbrs_put(uint64_t *word, const struct lsk_cpu *cpu, uint64_t groups)
{
	uint64_t eights = (groups & GROUP_LBRS) >> 40;

	word[1] = cpu->lbr.control;
	word[2] = cpu->lbr.depth;
	return word + 6 + lsk_lbr_copy(cpu, word + 6, eights == 3 ? cpu->lbr.depth : 8 * eights);
}

static uint64_t *counters_put(uint64_t *word, struct lsk_cpu *cpu, uint64_t groups)
{
	uint64_t kinds = (groups & GROUP_GENERAL ? BITS(LSK_FIXED - 1, 0) : 0) |
			 (groups & GROUP_FIXED ? BITS(LSK_COUNTERS - 1, LSK_FIXED) : 0);
	uint64_t included = 0;

	for_each_set_bit(index, kinds & lsk_counters_present(cpu->profile))
		if (cpu->counters.cfg_c[index] & CFG_C_IN_RECORDS)
			included |= BIT(index);
	return lsk_pebs_counters_put(word, cpu, included,
				     groups & GROUP_METRICS && included & BIT(LSK_SLOTS));
}

/* Fills in a fragment with these groups, and returns its end. */
static uint64_t *fragment_put(uint64_t *header, struct lsk_cpu *cpu, uint64_t groups,
			      uint64_t counters, const struct lsk_point *point)
{
	uint64_t *word = header + HEADER_WORDS;

	if (groups & GROUP_BASIC)
		word = basic_put(word, cpu, counters, point);
	if (groups & GROUP_MEMORY)
		word = memory_put(word, lsk_pebs_memory_get(cpu, counters, point));
	/* The shadow stack's pointer and a reserved word follow them. */
	if (groups & GROUP_REGISTERS)
		word = lsk_pebs_registers_put(word, point) + 2;
	if (groups & GROUP_XMM) {
		word[0] = XSTATE_SSE;
		word = lsk_pebs_xmm_put(word + 2);
	}
	if (groups & GROUP_LBRS)
		word = lbrs_put(word, cpu, groups);
	if (groups & GROUP_COUNTERS)
		word = counters_put(word, cpu, groups);

	word += (word - header) % 2;
	header[0] = groups | HEADER_64_BIT | (word - header) * sizeof(*word);
	return word;
}

/* Fills a zeroed record, and returns its size in bytes. */
static size_t record_build(struct lsk_cpu *cpu, uint64_t *record, uint64_t counters,
			   const struct lsk_point *point)
{
	uint64_t number = cpu->stats[LSK_STAT_PEBS_WRITTEN];
	uint64_t groups = GROUP_BASIC, later = 0;
	uint64_t *word;

	for_each_set_bit(index, counters)
		groups |=
			cpu->counters.cfg_c[index] & cpu->profile->pebs_groups & ~CFG_C_IN_RECORDS;
	if (number % SPLIT_EVERY == 1)
		later = groups & (GROUP_XMM | GROUP_LBRS | GROUP_COUNTERS);

	word = fragment_put(record, cpu, groups & ~later, counters, point);
	if (later) {
		record[0] |= HEADER_CONTINUED;
		if (number % PADDED_EVERY == 1) {
			*word = PADDING_WORDS * sizeof(*word);
			word += PADDING_WORDS;
		}
		word = fragment_put(word, cpu, later, counters, point);
	}
	return (word - record) * sizeof(*word);
}

/* Returns whether the buffer has reached its threshold. */
bool lsk_pebs_arch_store(struct lsk_cpu *cpu, uint64_t counters, const struct lsk_point *point)
{
	uint64_t record[LSK_PEBS_MAX_WORDS] = { 0 };
	size_t size = record_build(cpu, record, counters, point);
	struct lsk_pebs *pebs = &cpu->pebs;
	uint64_t capacity = BIT(12 + (pebs->base & BASE_ORDER));
	uint64_t offset = pebs->index & INDEX_OFFSET;

	if (!(pebs->base & BASE_ADDRESS) || offset > capacity) {
		lsk_fault(cpu, "PEBS is to write at offset %#" PRIx64 " of PEBS_BASE %#" PRIx64,
			  offset, pebs->base);
		return false;
	}
	if (capacity - offset < size)
		pebs->index |= INDEX_FULL;
	if (pebs->index & INDEX_FULL || lsk_option_strikes(lsk_options.pebs_loss, &pebs->loss)) {
		cpu->stats[LSK_STAT_PEBS_DROPPED]++;
	} else {
		lsk_physical_write((pebs->base & BASE_ADDRESS) + offset, record, size);
		pebs->index += size;
		cpu->stats[LSK_STAT_PEBS_WRITTEN]++;
	}
	return pebs->index & INDEX_INTERRUPTS &&
	       (pebs->index & INDEX_OFFSET) >= INDEX_THRESHOLD(pebs->index);
}

static void buffer_change_check(struct lsk_cpu *cpu, const char *name)
{
	if (cpu->pebs.counters & cpu->counters.running)
		lsk_fault(cpu, "%s is written while a PEBS counter is running", name);
}

static void base_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	buffer_change_check(cpu, "PEBS_BASE");
	if (value & BASE_ADDRESS & (BIT(12 + (value & BASE_ORDER)) - 1))
		lsk_fault(cpu, "PEBS_BASE %#" PRIx64 " is not aligned to its size", value);
	cpu->pebs.base = value;
}

static void index_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	buffer_change_check(cpu, "PEBS_INDEX");
	cpu->pebs.index = value;
}

/* clang-format off */
const struct lsk_msr lsk_pebs_arch_msrs[] = {
	{ "PEBS_BASE", 0x3f4, LSK_STORED_IN(pebs.base), .write = base_write,
	  .bits = BASE_ADDRESS | BASE_ORDER },
	{ "PEBS_INDEX", 0x3f5, LSK_STORED_IN(pebs.index), .write = index_write,
	  .bits = INDEX_OFFSET | INDEX_FULL | INDEX_INTERRUPTS | INDEX_OFFSET << 32 },
	{ 0 }
};
/* clang-format on */
