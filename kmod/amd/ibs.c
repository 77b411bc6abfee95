// SPDX-License-Identifier: GPL-2.0
/*
 * IBS has no filter for the mode or the kind of op, and every tag costs an NMI. Tags that were not
 * asked for are dropped here, before they cost a stack too.
 *
 * From Zen 6 a unit also has a bit that disables it. perf's handler looks at that on every NMI: it
 * warns if the bit is clear, and throws a valid sample away if it is set. So our first handler sets
 * the bit and takes the sample, and the last one clears the bit.
 */
#include "amd/ibs.h"

#include <linux/bitfield.h>

#include "amd/lbr.h"
#include "amd/registers.h"
#include "events/sample.h"
#include "pmu/msr.h"

#define PERIOD_STEP 16
/* Less, and an op can be tagged before the handler has left. */
#define LEAST_PERIOD	    0x90
#define LONGEST_PERIOD	    0xffff0
#define LONGEST_LONG_PERIOD 0x7fffff0

#define PERIOD_LOW  GENMASK_ULL(15, 0) /* In steps. */
#define PERIOD_HIGH GENMASK_ULL(26, 20)

#define OP_ENABLE	  BIT_ULL(17)
#define OP_VALID	  BIT_ULL(18)
#define OP_COUNT	  GENMASK_ULL(58, 32)
#define OP_HEAD_START	  GENMASK_ULL(38, 32)
#define OP_LATENCY	  GENMASK_ULL(62, 59)
#define OP_LATENCY_FILTER BIT_ULL(63)
#define FETCH_COUNT	  GENMASK_ULL(31, 16) /* In steps. */
#define FETCH_ENABLE	  BIT_ULL(48)
#define FETCH_VALID	  BIT_ULL(49)

#define CONTROL2_DISABLE BIT_ULL(0)

#define LATENCY_STEP 128

#define DATA_MISPREDICTED BIT_ULL(36)
#define DATA_BRANCH	  BIT_ULL(37)
#define DATA_NO_IP	  BIT_ULL(38)

#define DATA2_SOURCE_LOW  GENMASK_ULL(2, 0)
#define DATA2_SOURCE_HIGH GENMASK_ULL(7, 6)

#define DATA3_LOAD	   BIT_ULL(0)
#define DATA3_STORE	   BIT_ULL(1)
#define DATA3_L1_MISS	   BIT_ULL(7)
#define DATA3_NO_BUFFER	   BIT_ULL(16)
#define DATA3_HAS_ADDRESS  BIT_ULL(17)
#define DATA3_HAS_PHYSICAL BIT_ULL(18)
#define DATA3_L2_MISS	   BIT_ULL(20)
#define DATA3_PREFETCH	   BIT_ULL(21)
#define DATA3_LATENCY	   GENMASK_ULL(47, 32)

/* Sources above this are outside the socket's caches, on every Zen. */
#define SOURCE_NEAR_CACHE 2

#define KEEP_LOADS (LSK_IBS_KEEP_LOADS | LSK_IBS_KEEP_L3_MISSES)
#define KEEP_KINDS (KEEP_LOADS | LSK_IBS_KEEP_STORES | LSK_IBS_KEEP_MISPREDICTS)

static const struct unit {
	u32 msr;
	u32 control2_msr;
	u64 enable;
	u64 valid;
	u64 count;
	u64 filters; /* With these the hardware drops tags, and starts the same period again. */
} units[LSK_IBS_UNITS] = {
	{ LSK_MSR_IBS_OP_CONTROL, LSK_MSR_IBS_OP_CONTROL2, OP_ENABLE, OP_VALID, OP_COUNT,
	  LSK_IBS_OP_L3_MISSES | OP_LATENCY_FILTER },
	{ LSK_MSR_IBS_FETCH_CONTROL, LSK_MSR_IBS_FETCH_CONTROL2, FETCH_ENABLE, FETCH_VALID,
	  FETCH_COUNT, LSK_IBS_FETCH_L3_MISSES },
};

static bool is_op(const struct lsk_counter *counter)
{
	return counter->config->slot == LSK_SLOT_IBS_OP;
}

static const struct unit *unit_of(const struct lsk_ibs *ibs)
{
	return &units[ibs->counter->config->slot - LSK_SLOT_IBS_OP];
}

/* If only slow loads are wanted, the hardware can spare the others' NMIs. */
static u64 latency_filter_make(const struct lsk_caps *caps, const struct lsk_counter_config *config)
{
	u64 steps = (config->extra & LSK_IBS_LATENCY) / LATENCY_STEP;
	u64 kinds = config->extra & KEEP_KINDS;

	if (!(caps->flags & LSK_CAP_IBS_LATENCY) || !steps || !kinds || (kinds & ~KEEP_LOADS) ||
	    (config->config & LSK_IBS_OP_L3_MISSES))
		return 0;
	/* Zen 5 heeds the threshold only beside the bit for L3 misses. */
	return OP_LATENCY_FILTER |
	       FIELD_PREP(OP_LATENCY, min_t(u64, steps - 1, FIELD_MAX(OP_LATENCY))) |
	       (caps->ibs & LSK_IBS_HAS_CONTROL2 ? 0 : LSK_IBS_OP_L3_MISSES);
}

const char *lsk_ibs_plan(const struct lsk_caps *caps, struct lsk_counter *counter)
{
	const struct lsk_counter_config *config = counter->config;
	bool op = is_op(counter), extended = caps->flags & LSK_CAP_IBS_EXTENDED;
	u64 legal = op ? LSK_IBS_OP_COUNT_OPS : LSK_IBS_FETCH_RANDOM;
	bool long_period = op && (caps->ibs & LSK_IBS_HAS_LONG_PERIOD);

	if (!(caps->flags & (op ? LSK_CAP_IBS_OP : LSK_CAP_IBS_FETCH)))
		return "this CPU has no such IBS unit, or the firmware has turned it off";
	if (extended)
		legal |= op ? LSK_IBS_OP_L3_MISSES : LSK_IBS_FETCH_L3_MISSES;
	if ((config->config & ~legal) || (config->extra & ~(op ? KEEP_KINDS | LSK_IBS_LATENCY : 0)))
		return "an IBS event sets bits that this unit does not have";
	if (!(config->flags & LSK_COUNT_PRECISE) || (config->flags & LSK_COUNT_METRICS))
		return "IBS only samples, and is always precise";
	if (config->period % PERIOD_STEP || config->period < LEAST_PERIOD ||
	    config->period > (long_period ? LONGEST_LONG_PERIOD : LONGEST_PERIOD))
		return "an IBS period must be a multiple of 16, from 144 to 1,048,560, or for ops to 134,217,712";
	counter->period = config->period;
	counter->control = config->config | latency_filter_make(caps, config);
	return NULL;
}

static u64 control_make(const struct lsk_ibs *ibs)
{
	return ibs->counter->control | (ibs->left / PERIOD_STEP & PERIOD_LOW) |
	       (ibs->left & PERIOD_HIGH);
}

static void unit_disable(const struct lsk_ibs *ibs, bool disabled)
{
	if (ibs->control2_msr)
		lsk_msr_write(ibs->control2_msr, disabled ? CONTROL2_DISABLE : 0);
}

static bool counter_is_ibs(const struct lsk_counter *counter)
{
	return counter->config && lsk_slot_is_ibs(counter->config->slot);
}

static struct lsk_ibs unit_make(const struct lsk_pmu *pmu, struct lsk_counter *counter)
{
	struct lsk_ibs ibs = { .counter = counter, .left = counter->period };

	if (pmu->caps.ibs & LSK_IBS_HAS_CONTROL2)
		ibs.control2_msr = unit_of(&ibs)->control2_msr;
	return ibs;
}

/* It saves the registers already, because the placeholder is about to write them. */
const char *lsk_ibs_inspect(struct lsk_pmu *pmu)
{
	struct lsk_counter *counter;

	for (counter = pmu->counters; counter < pmu->counters + pmu->nr_counters; counter++) {
		struct lsk_ibs ibs;

		if (!counter_is_ibs(counter))
			continue;
		ibs = unit_make(pmu, counter);
		if ((ibs.control2_msr && !lsk_pmu_save(pmu, ibs.control2_msr)) ||
		    !lsk_pmu_save(pmu, unit_of(&ibs)->msr))
			return lsk_pmu_not_real;
		if (lsk_msr_has(unit_of(&ibs)->msr, unit_of(&ibs)->enable) &&
		    !(ibs.control2_msr && lsk_msr_has(ibs.control2_msr, CONTROL2_DISABLE)))
			return "IBS is in use by perf or another profiler; end that use first";
	}
	return NULL;
}

static bool unit_try(const struct lsk_ibs *ibs)
{
	/* The rest of a fetch's control holds the last tag's results, and ignores writes. */
	u64 wanted = control_make(ibs), checked = wanted | PERIOD_LOW;
	u64 value;

	return (!ibs->control2_msr || lsk_msr_try_write(ibs->control2_msr, CONTROL2_DISABLE)) &&
	       lsk_msr_try_write(unit_of(ibs)->msr, wanted) &&
	       lsk_msr_try_read(unit_of(ibs)->msr, &value) && (value & checked) == wanted;
}

const char *lsk_ibs_claim(struct lsk_pmu *pmu)
{
	struct lsk_counter *counter;

	for (counter = pmu->counters; counter < pmu->counters + pmu->nr_counters; counter++) {
		struct lsk_ibs ibs;

		if (!counter_is_ibs(counter))
			continue;
		ibs = unit_make(pmu, counter);
		if (!unit_try(&ibs))
			return lsk_pmu_not_real;
		pmu->ibs[unit_of(&ibs) - units] = ibs;
	}
	return NULL;
}

/* perf's handler has thrown away a tag that became valid after ours looked, and the settings too. */
static bool unit_was_cleared(const struct lsk_ibs *ibs)
{
	return ibs->control2_msr &&
	       !(lsk_msr_read(unit_of(ibs)->msr) & (unit_of(ibs)->enable | unit_of(ibs)->valid));
}

void lsk_ibs_start(struct lsk_pmu *pmu)
{
	struct lsk_ibs *ibs;

	for (ibs = pmu->ibs; ibs < pmu->ibs + LSK_IBS_UNITS; ibs++) {
		if (!ibs->counter)
			continue;
		if (!ibs->running || unit_was_cleared(ibs)) {
			WRITE_ONCE(ibs->running, true);
			lsk_msr_write(unit_of(ibs)->msr,
				      control_make(ibs) | ibs->head_start | unit_of(ibs)->enable);
		}
		unit_disable(ibs, false);
	}
}

static bool mode_is_wanted(const struct lsk_counter *counter, u64 ip)
{
	return counter->config->flags & ((s64)ip < 0 ? LSK_COUNT_KERNEL : LSK_COUNT_USER);
}

/* Erratum 1293: on the first Zen 3, these leave the L2 miss and the source undefined. */
static bool source_is_valid(const struct lsk_ibs_op *op)
{
	return boot_cpu_data.x86 != 0x19 || boot_cpu_data.x86_model > 0x0f ||
	       !(op->data3 & (DATA3_NO_BUFFER | DATA3_PREFETCH));
}

static bool load_is_wanted(u64 keep, const struct lsk_ibs_op *op)
{
	bool missed = op->data3 & DATA3_L1_MISS;

	if ((missed ? FIELD_GET(DATA3_LATENCY, op->data3) : 0) < (keep & LSK_IBS_LATENCY))
		return false;
	if (keep & LSK_IBS_KEEP_LOADS)
		return true;
	return (keep & LSK_IBS_KEEP_L3_MISSES) && missed && source_is_valid(op) &&
	       (op->data3 & DATA3_L2_MISS) &&
	       (op->data2 & (DATA2_SOURCE_HIGH | DATA2_SOURCE_LOW)) > SOURCE_NEAR_CACHE;
}

static bool kind_is_wanted(u64 keep, const struct lsk_ibs_op *op)
{
	return !(keep & KEEP_KINDS) || ((op->data3 & DATA3_LOAD) && load_is_wanted(keep, op)) ||
	       ((op->data3 & DATA3_STORE) && (keep & LSK_IBS_KEEP_STORES)) ||
	       ((op->data & DATA_MISPREDICTED) && (keep & LSK_IBS_KEEP_MISPREDICTS));
}

/* Each returns whether the sample is wanted, and reads no more than that takes if it is not. */
static bool op_read(const struct lsk_cpu *cpu, const struct lsk_counter *counter,
		    const struct pt_regs *regs, struct lsk_ibs_op *op)
{
	u64 keep = counter->config->extra;

	op->ip = lsk_msr_read(LSK_MSR_IBS_OP_IP);
	op->data = lsk_msr_read(LSK_MSR_IBS_OP_DATA);
	if (op->data & DATA_NO_IP)
		op->ip = regs ? regs->ip : 0;
	if (!op->ip || !mode_is_wanted(counter, op->ip))
		return false;
	if (!(cpu->config->flags & LSK_CAPTURE_MEMORY) && !(keep & ~LSK_IBS_KEEP_MISPREDICTS))
		return kind_is_wanted(keep, op);

	op->data3 = lsk_msr_read(LSK_MSR_IBS_OP_DATA3);
	if (op->data3 & DATA3_LOAD)
		op->data2 = lsk_msr_read(LSK_MSR_IBS_OP_DATA2);
	if (!kind_is_wanted(keep, op))
		return false;
	if (op->data3 & DATA3_HAS_ADDRESS)
		op->address = lsk_msr_read(LSK_MSR_IBS_OP_ADDRESS);
	if ((op->data3 & DATA3_HAS_PHYSICAL) && !cpu->config->hide_registers)
		op->physical = lsk_msr_read(LSK_MSR_IBS_OP_PHYSICAL);
	if ((op->data & DATA_BRANCH) && (cpu->pmu.caps.ibs & LSK_IBS_HAS_TARGET))
		op->target = lsk_msr_read(LSK_MSR_IBS_OP_TARGET);
	return true;
}

static bool fetch_read(const struct lsk_cpu *cpu, const struct lsk_counter *counter,
		       struct lsk_ibs_fetch *fetch)
{
	fetch->ip = lsk_msr_read(LSK_MSR_IBS_FETCH_IP);
	/* Erratum 1197 leaves the address 0. */
	if (!fetch->ip || !mode_is_wanted(counter, fetch->ip))
		return false;
	if (!cpu->config->hide_registers)
		fetch->physical = lsk_msr_read(LSK_MSR_IBS_FETCH_PHYSICAL);
	if (cpu->pmu.caps.ibs & LSK_IBS_HAS_EXTENDED)
		fetch->extended = lsk_msr_read(LSK_MSR_IBS_FETCH_EXTENDED);
	return true;
}

static void sample_take(struct lsk_cpu *cpu, struct lsk_ibs *ibs, u64 control,
			struct lsk_sample *sample)
{
	struct lsk_counter *counter = ibs->counter;
	struct lsk_ibs_fetch fetch = { control };
	struct lsk_ibs_op op = { control };

	if ((control & PERIOD_LOW) != (control_make(ibs) & PERIOD_LOW))
		WRITE_ONCE(cpu->pmu.disturbed, true);
	WRITE_ONCE(counter->total, counter->total + ibs->left);
	ibs->left = counter->period;
	ibs->head_start = 0;
	/* It keeps the samples from aliasing with a loop. */
	if (is_op(counter) && (counter->control & LSK_IBS_OP_COUNT_OPS))
		ibs->head_start = control & OP_HEAD_START;

	if (!cpu->recording || !(is_op(counter) ? op_read(cpu, counter, sample->regs, &op) :
						  fetch_read(cpu, counter, &fetch)))
		return;
	if (cpu->pmu.lbr.enabled && sample->regs && !sample->nr_branches)
		sample->nr_branches = lsk_amd_lbr_read(&cpu->pmu.lbr, cpu->pmu.branches);
	sample->slot = counter->config->slot;
	sample->precise_type = is_op(counter) ? LSK_PART_IBS_OP : LSK_PART_IBS_FETCH;
	sample->precise = is_op(counter) ? (void *)&op : (void *)&fetch;
	sample->precise_bytes = is_op(counter) ? sizeof(op) : sizeof(fetch);
	lsk_sample_write(cpu, sample);
	sample->precise = NULL;
}

/* Before Zen 3, the count of fetches starts again only if the enable bit has been off. */
static void unit_halt(struct lsk_ibs *ibs)
{
	lsk_msr_write(unit_of(ibs)->msr, 0);
	WRITE_ONCE(ibs->running, false);
	WRITE_ONCE(ibs->unserved, 0);
}

/*
 * What is left of the period is kept for the task's next time slice, or a short one would get no
 * sample.
 */
static void progress_keep(struct lsk_ibs *ibs, u64 control)
{
	u64 done = is_op(ibs->counter) ? FIELD_GET(OP_COUNT, control) :
					 FIELD_GET(FETCH_COUNT, control) * PERIOD_STEP;

	/* A shortened period would be repeated after each tag that the hardware drops. */
	if (ibs->counter->control & unit_of(ibs)->filters) {
		ibs->head_start = control & unit_of(ibs)->count;
		return;
	}
	done = round_down(min(done, ibs->left - LEAST_PERIOD), PERIOD_STEP);
	ibs->counter->total += done;
	ibs->left -= done;
	ibs->head_start = 0;
}

bool lsk_ibs_stop(struct lsk_cpu *cpu)
{
	struct lsk_ibs *ibs;
	bool sampled = false;

	for (ibs = cpu->pmu.ibs; ibs < cpu->pmu.ibs + LSK_IBS_UNITS; ibs++) {
		struct lsk_sample sample = {};
		u64 control;

		if (!ibs->running)
			continue;
		WRITE_ONCE(ibs->may_interrupt, true);
		unit_disable(ibs, true);
		control = lsk_msr_read(unit_of(ibs)->msr);
		control = READ_ONCE(ibs->unserved) ?: control;
		if (control & unit_of(ibs)->valid) {
			sample_take(cpu, ibs, control, &sample);
			sampled = true;
		} else {
			progress_keep(ibs, control);
		}
		unit_halt(ibs);
	}
	return sampled;
}

bool lsk_ibs_serve(struct lsk_cpu *cpu, struct lsk_sample *sample)
{
	bool paused = READ_ONCE(cpu->paused), served = false;
	struct lsk_ibs *ibs;

	for (ibs = cpu->pmu.ibs; ibs < cpu->pmu.ibs + LSK_IBS_UNITS; ibs++) {
		u64 control;

		if (!ibs->counter)
			continue;
		/* Also if it is not running, since a start may be half done. */
		unit_disable(ibs, true);
		control = READ_ONCE(ibs->running) ? lsk_msr_read(unit_of(ibs)->msr) : 0;
		if (!(control & unit_of(ibs)->valid))
			continue;
		served = true;
		/* A pause is about to stop the unit, and takes the sample as it does. */
		if (paused) {
			WRITE_ONCE(ibs->unserved, control);
			continue;
		}
		sample_take(cpu, ibs, control, sample);
		unit_halt(ibs);
	}
	for (ibs = cpu->pmu.ibs; !served && ibs < cpu->pmu.ibs + LSK_IBS_UNITS; ibs++)
		served = xchg(&ibs->may_interrupt, false);
	return served;
}
