// SPDX-License-Identifier: GPL-2.0
#include "format/hardware/pebs.h"

#include <string.h>

#include "format/hardware/pebs_arch.h"
#include "format/hardware/readings.h"

/* Formats 2 and 3, in words. */
enum {
	FIXED_REGISTERS = 0,
	FIXED_COUNTERS = 18,
	FIXED_MEMORY = 19,
	FIXED_IP = 22,
	FIXED_TSC = 24,
};

/* Formats 4 to 6: a basic group, then those that its first word names, in the order of its bits. */
enum {
	BASIC_GROUPS,
	BASIC_IP,
	BASIC_COUNTERS,
	BASIC_TSC,
	BASIC_WORDS
};

#define GROUP_MEMORY	0x1
#define GROUP_REGISTERS 0x2
#define GROUP_XMM	0x4
#define GROUP_LBR	0x8
#define GROUP_READINGS	0x30 /* From format 6: counters, metrics or both. */

enum {
	MEMORY_ADDRESS,
	MEMORY_SOURCE,
	MEMORY_LATENCY,
	MEMORY_TSX,
	MEMORY_WORDS
};
enum {
	REGISTERS_FLAGS,
	REGISTERS_IP,
	REGISTERS_GENERAL,
	REGISTERS_WORDS = 18
};

#define XMM_WORDS    32
#define BRANCH_WORDS 3

static bool fixed_parse(bool timed, const uint64_t *raw, size_t words, struct lsk_pebs *pebs)
{
	if (words < (size_t)FIXED_TSC + timed)
		return false;
	*pebs = (struct lsk_pebs){
		.words = FIXED_TSC + timed,
		.ip = raw[FIXED_IP],
		.tsc = timed ? raw[FIXED_TSC] : 0,
		.counters = raw[FIXED_COUNTERS],
		.memory = raw + FIXED_MEMORY,
		.registers = raw + FIXED_REGISTERS,
	};
	return true;
}

static bool adaptive_parse(unsigned int format, const uint64_t *raw, size_t words,
			   struct lsk_pebs *pebs)
{
	size_t bytes, at_registers, at_branches, at_readings, nr_branches;
	uint64_t groups;

	if (words < BASIC_WORDS)
		return false;
	groups = raw[BASIC_GROUPS];
	bytes = groups >> 48;
	at_registers = BASIC_WORDS + (groups & GROUP_MEMORY ? MEMORY_WORDS : 0);
	at_branches = at_registers + (groups & GROUP_REGISTERS ? REGISTERS_WORDS : 0) +
		      (groups & GROUP_XMM ? XMM_WORDS : 0);
	nr_branches = groups & GROUP_LBR ? (groups >> 24 & 0xff) + 1 : 0;
	at_readings = at_branches + nr_branches * BRANCH_WORDS;
	if (bytes % 8 || bytes / 8 > words || bytes / 8 < at_readings)
		return false;

	*pebs = (struct lsk_pebs){
		.words = bytes / 8,
		.ip = raw[BASIC_IP],
		.tsc = raw[BASIC_TSC],
		.counters = raw[BASIC_COUNTERS],
		.retire_latency = groups >> 32,
		.memory = groups & GROUP_MEMORY ? raw + BASIC_WORDS : NULL,
		.registers = groups & GROUP_REGISTERS ? raw + at_registers : NULL,
		.branches = nr_branches ? (const struct lsk_branch *)(raw + at_branches) : NULL,
		.nr_branches = nr_branches,
	};
	if (format != 6 || !(groups & GROUP_READINGS))
		return true;
	pebs->readings = raw + at_readings;
	return lsk_readings_fit(pebs->readings, pebs->words - at_readings);
}

bool lsk_pebs_parse(unsigned int format, const uint64_t *raw, size_t words, struct lsk_pebs *pebs)
{
	if (format == 2 || format == 3)
		return fixed_parse(format == 3, raw, words, pebs);
	if (format == LSK_PEBS_FORMAT_ARCH)
		return lsk_pebs_arch_parse(raw, words, pebs);
	return format >= 4 && format <= 6 && adaptive_parse(format, raw, words, pebs);
}

size_t lsk_pebs_write(unsigned int format, const uint64_t *raw, const struct lsk_pebs *pebs,
		      uint64_t *out)
{
	uint64_t groups = pebs->memory ? GROUP_MEMORY : 0;
	uint64_t *end;

	if (format == LSK_PEBS_FORMAT_ARCH)
		return lsk_pebs_arch_write(raw, pebs, out);
	if (format < 4) {
		memcpy(out, raw, pebs->words * sizeof(*raw));
		if (!pebs->registers)
			memset(out + FIXED_REGISTERS, 0, REGISTERS_WORDS * sizeof(*raw));
		return pebs->words;
	}
	end = mempcpy(out, raw, (BASIC_WORDS + (pebs->memory ? MEMORY_WORDS : 0)) * sizeof(*raw));
	if (pebs->registers) {
		groups |= GROUP_REGISTERS;
		end = mempcpy(end, pebs->registers, REGISTERS_WORDS * sizeof(*raw));
	}
	if (pebs->branches) {
		groups |= GROUP_LBR | (pebs->nr_branches - 1) << 24;
		end = mempcpy(end, pebs->branches, pebs->nr_branches * sizeof(*pebs->branches));
	}
	if (pebs->readings) {
		groups |= raw[BASIC_GROUPS] & GROUP_READINGS;
		end = mempcpy(end, pebs->readings,
			      lsk_readings_words(pebs->readings) * sizeof(*raw));
	}
	out[BASIC_GROUPS] =
		groups | (uint64_t)pebs->retire_latency << 32 | (end - out) * sizeof(*raw) << 48;
	return end - out;
}

static void registers_decode(unsigned int format, const uint64_t *raw, uint64_t *registers)
{
	static const uint8_t fixed_order[] = { LSK_REG_AX, LSK_REG_BX, LSK_REG_CX, LSK_REG_DX,
					       LSK_REG_SI, LSK_REG_DI, LSK_REG_BP, LSK_REG_SP };

	memcpy(registers, raw + REGISTERS_GENERAL, LSK_REG_FLAGS * sizeof(*raw));
	for (size_t i = 0; format < 4 && i < sizeof(fixed_order); i++)
		registers[fixed_order[i]] = raw[REGISTERS_GENERAL + i];
	registers[LSK_REG_FLAGS] = raw[REGISTERS_FLAGS];
	registers[LSK_REG_IP] = raw[REGISTERS_IP];
}

static void memory_decode(const struct lsk_described_cpu *cpu, const uint64_t *raw,
			  struct lsk_sample *sample)
{
	size_t gap = cpu->pebs_format == LSK_PEBS_FORMAT_ARCH ? LSK_PEBS_ARCH_MEMORY_GAP : 0;
	uint64_t source = raw[MEMORY_SOURCE + gap], latency = raw[MEMORY_LATENCY + gap];
	/* The generation that brought architectural LBRs also split the latency in two. */
	bool split = cpu->pebs_format > 4 || cpu->lbr_format == LSK_LBR_FORMAT_ARCH;

	/* An event that is no memory access leaves the fields zero. */
	if (!raw[MEMORY_ADDRESS] && !source)
		return;
	sample->has_memory = true;
	sample->memory.address = raw[MEMORY_ADDRESS];
	sample->memory.source = source;
	sample->memory.latency = split ? latency >> 32 & 0xffff : latency;
	sample->memory.instruction_latency = split ? latency & 0xffff : 0;
}

void lsk_pebs_decode(const struct lsk_described_cpu *cpu, const struct lsk_pebs *pebs,
		     struct lsk_sample *sample, uint64_t registers[LSK_REGS])
{
	sample->ip = pebs->ip;
	sample->exact = true;
	sample->retire_latency = pebs->retire_latency;
	if (pebs->memory)
		memory_decode(cpu, pebs->memory, sample);
	if (pebs->registers) {
		registers_decode(cpu->pebs_format, pebs->registers, registers);
		sample->registers = registers;
	}
}
