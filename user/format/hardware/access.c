// SPDX-License-Identifier: GPL-2.0
#include "format/hardware/access.h"

#include <linux/perf_event.h>

#include "base/memory.h"
#include "format/description.h"
#include "pmu/model.h"

#define CORE_KIND_ATOM 0x20 /* In the top byte of a core type. */
#define HITM	       0x80 /* Beside a level, in the tables below. */

/* From Panther Cove and Arctic Wolf on, a load that missed L2 has a code of another kind. */
#define MISSED_L2	  0x100
#define OFF_MODULE_CODE	  0x0f
#define OFF_MODULE_REMOTE 0x10
#define OFF_MODULE_HITM	  0x20

/* The event and unit mask of the events whose records have a data source. */
enum {
	EVENT_LOAD_LATENCY = 0x01cd,
	EVENT_STORE_LATENCY = 0x02cd,
	EVENT_ATOM_LOAD_LATENCY = 0x05d0,
	EVENT_ATOM_STORE_LATENCY = 0x06d0,
	EVENT_ALL_STORES = 0x82d0,
};

/* How one family of cores encodes a data source. */
struct source_format {
	uint8_t code_mask;
	uint8_t tlb_miss_bit;
	uint8_t locked_bit;
	uint8_t levels[0x12];
	bool is_atom;
	bool has_off_module;
};

#define COMMON_CODES                                                                          \
	[0] = LSK_LEVEL_L3_MISS, [1] = LSK_LEVEL_L1, [2] = LSK_LEVEL_LFB, [3] = LSK_LEVEL_L2, \
	[4] = LSK_LEVEL_L3, [5] = LSK_LEVEL_L3, [0xa] = LSK_LEVEL_DRAM,                       \
	[0xb] = LSK_LEVEL_REMOTE_DRAM, [0xe] = LSK_LEVEL_IO, [0xf] = LSK_LEVEL_UNCACHED

/* clang-format off */
static const struct source_format haswell = { 0xf, 4, 5, .levels = {
	COMMON_CODES, [6] = LSK_LEVEL_L3, [7] = LSK_LEVEL_L3 | HITM,
	[8] = LSK_LEVEL_REMOTE_CACHE, [9] = LSK_LEVEL_REMOTE_CACHE | HITM,
	[0xc] = LSK_LEVEL_DRAM, [0xd] = LSK_LEVEL_REMOTE_DRAM } };
static const struct source_format skylake = { 0xf, 4, 5, .levels = {
	COMMON_CODES, [6] = LSK_LEVEL_L3, [7] = LSK_LEVEL_L3 | HITM,
	[8] = LSK_LEVEL_L4, [9] = LSK_LEVEL_L4,
	[0xc] = LSK_LEVEL_REMOTE_CACHE, [0xd] = LSK_LEVEL_REMOTE_CACHE | HITM } };
static const struct source_format gracemont = { 0xf, 5, 4, .levels = {
	COMMON_CODES, [6] = LSK_LEVEL_L3 | HITM, [7] = LSK_LEVEL_L3 | HITM,
	[8] = LSK_LEVEL_L3, [9] = LSK_LEVEL_REMOTE_CACHE | HITM,
	[0xc] = LSK_LEVEL_DRAM, [0xd] = LSK_LEVEL_REMOTE_DRAM }, .is_atom = true };
static const struct source_format crestmont = { 0xf, 6, 5, .levels = {
	COMMON_CODES, [6] = LSK_LEVEL_L3, [7] = LSK_LEVEL_L3,
	[8] = LSK_LEVEL_L3 | HITM, [9] = LSK_LEVEL_REMOTE_CACHE | HITM,
	[0xc] = LSK_LEVEL_REMOTE_DRAM, [0xd] = LSK_LEVEL_REMOTE_DRAM | HITM }, .is_atom = true };
static const struct source_format lion_cove = { 0xff, 10, 11, .levels = {
	[1] = LSK_LEVEL_L1, [2] = LSK_LEVEL_L1, [3] = LSK_LEVEL_LFB, [5] = LSK_LEVEL_L2,
	[6] = LSK_LEVEL_L2_MISS, [8] = LSK_LEVEL_L3, [0xc] = LSK_LEVEL_L3,
	[0xd] = LSK_LEVEL_L3 | HITM, [0xf] = LSK_LEVEL_L3_MISS | HITM,
	[0x10] = LSK_LEVEL_L4, [0x11] = LSK_LEVEL_DRAM } };
static const struct source_format panther_cove = { 0xf, 11, 12, .levels = {
	[1] = LSK_LEVEL_L1, [2] = LSK_LEVEL_L1, [3] = LSK_LEVEL_LFB, [4] = LSK_LEVEL_L2,
	[7] = LSK_LEVEL_L2, [8] = LSK_LEVEL_L2 | HITM, [9] = LSK_LEVEL_L2, [0xa] = LSK_LEVEL_L2,
	[0xf] = LSK_LEVEL_UNCACHED }, .has_off_module = true };
static const struct source_format arctic_wolf = { 0xf, 11, 12, .levels = {
	[1] = LSK_LEVEL_L1, [2] = LSK_LEVEL_LFB, [3] = LSK_LEVEL_L2, [4] = LSK_LEVEL_L2,
	[5] = LSK_LEVEL_L2 | HITM, [6] = LSK_LEVEL_UNCACHED },
	.is_atom = true, .has_off_module = true };

static const struct source_format *const formats[LSK_SOURCES] = {
	[LSK_SOURCE_HASWELL] = &haswell,
	[LSK_SOURCE_SKYLAKE] = &skylake,
	[LSK_SOURCE_SKYLAKE_SERVER] = &skylake,
	[LSK_SOURCE_LION_COVE] = &lion_cove,
	[LSK_SOURCE_PANTHER_COVE] = &panther_cove,
	[LSK_SOURCE_GRACEMONT] = &gracemont,
	[LSK_SOURCE_CRESTMONT] = &crestmont,
	[LSK_SOURCE_ARCTIC_WOLF] = &arctic_wolf,
};
/* clang-format on */

const char *lsk_level_name(enum lsk_level level)
{
	static const char *const names[LSK_LEVELS] = {
		"unknown",  "L1",	    "LFB",	   "L2",      "L3",  "L4",
		"DRAM",	    "remote cache", "remote DRAM", "PMEM",    "CXL", "I/O",
		"uncached", "L1 miss",	    "L2 miss",	   "L3 miss",
	};

	return names[level];
}

bool lsk_access_knows_pebs(const struct lsk_described_cpu *cpu)
{
	return formats[lsk_cpu_data_source(cpu->family, cpu->model, false)];
}

/* As an entry of the tables above. */
static uint8_t off_module_level(uint64_t source)
{
	enum {
		FIRST_CACHE = 2,
		MMIO = 7
	};
	unsigned int code = source & OFF_MODULE_CODE;
	bool remote = source & OFF_MODULE_REMOTE;

	if (code < FIRST_CACHE)
		return LSK_LEVEL_L2_MISS;
	if (code < MMIO)
		return (remote ? LSK_LEVEL_REMOTE_CACHE : LSK_LEVEL_L3) |
		       (source & OFF_MODULE_HITM ? HITM : 0);
	if (code == MMIO)
		return LSK_LEVEL_IO;
	return remote ? LSK_LEVEL_REMOTE_DRAM : LSK_LEVEL_DRAM;
}

struct lsk_access lsk_access_from_pebs(const struct lsk_described_cpu *cpu, uint64_t config,
				       uint64_t source)
{
	uint16_t event = config;
	bool atom = event == EVENT_ATOM_LOAD_LATENCY || event == EVENT_ATOM_STORE_LATENCY;
	struct lsk_access access = { .store = event == EVENT_ALL_STORES ||
					      event == EVENT_STORE_LATENCY ||
					      event == EVENT_ATOM_STORE_LATENCY };
	bool on_atom = atom || cpu->core_type >> 24 == CORE_KIND_ATOM;
	enum lsk_data_source kind = lsk_cpu_data_source(cpu->family, cpu->model, on_atom);
	const struct source_format *format = formats[kind];
	uint8_t level;
	size_t code;

	if (!format)
		return access;
	if (event == EVENT_ALL_STORES) {
		access.level = source & 1 ? LSK_LEVEL_L1 : LSK_LEVEL_L1_MISS;
		return access;
	}
	if (on_atom != format->is_atom ||
	    (!atom && event != EVENT_LOAD_LATENCY && event != EVENT_STORE_LATENCY))
		return access;

	code = source & format->code_mask;
	level = code < sizeof(format->levels) ? format->levels[code] : 0;
	if (format->has_off_module && (source & MISSED_L2))
		level = off_module_level(source);
	access.level = level & ~HITM;
	/* Servers have no L4, and use its codes for persistent memory. */
	if (level == LSK_LEVEL_L4 && kind == LSK_SOURCE_SKYLAKE_SERVER)
		access.level = LSK_LEVEL_PMEM;
	access.hitm = level & HITM;
	access.tlb_miss = source >> format->tlb_miss_bit & 1;
	access.locked = source >> format->locked_bit & 1;
	return access;
}

static enum lsk_level perf_level_numbered(unsigned int number)
{
	static const uint8_t levels[16] = {
		[1] = LSK_LEVEL_L1,	[2] = LSK_LEVEL_L2,	  [3] = LSK_LEVEL_L3,
		[4] = LSK_LEVEL_L4,	[5] = LSK_LEVEL_L2_MISS,  [6] = LSK_LEVEL_L4,
		[7] = LSK_LEVEL_L1,	[8] = LSK_LEVEL_UNCACHED, [9] = LSK_LEVEL_CXL,
		[0xa] = LSK_LEVEL_IO,	[0xb] = LSK_LEVEL_L3,	  [0xc] = LSK_LEVEL_LFB,
		[0xd] = LSK_LEVEL_DRAM, [0xe] = LSK_LEVEL_PMEM,
	};

	return levels[number];
}

/* The older of the two fields has a bit for each level. */
static enum lsk_level perf_level_flagged(uint64_t flags)
{
	static const struct {
		uint16_t flags;
		uint8_t level;
	} levels[] = {
		{ PERF_MEM_LVL_L1, LSK_LEVEL_L1 },
		{ PERF_MEM_LVL_LFB, LSK_LEVEL_LFB },
		{ PERF_MEM_LVL_L2, LSK_LEVEL_L2 },
		{ PERF_MEM_LVL_L3, LSK_LEVEL_L3 },
		{ PERF_MEM_LVL_LOC_RAM, LSK_LEVEL_DRAM },
		{ PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2, LSK_LEVEL_REMOTE_DRAM },
		{ PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2, LSK_LEVEL_REMOTE_CACHE },
		{ PERF_MEM_LVL_IO, LSK_LEVEL_IO },
		{ PERF_MEM_LVL_UNC, LSK_LEVEL_UNCACHED },
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(levels); i++) {
		if (flags & levels[i].flags)
			return levels[i].level;
	}
	return LSK_LEVEL_UNKNOWN;
}

static enum lsk_level level_missed(enum lsk_level level)
{
	switch (level) {
	case LSK_LEVEL_L1:
	case LSK_LEVEL_LFB:
		return LSK_LEVEL_L1_MISS;
	case LSK_LEVEL_L2:
	case LSK_LEVEL_L2_MISS:
		return LSK_LEVEL_L2_MISS;
	case LSK_LEVEL_UNKNOWN:
	case LSK_LEVEL_IO:
	case LSK_LEVEL_UNCACHED:
		return level;
	default:
		return LSK_LEVEL_L3_MISS;
	}
}

/* The bits for a miss and for a remote node hold for whichever field names the level. */
static enum lsk_level perf_level(union perf_mem_data_src source)
{
	enum lsk_level level = perf_level_flagged(source.mem_lvl);

	if (!level)
		level = perf_level_numbered(source.mem_lvl_num);
	if (source.mem_lvl & PERF_MEM_LVL_MISS)
		return level_missed(level);
	if (source.mem_remote && level == LSK_LEVEL_DRAM)
		return LSK_LEVEL_REMOTE_DRAM;
	return source.mem_remote && level == LSK_LEVEL_L3 ? LSK_LEVEL_REMOTE_CACHE : level;
}

struct lsk_access lsk_access_from_perf(uint64_t word)
{
	union perf_mem_data_src source = { .val = word };

	if (!word)
		return (struct lsk_access){ 0 };
	return (struct lsk_access){
		.level = perf_level(source),
		.store = source.mem_op & PERF_MEM_OP_STORE,
		.hitm = source.mem_snoop & PERF_MEM_SNOOP_HITM,
		.tlb_miss = source.mem_dtlb & PERF_MEM_TLB_MISS,
		.locked = source.mem_lock & PERF_MEM_LOCK_LOCKED,
	};
}

/* Both of perf's fields for the level, since which one it reads depends on its release. */
uint64_t lsk_access_to_perf(struct lsk_access access)
{
	static const struct {
		uint16_t flags;
		uint8_t number;
	} levels[LSK_LEVELS] = {
		[LSK_LEVEL_UNKNOWN] = { PERF_MEM_LVL_NA, PERF_MEM_LVLNUM_NA },
		[LSK_LEVEL_L1] = { PERF_MEM_LVL_L1, PERF_MEM_LVLNUM_L1 },
		[LSK_LEVEL_LFB] = { PERF_MEM_LVL_LFB, PERF_MEM_LVLNUM_LFB },
		[LSK_LEVEL_L2] = { PERF_MEM_LVL_L2, PERF_MEM_LVLNUM_L2 },
		[LSK_LEVEL_L3] = { PERF_MEM_LVL_L3, PERF_MEM_LVLNUM_L3 },
		[LSK_LEVEL_L4] = { 0, PERF_MEM_LVLNUM_L4 },
		[LSK_LEVEL_DRAM] = { PERF_MEM_LVL_LOC_RAM, PERF_MEM_LVLNUM_RAM },
		[LSK_LEVEL_REMOTE_CACHE] = { PERF_MEM_LVL_REM_CCE1, PERF_MEM_LVLNUM_ANY_CACHE },
		[LSK_LEVEL_REMOTE_DRAM] = { PERF_MEM_LVL_REM_RAM1, PERF_MEM_LVLNUM_RAM },
		[LSK_LEVEL_PMEM] = { 0, PERF_MEM_LVLNUM_PMEM },
		[LSK_LEVEL_CXL] = { 0, PERF_MEM_LVLNUM_CXL },
		[LSK_LEVEL_IO] = { PERF_MEM_LVL_IO, PERF_MEM_LVLNUM_IO },
		[LSK_LEVEL_UNCACHED] = { PERF_MEM_LVL_UNC, PERF_MEM_LVLNUM_NA },
		[LSK_LEVEL_L1_MISS] = { PERF_MEM_LVL_L1, PERF_MEM_LVLNUM_L1 },
		[LSK_LEVEL_L2_MISS] = { PERF_MEM_LVL_L2, PERF_MEM_LVLNUM_L2 },
		[LSK_LEVEL_L3_MISS] = { PERF_MEM_LVL_L3, PERF_MEM_LVLNUM_L3 },
	};
	union perf_mem_data_src source = {
		.mem_op = access.store ? PERF_MEM_OP_STORE : PERF_MEM_OP_LOAD,
		.mem_lvl = levels[access.level].flags,
		.mem_lvl_num = levels[access.level].number,
		.mem_remote = access.level == LSK_LEVEL_REMOTE_CACHE ||
			      access.level == LSK_LEVEL_REMOTE_DRAM,
		.mem_snoop = access.hitm ? PERF_MEM_SNOOP_HITM : PERF_MEM_SNOOP_NA,
		.mem_dtlb = access.tlb_miss ? PERF_MEM_TLB_L2 | PERF_MEM_TLB_MISS : PERF_MEM_TLB_NA,
		.mem_lock = access.locked ? PERF_MEM_LOCK_LOCKED : PERF_MEM_LOCK_NA,
	};

	if (access.level)
		source.mem_lvl |=
			access.level < LSK_LEVEL_L1_MISS ? PERF_MEM_LVL_HIT : PERF_MEM_LVL_MISS;
	return source.val;
}
