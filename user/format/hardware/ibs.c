// SPDX-License-Identifier: GPL-2.0
#include "format/hardware/ibs.h"

#include "base/memory.h"
#include "pmu/cores.h"

#define BIT(n) (1ULL << (n))

#define DATA_MISPREDICTED BIT(36)
#define DATA_BRANCH	  BIT(37)
#define DATA_NO_IP	  BIT(38)

#define SOURCE_CODES	 32
#define DATA2_SOURCE	 0xc7
#define DATA2_NEAR_CACHE 2 /* Higher sources are memory, or another socket. */
#define DATA2_REMOTE	 BIT(4)
#define DATA2_OWNED	 BIT(5) /* Else the other cache had the line modified. */

#define DATA3_LOAD	   BIT(0)
#define DATA3_STORE	   BIT(1)
#define DATA3_ACCESS	   (DATA3_LOAD | DATA3_STORE)
#define DATA3_L1_TLB_MISS  BIT(2)
#define DATA3_L2_TLB_MISS  BIT(3)
#define DATA3_L1_MISS	   BIT(7)
#define DATA3_UNCACHED	   BIT(14)
#define DATA3_LOCKED	   BIT(15)
#define DATA3_NO_BUFFER	   BIT(16) /* It joined a miss that was under way. */
#define DATA3_HAS_ADDRESS  BIT(17)
#define DATA3_HAS_PHYSICAL BIT(18)
#define DATA3_L2_MISS	   BIT(20)
#define DATA3_PREFETCH	   BIT(21)

#define FETCH_COMPLETE	   BIT(50)
#define FETCH_HAS_PHYSICAL BIT(52)

#define OP(member)    offsetof(struct lsk_ibs_op, member)
#define FETCH(member) offsetof(struct lsk_ibs_fetch, member)

/* What does not hold in a tag, on some CPUs only. */
enum {
	INVALID_BEYOND_L1 = 0x01, /* The L2 miss, the source and the open misses: erratum 1293. */
	INVALID_TLB = 0x02,
	INVALID_TLB_LATENCY = 0x04,
	INVALID_ICACHE_MISS = 0x08, /* Erratum 1238. */
	INVALID_FETCH_STATUS = 0x10,
};

struct field {
	const char *name;
	size_t offset;
	unsigned int shift;
	unsigned int width;
	/* It holds only if that register has one of these bits, where there are any. */
	size_t valid_offset;
	uint64_t valid;
	uint8_t invalid; /* Nor does it with any of these INVALID_*. */
};

static const struct field op_fields[] = {
	{ "ibs_complete_to_retire", OP(data), 0, 16, 0, 0, 0 },
	{ "ibs_tag_to_retire", OP(data), 16, 16, 0, 0, 0 },
	{ "ibs_branch", OP(data), 37, 1, 0, 0, 0 },
	{ "ibs_return", OP(data), 34, 1, OP(data), DATA_BRANCH, 0 },
	{ "ibs_taken", OP(data), 35, 1, OP(data), DATA_BRANCH, 0 },
	{ "ibs_mispredicted", OP(data), 36, 1, OP(data), DATA_BRANCH, 0 },
	{ "ibs_target", OP(target), 0, 64, OP(target), UINT64_MAX, 0 },
	{ "ibs_fused", OP(data), 39, 1, 0, 0, 0 },
	{ "ibs_microcode", OP(data), 40, 1, 0, 0, 0 },
	{ "ibs_l1_tlb_miss", OP(data3), 2, 1, OP(data3), DATA3_ACCESS, INVALID_TLB },
	{ "ibs_misaligned", OP(data3), 8, 1, OP(data3), DATA3_ACCESS, 0 },
	{ "ibs_prefetch", OP(data3), 21, 1, OP(data3), DATA3_ACCESS, 0 },
	{ "ibs_width_code", OP(data3), 22, 4, OP(data3), DATA3_ACCESS, 0 },
	{ "ibs_open_misses", OP(data3), 26, 6, OP(data3), DATA3_ACCESS, INVALID_BEYOND_L1 },
	{ "ibs_tlb_refill_latency", OP(data3), 48, 16, OP(data3), DATA3_ACCESS,
	  INVALID_TLB_LATENCY },
	{ "ibs_physical", OP(physical), 0, 64, OP(physical), UINT64_MAX, 0 },
};

static const struct field fetch_fields[] = {
	{ "ibs_fetch_latency", FETCH(control), 32, 16, 0, 0, INVALID_FETCH_STATUS },
	{ "ibs_complete", FETCH(control), 50, 1, 0, 0, 0 },
	{ "ibs_icache_miss", FETCH(control), 51, 1, 0, 0,
	  INVALID_FETCH_STATUS | INVALID_ICACHE_MISS },
	{ "ibs_l1_tlb_miss", FETCH(control), 55, 1, 0, 0, INVALID_FETCH_STATUS },
	{ "ibs_l2_tlb_miss", FETCH(control), 56, 1, 0, 0, INVALID_FETCH_STATUS },
	{ "ibs_l2_miss", FETCH(control), 58, 1, FETCH(control), FETCH_COMPLETE,
	  INVALID_FETCH_STATUS },
	/* These two are 0 before Zen 4, whatever happened. */
	{ "ibs_op_cache_miss", FETCH(control), 60, 1, FETCH(control), BIT(60),
	  INVALID_FETCH_STATUS },
	{ "ibs_l3_miss", FETCH(control), 61, 1, FETCH(control), BIT(61), INVALID_FETCH_STATUS },
	{ "ibs_tlb_refill_latency", FETCH(extended), 0, 16, 0, 0, INVALID_FETCH_STATUS },
	{ "ibs_physical", FETCH(physical), 0, 64, FETCH(control), FETCH_HAS_PHYSICAL, 0 },
};

/* LSK_SOURCE_UNKNOWN unless it is a known Zen. */
static enum lsk_data_source source_of(const struct lsk_described_cpu *cpu)
{
	enum lsk_data_source kind = lsk_cpu_data_source(cpu->family, cpu->model, false);

	return kind >= LSK_SOURCE_ZEN2 ? kind : LSK_SOURCE_UNKNOWN;
}

bool lsk_ibs_knows_sources(const struct lsk_described_cpu *cpu)
{
	return source_of(cpu);
}

/* A family that no file names is taken for a later one. */
static bool is_at_least(const struct lsk_described_cpu *cpu, enum lsk_data_source kind)
{
	return !source_of(cpu) || source_of(cpu) >= kind;
}

static bool has_erratum_1293(const struct lsk_described_cpu *cpu, const struct lsk_ibs_op *op)
{
	return (op->data3 & (DATA3_PREFETCH | DATA3_NO_BUFFER)) &&
	       lsk_cpu_has_quirk(cpu->family, cpu->model, LSK_QUIRK_IBS_ERRATUM_1293);
}

static uint8_t op_invalid(const struct lsk_described_cpu *cpu, const struct lsk_ibs_op *op)
{
	uint8_t invalid = has_erratum_1293(cpu, op) ? INVALID_BEYOND_L1 : 0;

	if (!(op->data3 & DATA3_HAS_PHYSICAL) && is_at_least(cpu, LSK_SOURCE_ZEN4))
		invalid |= INVALID_TLB_LATENCY;
	if (!(op->data3 & DATA3_HAS_PHYSICAL) && is_at_least(cpu, LSK_SOURCE_ZEN5))
		invalid |= INVALID_TLB;
	return invalid;
}

/* Of a load, with the level unknown if the hardware names no source. */
static struct lsk_access source_decode(enum lsk_data_source kind, uint64_t data2)
{
	static const uint8_t before_zen4[SOURCE_CODES] = {
		[2] = LSK_LEVEL_L3,
		[3] = LSK_LEVEL_DRAM,
		[4] = LSK_LEVEL_REMOTE_CACHE,
		[7] = LSK_LEVEL_IO,
	};
	static const uint8_t since_zen4[SOURCE_CODES] = {
		[1] = LSK_LEVEL_L3,	      [2] = LSK_LEVEL_REMOTE_CACHE, [3] = LSK_LEVEL_DRAM,
		[5] = LSK_LEVEL_REMOTE_CACHE, [6] = LSK_LEVEL_PMEM,	    [7] = LSK_LEVEL_IO,
		[8] = LSK_LEVEL_CXL,
	};
	bool is_wide = kind >= LSK_SOURCE_ZEN4;
	uint8_t level =
		is_wide ? since_zen4[(data2 & 7) | (data2 >> 6 & 3) << 3] : before_zen4[data2 & 7];
	/* Zen 2 gives the line's state for a cache of its own node, and Zen 3 for none. */
	bool has_state = level == LSK_LEVEL_L3 ? kind != LSK_SOURCE_ZEN3 :
						 level == LSK_LEVEL_REMOTE_CACHE && is_wide;

	if (level == LSK_LEVEL_DRAM && (data2 & DATA2_REMOTE))
		level = LSK_LEVEL_REMOTE_DRAM;
	return (struct lsk_access){ .level = level, .hitm = has_state && !(data2 & DATA2_OWNED) };
}

/* The level and whether it was HITM. */
static struct lsk_access level_decode(enum lsk_data_source kind, const struct lsk_ibs_op *op,
				      uint8_t invalid)
{
	bool knows_beyond_l1 = kind && !(invalid & INVALID_BEYOND_L1);
	struct lsk_access source = { 0 };
	enum lsk_level level;

	if (knows_beyond_l1 && (op->data3 & DATA3_LOAD))
		source = source_decode(kind, op->data2);

	if ((op->data3 & DATA3_UNCACHED) && source.level != LSK_LEVEL_IO)
		level = LSK_LEVEL_UNCACHED;
	else if (!(op->data3 & DATA3_L1_MISS))
		level = LSK_LEVEL_L1;
	else if (knows_beyond_l1 && !(op->data3 & DATA3_L2_MISS))
		level = LSK_LEVEL_L2;
	else if (source.level)
		return source;
	else if (op->data3 & DATA3_NO_BUFFER)
		level = LSK_LEVEL_LFB;
	else
		level = knows_beyond_l1 ? LSK_LEVEL_L2_MISS : LSK_LEVEL_L1_MISS;
	return (struct lsk_access){ .level = level };
}

static struct lsk_access access_decode(const struct lsk_described_cpu *cpu,
				       const struct lsk_ibs_op *op, uint8_t invalid)
{
	struct lsk_access access = level_decode(source_of(cpu), op, invalid);

	access.store = !(op->data3 & DATA3_LOAD);
	access.locked = op->data3 & DATA3_LOCKED;
	access.tlb_miss = (op->data3 & DATA3_L1_TLB_MISS) && (op->data3 & DATA3_L2_TLB_MISS) &&
			  !(invalid & INVALID_TLB);
	return access;
}

void lsk_ibs_op_decode(const struct lsk_described_cpu *cpu, const struct lsk_ibs_op *op,
		       struct lsk_sample *sample)
{
	sample->ibs_op = op;
	sample->ibs_invalid |= op_invalid(cpu, op);
	sample->ip = op->ip;
	sample->exact = !(op->data & DATA_NO_IP);
	if (!(op->data3 & DATA3_ACCESS) || !(op->data3 & DATA3_HAS_ADDRESS))
		return;
	sample->has_memory = true;
	sample->memory.address = op->address;
	sample->memory.source = op->data2;
	sample->memory.access = access_decode(cpu, op, sample->ibs_invalid);
	sample->memory.instruction_latency = op->data >> 16 & 0xffff;
	/* The hardware times nothing but a load's miss. */
	if ((op->data3 & DATA3_LOAD) && (op->data3 & DATA3_L1_MISS))
		sample->memory.latency = op->data3 >> 32 & 0xffff;
}

static bool load_is_kept(const struct lsk_described_cpu *cpu, const struct lsk_ibs_op *op,
			 uint64_t keep)
{
	bool missed = op->data3 & DATA3_L1_MISS;

	if ((missed ? op->data3 >> 32 & 0xffff : 0) < (keep & LSK_IBS_LATENCY))
		return false;
	if (keep & LSK_IBS_KEEP_LOADS)
		return true;
	return (keep & LSK_IBS_KEEP_L3_MISSES) && missed && (op->data3 & DATA3_L2_MISS) &&
	       (op->data2 & DATA2_SOURCE) > DATA2_NEAR_CACHE && !has_erratum_1293(cpu, op);
}

bool lsk_ibs_op_is_kept(const struct lsk_described_cpu *cpu, const struct lsk_ibs_op *op,
			uint64_t keep)
{
	if (!(keep & ~LSK_IBS_LATENCY))
		return true;
	if ((op->data3 & DATA3_STORE) && (keep & LSK_IBS_KEEP_STORES))
		return true;
	if ((op->data & DATA_MISPREDICTED) && (keep & LSK_IBS_KEEP_MISPREDICTS))
		return true;
	return (op->data3 & DATA3_LOAD) && load_is_kept(cpu, op, keep);
}

/* CPUID traps in a guest, so it is asked once. */
static const struct lsk_described_cpu *host_cpu(void)
{
	static _Thread_local struct lsk_described_cpu cpu;

	if (!cpu.family) {
		struct lsk_cpu_caps caps = lsk_host_identify();

		cpu.family = caps.family;
		cpu.model = caps.model;
	}
	return &cpu;
}

bool lsk_ibs_op_filter(struct lsk_ibs_op *op, uint64_t keep, bool wants_memory,
		       uint64_t interrupt_ip)
{
	if (!lsk_ibs_op_is_kept(host_cpu(), op, keep))
		return false;
	if (op->data & DATA_NO_IP)
		op->ip = interrupt_ip;
	if (!wants_memory && !(keep & ~LSK_IBS_KEEP_MISPREDICTS))
		op->data3 = op->target = 0;
	if (!(op->data3 & DATA3_LOAD))
		op->data2 = 0;
	if (!(op->data3 & DATA3_HAS_ADDRESS))
		op->address = 0;
	if (!(op->data3 & DATA3_HAS_PHYSICAL))
		op->physical = 0;
	if (!(op->data & DATA_BRANCH))
		op->target = 0;
	return true;
}

void lsk_ibs_fetch_decode(const struct lsk_described_cpu *cpu, const struct lsk_ibs_fetch *fetch,
			  struct lsk_sample *sample)
{
	sample->ibs_fetch = fetch;
	if (lsk_cpu_has_quirk(cpu->family, cpu->model, LSK_QUIRK_IBS_ERRATUM_1238))
		sample->ibs_invalid |= INVALID_ICACHE_MISS;
	if (!(fetch->control & FETCH_HAS_PHYSICAL) && is_at_least(cpu, LSK_SOURCE_ZEN6))
		sample->ibs_invalid |= INVALID_FETCH_STATUS;
	/* A fetch need not start at an instruction, and may be on a wrong path. */
	sample->ip = fetch->ip;
	sample->exact = true;
}

static void fields_visit(const struct field *fields, size_t count, const uint64_t *registers,
			 uint8_t invalid, lsk_ibs_visitor *visit, void *context)
{
	for (const struct field *field = fields; field < fields + count; field++) {
		uint64_t value = registers[field->offset / sizeof(*registers)] >> field->shift;

		if (field->invalid & invalid)
			continue;
		if (!field->valid ||
		    (registers[field->valid_offset / sizeof(*registers)] & field->valid))
			visit(context, field->name, value & UINT64_MAX >> (64 - field->width),
			      field->width == 64);
	}
}

void lsk_ibs_visit(const struct lsk_sample *sample, lsk_ibs_visitor *visit, void *context)
{
	if (sample->ibs_op)
		fields_visit(op_fields, LSK_ARRAY_SIZE(op_fields), (const void *)sample->ibs_op,
			     sample->ibs_invalid, visit, context);
	if (sample->ibs_fetch)
		fields_visit(fetch_fields, LSK_ARRAY_SIZE(fetch_fields),
			     (const void *)sample->ibs_fetch, sample->ibs_invalid, visit, context);
}
