// SPDX-License-Identifier: GPL-2.0
/*
 * AMD's instruction-based sampling. A unit counts in every ring, tags the instruction at which its
 * period ends, and then waits until its valid bit is cleared. No op is on a wrong path here, and
 * nothing is in flight: silicon's tag for a stalled cycle lands on whatever is dispatched next.
 */

#include "model.h"

#define PERIOD_LOW  BITS(15, 0)
#define PERIOD_STEP 16

#define OP_L3_MISSES	  BIT(16)
#define OP_ENABLE	  BIT(17)
#define OP_VALID	  BIT(18)
#define OP_COUNT_OPS	  BIT(19)
#define OP_PERIOD_HIGH	  BITS(26, 20)
#define OP_COUNT	  BITS(58, 32)
#define OP_LATENCY	  BITS(62, 59)
#define OP_LATENCY_FILTER BIT(63)
#define OP_RANDOM	  BITS(6, 0)

#define FETCH_COUNT	BITS(31, 16)
#define FETCH_ENABLE	BIT(48)
#define FETCH_VALID	BIT(49)
#define FETCH_COMPLETE	BIT(50)
#define FETCH_L1_MISS	BIT(51)
#define FETCH_L2_MISS	BIT(58)
#define FETCH_L3_MISSES BIT(59)
#define FETCH_L3_MISS	BIT(61)
#define FETCH_RESULTS	(BITS(47, 32) | BITS(56, 50) | FETCH_L2_MISS | BITS(61, 60))

#define DATA_RETURN	  BIT(34)
#define DATA_TAKEN	  BIT(35)
#define DATA_MISPREDICTED BIT(36)
#define DATA_BRANCH	  BIT(37)

#define DATA3_LOAD	  BIT(0)
#define DATA3_STORE	  BIT(1)
#define DATA3_L1_MISS	  BIT(7)
#define DATA3_LOCKED	  BIT(15)
#define DATA3_HAS_ADDRESS BIT(17)
#define DATA3_L2_MISS	  BIT(20)

#define CONTROL2_DISABLE BIT(0)

#define LATENCY_STEP 128

#define SOURCE_DRAM 3
#define DATA2_OWNED BIT(5) /* else the cache that answered had the line modified */

#define LVT_OFFSET_VALID BIT(8)

/* The cycles from a tag to retirement when nothing misses. */
#define PIPELINE_LATENCY 12

/* A fetch starts at a new line, or after a taken branch. */
#define FETCHES (BITS(LSK_FETCH_DRAM, LSK_FETCH_L1) | BIT(LSK_FRONT_TAKEN))

static bool op_counts(const struct lsk_ibs *ibs)
{
	return (ibs->op.control & (OP_ENABLE | OP_VALID)) == OP_ENABLE &&
	       !(ibs->op.control2 & CONTROL2_DISABLE);
}

static bool fetch_counts(const struct lsk_ibs *ibs)
{
	return (ibs->fetch.control & (FETCH_ENABLE | FETCH_VALID)) == FETCH_ENABLE &&
	       !(ibs->fetch.control2 & CONTROL2_DISABLE);
}

bool lsk_ibs_running(const struct lsk_cpu *cpu)
{
	return op_counts(&cpu->ibs) || fetch_counts(&cpu->ibs);
}

static void unit_update(struct lsk_ibs_unit *unit, bool counts, uint64_t sum)
{
	if (counts)
		unit->count += sum - unit->seen;
	unit->seen = sum;
}

/* These bring the count up to date, and return what is left of the period. */
static int64_t op_update(struct lsk_cpu *cpu)
{
	const unsigned int rings = lsk_rings_make(true, true);
	struct lsk_ibs_unit *op = &cpu->ibs.op;

	unit_update(op, op_counts(&cpu->ibs),
		    op->control & OP_COUNT_OPS ?
			    lsk_core_sum(cpu, BIT(LSK_RETIRING), rings) :
			    lsk_core_sum(cpu, LSK_SET_SLOTS, rings) / cpu->width);
	return (op->control & PERIOD_LOW) * PERIOD_STEP + (op->control & OP_PERIOD_HIGH) -
	       op->count;
}

static int64_t fetch_update(struct lsk_cpu *cpu)
{
	struct lsk_ibs_unit *fetch = &cpu->ibs.fetch;

	unit_update(fetch, fetch_counts(&cpu->ibs),
		    lsk_core_sum(cpu, FETCHES, lsk_rings_make(true, true)));
	return (fetch->control & PERIOD_LOW) * PERIOD_STEP - fetch->count;
}

/* A number of slots in which nothing is tagged. */
uint64_t lsk_ibs_headroom(struct lsk_cpu *cpu)
{
	int64_t op = op_counts(&cpu->ibs) ? op_update(cpu) : INT64_MAX;
	int64_t fetch = fetch_counts(&cpu->ibs) ? fetch_update(cpu) / 2 : INT64_MAX;
	int64_t least = op < fetch ? op : fetch;

	return least > 0 ? least : 0;
}

static void access_describe(struct lsk_cpu *cpu, const struct lsk_access *access, bool load)
{
	/* All CPUs are in one complex. Zen 4 numbers its caches anew, and gives the line's state. */
	const uint8_t sources[LSK_LEVELS] = {
		[LSK_L3] = cpu->profile->amd > 1 ? 1 | DATA2_OWNED : 2,
		[LSK_DRAM] = SOURCE_DRAM,
		[LSK_HITM] = cpu->profile->amd > 1 ? 1 : 2,
	};
	uint64_t *data = cpu->ibs.data;

	cpu->ibs.address = access->address;
	data[2] = DATA3_HAS_ADDRESS | (load ? DATA3_LOAD : DATA3_STORE) |
		  (access->insn->locked ? DATA3_LOCKED : 0) |
		  (access->level > LSK_L1 ? DATA3_L1_MISS : 0) |
		  (access->level > LSK_L2 ? DATA3_L2_MISS : 0);
	if (!load || access->level == LSK_L1)
		return;
	data[0] += (uint64_t)access->latency << 16;
	data[1] = sources[access->level];
	data[2] |= (uint64_t)access->latency << 32;
}

static void op_describe(struct lsk_cpu *cpu, const struct lsk_point *point)
{
	const struct lsk_insn *insn = point->insn;
	uint64_t *data = cpu->ibs.data;

	cpu->ibs.op.ip = point->pc + lsk_options.ibs_ip_error;
	data[0] = PIPELINE_LATENCY << 16 | 1;
	data[1] = 0;
	data[2] = 0;
	if (cpu->load.insn == insn)
		access_describe(cpu, &cpu->load, true);
	else if (cpu->store.insn == insn)
		access_describe(cpu, &cpu->store, false);
	if (insn->kind < LSK_KIND_COND)
		return;
	cpu->ibs.target = point->next_pc;
	data[0] |= DATA_BRANCH | (cpu->mispredicted ? DATA_MISPREDICTED : 0) |
		   (point->next_pc != point->pc + insn->length ? DATA_TAKEN : 0) |
		   (insn->kind == LSK_KIND_RETURN ? DATA_RETURN : 0);
}

static void tag_report(struct lsk_cpu *cpu, const struct lsk_point *point)
{
	cpu->stats[LSK_STAT_IBS_USER_TAGS] += lsk_ring_of(point->pc) == LSK_USER;
	if (lsk_options.stack_log)
		lsk_shadow_log(cpu, point);
	lsk_pmi_raise(cpu, LSK_SOURCE_IBS);
}

static bool op_is_wanted(const struct lsk_cpu *cpu)
{
	const struct lsk_ibs *ibs = &cpu->ibs;
	uint64_t threshold = (((ibs->op.control & OP_LATENCY) >> 59) + 1) * LATENCY_STEP;
	/* Zen 5 heeds the threshold only beside the bit for L3 misses. */
	bool heeded = ibs->op.control & OP_L3_MISSES || cpu->profile->ibs & LSK_IBS_SECOND_CONTROL;

	if (ibs->op.control & OP_LATENCY_FILTER && heeded)
		return ibs->data[2] >> 32 > threshold;
	return !(ibs->op.control & OP_L3_MISSES) || ibs->data[1] == SOURCE_DRAM;
}

static void op_tag(struct lsk_cpu *cpu, const struct lsk_point *point)
{
	struct lsk_ibs *ibs = &cpu->ibs;

	ibs->random = ibs->random * 6364136223846793005ULL + 1442695040888963407ULL;
	ibs->op.count = ibs->random >> 40 & OP_RANDOM;
	op_describe(cpu, point);
	if (!op_is_wanted(cpu))
		return;
	ibs->op.control |= OP_VALID;
	tag_report(cpu, point);
}

static void fetch_tag(struct lsk_cpu *cpu, const struct lsk_point *point)
{
	struct lsk_ibs_unit *fetch = &cpu->ibs.fetch;
	enum lsk_level level = cpu->fetch_level;

	if (fetch->control & FETCH_L3_MISSES && level != LSK_DRAM) {
		fetch->count = 0;
		return;
	}
	/* Unlike that of ops, this count stays where it ended. */
	fetch->count = (fetch->control & PERIOD_LOW) * PERIOD_STEP;
	fetch->ip = point->pc + lsk_options.ibs_ip_error;
	fetch->control &= ~FETCH_RESULTS;
	fetch->control |=
		FETCH_VALID | FETCH_COMPLETE | (lsk_core_fetch_stall(level) + 1ULL) << 32 |
		(level > LSK_L1 ? FETCH_L1_MISS : 0) | (level > LSK_L2 ? FETCH_L2_MISS : 0) |
		(level > LSK_L3 && cpu->profile->amd > 1 ? FETCH_L3_MISS : 0);
	tag_report(cpu, point);
}

void lsk_ibs_check(struct lsk_cpu *cpu, const struct lsk_point *point)
{
	if (op_counts(&cpu->ibs) && op_update(cpu) <= 0)
		op_tag(cpu, point);
	if (fetch_counts(&cpu->ibs) && fetch_update(cpu) <= 0)
		fetch_tag(cpu, point);
}

static uint64_t op_read(struct lsk_cpu *cpu, unsigned int index)
{
	op_update(cpu);
	return cpu->ibs.op.control | (cpu->ibs.op.count << 32 & OP_COUNT);
}

static void op_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	cpu->ibs.op.control = value & ~OP_COUNT;
	op_update(cpu);
	cpu->ibs.op.count = (value & OP_COUNT) >> 32;
}

static uint64_t fetch_read(struct lsk_cpu *cpu, unsigned int index)
{
	fetch_update(cpu);
	return cpu->ibs.fetch.control | (cpu->ibs.fetch.count / PERIOD_STEP << 16 & FETCH_COUNT);
}

static void fetch_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	/* The results of the last tag ignore writes. */
	cpu->ibs.fetch.control &= FETCH_RESULTS;
	cpu->ibs.fetch.control |= value & ~(FETCH_COUNT | FETCH_RESULTS);
	fetch_update(cpu);
	cpu->ibs.fetch.count = ((value & FETCH_COUNT) >> 16) * PERIOD_STEP;
}

static void op_control2_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	op_update(cpu);
	cpu->ibs.op.control2 = value;
}

static void fetch_control2_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	fetch_update(cpu);
	cpu->ibs.fetch.control2 = value;
}

static unsigned int control2_count(const struct lsk_profile *profile)
{
	return profile->ibs & LSK_IBS_SECOND_CONTROL ? 1 : 0;
}

static uint64_t lvt_offset_read(struct lsk_cpu *cpu, unsigned int index)
{
	return LVT_OFFSET_VALID;
}

static uint64_t op_bits(const struct lsk_profile *profile)
{
	return BITS(26, 17) | PERIOD_LOW | OP_COUNT | (profile->amd > 1 ? OP_L3_MISSES : 0) |
	       (profile->ibs & LSK_IBS_LATENCY_FILTER ? OP_LATENCY | OP_LATENCY_FILTER : 0);
}

static uint64_t fetch_bits(const struct lsk_profile *profile)
{
	return profile->amd > 1 ? BITS(61, 0) : BITS(58, 0);
}

static unsigned int data_count(const struct lsk_profile *profile)
{
	return 3;
}

#define RESULT(member) LSK_STORED_IN(ibs.member), .changes = true, .read_only = true

/* clang-format off */
const struct lsk_msr lsk_ibs_msrs[] = {
	{ "IBS_FETCH_CTL", 0xc0011030, .read = fetch_read, .write = fetch_write,
	  .reconfigures = true, .bits_of = fetch_bits, .results = FETCH_RESULTS },
	{ "IBS_FETCH_LINEAR", 0xc0011031, RESULT(fetch.ip) },
	{ "IBS_FETCH_PHYSICAL", 0xc0011032, .read_only = true },
	{ "IBS_OP_CTL", 0xc0011033, .read = op_read, .write = op_write, .reconfigures = true,
	  .bits_of = op_bits },
	{ "IBS_OP_RIP", 0xc0011034, RESULT(op.ip) },
	{ "IBS_OP_DATA", 0xc0011035, RESULT(data), .count = data_count },
	{ "IBS_DC_LINEAR", 0xc0011038, RESULT(address) },
	{ "IBS_DC_PHYSICAL", 0xc0011039, .read_only = true },
	{ "IBS_CTL", 0xc001103a, .read = lvt_offset_read, .read_only = true },
	{ "IBS_BRANCH_TARGET", 0xc001103b, RESULT(target) },
	{ "IBS_FETCH_EXTD_CTL", 0xc001103c, .read_only = true },
	{ "IBS_OP_CTL2", 0xc001103e, LSK_STORED_IN(ibs.op.control2), .count = control2_count,
	  .write = op_control2_write, .reconfigures = true, .bits = CONTROL2_DISABLE },
	{ "IBS_FETCH_CTL2", 0xc001103f, LSK_STORED_IN(ibs.fetch.control2), .count = control2_count,
	  .write = fetch_control2_write, .reconfigures = true, .bits = CONTROL2_DISABLE },
	{ 0 }
};
/* clang-format on */
