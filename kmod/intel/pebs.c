// SPDX-License-Identifier: GPL-2.0
#include "intel/pebs.h"

#include <linux/bitfield.h>

#include "events/sample.h"
#include "intel/anchor.h"
#include "pmu/msr.h"

#define GROUP_MEMORY	  BIT(0)
#define GROUP_REGISTERS	  BIT(1)
#define GROUP_LBR	  BIT(3)
#define GROUP_LBR_ENTRIES GENMASK(31, 24)

#define FORMAT_2_BYTES	192
#define FORMAT_3_BYTES	200
#define BASIC_BYTES	32
#define MEMORY_BYTES	32
#define REGISTERS_BYTES 144

/* Offsets in a record, before format 4 and from it. */
#define OLD_REGISTERS	    0x10
#define OLD_REGISTERS_BYTES 128
#define OLD_COUNTERS	    0x90
#define ADAPTIVE_COUNTERS   0x10

/* Where the fixed counters' reload values start. */
#define FORMAT_4_FIXED_RELOADS 8
#define FORMAT_5_FIXED_RELOADS 32

/* What may still arrive between the threshold and its interrupt: one for each counter. */
#define SPARE_RECORDS 12

/* A record's size field allows twice this. */
#define MAX_BATCH_BYTES SZ_256K

/* The first word of a record, from format 4. */
struct adaptive_header {
	u8 groups[3];
	u8 lbr_entries_less_one;
	u16 retire_latency;
	u16 bytes;
};

static void layout_plan(struct lsk_pmu *pmu, const struct lsk_config *config)
{
	struct lsk_pebs *pebs = &pmu->pebs;

	if (pmu->caps.pebs_format < 4) {
		pebs->record_bytes = pmu->caps.pebs_format == 2 ? FORMAT_2_BYTES : FORMAT_3_BYTES;
		return;
	}

	pebs->record_bytes = BASIC_BYTES;
	if (config->flags & LSK_CAPTURE_MEMORY) {
		pebs->groups |= GROUP_MEMORY;
		pebs->record_bytes += MEMORY_BYTES;
	}
	if (config->flags & (LSK_CAPTURE_REGISTERS | LSK_CAPTURE_LIVE_STACK)) {
		pebs->groups |= GROUP_REGISTERS;
		pebs->record_bytes += REGISTERS_BYTES;
	}
	if (pmu->lbr.depth) {
		pebs->groups |= GROUP_LBR | FIELD_PREP(GROUP_LBR_ENTRIES, pmu->lbr.depth - 1);
		pebs->record_bytes += pmu->lbr.depth * sizeof(struct lsk_branch);
		pebs->holds_lbr = true;
	}
}

int lsk_pebs_init(struct lsk_pmu *pmu, const struct lsk_config *config, unsigned int cpu,
		  struct netlink_ext_ack *extack)
{
	struct lsk_pebs *pebs = &pmu->pebs;
	unsigned int i;

	for (i = 0; i < pmu->nr_counters; i++) {
		const struct lsk_counter *counter = &pmu->counters[i];

		if (!counter->config || !(counter->config->flags & LSK_COUNT_PRECISE))
			continue;
		pebs->slots |= BIT_ULL(counter->config->slot);
		/* From version 5 these bits mean the fixed counters instead. */
		if (counter->extra_msr == LSK_MSR_LOAD_LATENCY && pmu->caps.version < 5)
			pebs->enable |= BIT_ULL(32 + counter->config->slot);
	}
	if (!pebs->slots)
		return 0;
	if (pmu->caps.pebs_format == 2 && !is_power_of_2(pebs->slots))
		return lsk_refuse(
			extack, -EOPNOTSUPP,
			"this CPU's records do not say which counter they are from; make only one event precise");
	if (boot_cpu_has(X86_FEATURE_PTI) && config->pebs_bytes > LSK_DS_WINDOW_BYTES)
		return lsk_refuse(
			extack, -EOPNOTSUPP,
			"under KPTI the PEBS buffer is 64 KiB at most; boot with pti=off");

	pebs->enable |= pebs->slots;
	layout_plan(pmu, config);
	/* Whatever a record does not hold has to be taken in an interrupt. Format 2 has no time. */
	pebs->batched = pmu->caps.pebs_format >= 3 && (!pmu->lbr.depth || pebs->holds_lbr) &&
			!(config->flags & LSK_STACK_FLAGS & ~LSK_CAPTURE_LBR_STACK);
	pebs->anchors = pebs->holds_lbr && lsk_config_has_anchors(config);
	pebs->most_batch = config->pebs_bytes / pebs->record_bytes - SPARE_RECORDS;
	return lsk_ds_init(&pebs->ds, config->pebs_bytes, cpu);
}

static unsigned int reload_index(const struct lsk_pmu *pmu, unsigned int slot)
{
	if (slot < LSK_SLOT_FIXED)
		return slot;
	return slot - LSK_SLOT_FIXED +
	       (pmu->caps.pebs_format < 5 ? FORMAT_4_FIXED_RELOADS : FORMAT_5_FIXED_RELOADS);
}

bool lsk_pebs_claim(struct lsk_pmu *pmu)
{
	struct lsk_pebs *pebs = &pmu->pebs;
	struct lsk_ds_area *area = pebs->ds.area;
	u32 records = pebs->ds.bytes / pebs->record_bytes;
	u32 batch = pebs->batched ? pebs->most_batch : 1;
	u64 slots;

	area->base = pebs->ds.base;
	area->index = area->base;
	area->end = area->base + records * pebs->record_bytes;
	area->threshold = area->base + batch * pebs->record_bytes;
	for (slots = pebs->slots; slots; slots &= slots - 1)
		area->reloads[reload_index(pmu, __ffs64(slots))] =
			pmu->by_slot[__ffs64(slots)]->loaded;

	return lsk_msr_try_write(LSK_MSR_DS_AREA, (unsigned long)area) &&
	       (pmu->caps.pebs_format < 4 ||
		lsk_msr_try_write(LSK_MSR_PEBS_CONFIG, pebs->groups)) &&
	       lsk_msr_try_write(LSK_MSR_PEBS_ENABLE, pebs->enable);
}

static u64 record_slots(const struct lsk_pmu *pmu, const void *record)
{
	const u64 *field = record + (pmu->caps.pebs_format < 4 ? OLD_COUNTERS : ADAPTIVE_COUNTERS);

	return *field & pmu->pebs.slots;
}

/* The hardware reloads a precise counter itself, so each record stands for one period. */
static void periods_add(struct lsk_pmu *pmu, const void *records, u32 count)
{
	u64 slots = pmu->pebs.slots;
	struct lsk_counter *counter;

	if (is_power_of_2(slots)) {
		counter = pmu->by_slot[__ffs64(slots)];
		counter->total += count * counter->period;
		return;
	}
	for (; count; count--, records += pmu->pebs.record_bytes) {
		for (slots = record_slots(pmu, records); slots; slots &= slots - 1) {
			counter = pmu->by_slot[__ffs64(slots)];
			counter->total += counter->period;
		}
	}
}

/* Without FSRM, memcpy() is an unrolled loop, which the string move beats at these sizes. */
static void *words_copy(void *to, const void *from, size_t bytes)
{
	size_t words = bytes / sizeof(u64);

	asm volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(words) : : "memory");
	return to;
}

/*
 * A call stack seldom fills the LBRs, which come last in a record. This gives each record the
 * header that the hardware would have written for only those in use, and returns their sum.
 */
static u32 stacks_trim(struct lsk_cpu *cpu, void *records, u32 count)
{
	u32 record_bytes = cpu->pmu.pebs.record_bytes;
	u32 depth = cpu->pmu.lbr.depth;
	u32 other_bytes = record_bytes - depth * sizeof(struct lsk_branch);
	u32 total = 0, unanchored = 0, i;

	for (i = 0; i < count; i++, records += record_bytes) {
		const struct lsk_branch *calls = records + other_bytes;
		struct adaptive_header *header = records;
		u32 used = 0;

		while (used < depth && calls[used].from >= LSK_LBR_SENTINELS)
			used++;
		if (used < depth && calls[used].from)
			used++;
		else
			unanchored++;
		used = used ?: 1;
		header->lbr_entries_less_one = used - 1;
		header->bytes = other_bytes + used * sizeof(*calls);
		total += header->bytes;
	}
	lsk_anchor_account(cpu->batch, count, unanchored);
	return total;
}

static void batch_write(struct lsk_cpu *cpu, void *records, u32 count)
{
	const struct lsk_pmu *pmu = &cpu->pmu;
	bool trimmed = pmu->pebs.holds_lbr && pmu->lbr.stacks;
	u32 record_bytes = pmu->pebs.record_bytes;
	u32 bytes = trimmed ? stacks_trim(cpu, records, count) : count * record_bytes;
	struct lsk_record_pebs *batch;
	void *to;

	batch = lsk_ring_reserve(&cpu->ring, LSK_RECORD_PEBS, 0, sizeof(*batch) + bytes, count);
	if (!batch) {
		lsk_ring_lose(&cpu->ring, LSK_LOSS_SAMPLES, count);
		return;
	}
	batch->pid = lower_32_bits(cpu->owner_ids);
	batch->tid = upper_32_bits(cpu->owner_ids);

	to = batch + 1;
	if (!trimmed)
		words_copy(to, records, bytes);
	for (; trimmed && count; count--, records += record_bytes) {
		/* Should the hardware be writing after all, the sizes must still fit. */
		u32 size = min_t(u32, ((struct adaptive_header *)records)->bytes, bytes);

		to = words_copy(to, records, size);
		bytes -= size;
	}
	lsk_ring_commit(&cpu->ring);
}

static void batches_write(struct lsk_cpu *cpu, void *records, u32 count)
{
	u32 record_bytes = cpu->pmu.pebs.record_bytes;
	u32 most = min_t(u64, cpu->ring.size / 4, MAX_BATCH_BYTES) / record_bytes;

	while (count) {
		u32 taken = min(count, most);

		batch_write(cpu, records, taken);
		records += taken * record_bytes;
		count -= taken;
	}
}

static void interrupt_write(struct lsk_cpu *cpu, struct lsk_sample *interrupt, void *record)
{
	struct lsk_pebs *pebs = &cpu->pmu.pebs;
	bool trimmed = pebs->holds_lbr && cpu->pmu.lbr.stacks;
	const struct lsk_stack_copy *copy;

	interrupt->precise = record;
	interrupt->precise_bytes = trimmed ? stacks_trim(cpu, record, 1) : pebs->record_bytes;
	interrupt->precise_type = LSK_PART_PEBS;
	interrupt->slot = __ffs64(record_slots(&cpu->pmu, record) ?: pebs->slots);
	copy = lsk_sample_write(cpu, interrupt);
	interrupt->precise = NULL;
	if (copy && pebs->anchors)
		lsk_anchor_renew(cpu, copy, user_mode(interrupt->regs));
}

void lsk_pebs_drain(struct lsk_cpu *cpu, struct lsk_sample *interrupt)
{
	struct lsk_pmu *pmu = &cpu->pmu;
	struct lsk_pebs *pebs = &pmu->pebs;
	u64 used = READ_ONCE(pebs->ds.area->index) - pebs->ds.base;
	void *records = pebs->ds.records;
	u32 count, i;

	if (!used)
		return;
	WRITE_ONCE(pebs->ds.area->index, pebs->ds.base);
	count = (u32)used / pebs->record_bytes;
	if (unlikely(used > pebs->ds.bytes || used != count * pebs->record_bytes)) {
		/* These are not the records that we asked for, and cannot even be counted. */
		pmu->disturbed = true;
		return;
	}
	if (unlikely(used + pebs->record_bytes > pebs->ds.bytes))
		lsk_ring_lose(&cpu->ring, LSK_LOSS_PEBS_FULL, 1);

	periods_add(pmu, records, count);
	/* The old formats hold the registers whether or not they were asked for. */
	for (i = 0; cpu->config->hide_registers && pmu->caps.pebs_format < 4 && i < count; i++)
		memset(records + i * pebs->record_bytes + OLD_REGISTERS, 0, OLD_REGISTERS_BYTES);

	if (pebs->batched || !interrupt) {
		batches_write(cpu, records, count);
	} else {
		batches_write(cpu, records, count - 1);
		interrupt_write(cpu, interrupt, records + (count - 1) * pebs->record_bytes);
	}
	if (pebs->anchors)
		lsk_anchor_arm(cpu);
}
