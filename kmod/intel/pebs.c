// SPDX-License-Identifier: GPL-2.0
#include "intel/pebs.h"

#include "events/sample.h"
#include "intel/anchor.h"
#include "intel/pebs_format.h"
#include "pmu/counters.h"

/* What may still arrive between the threshold and its interrupt: one for each counter. */
#define SPARE_RECORDS 12

/* A record's size field allows twice this. */
#define MAX_BATCH_BYTES SZ_256K

/*
 * A metric is a byte's share of all slots since the last reset, so the more records have passed,
 * the less the difference between two of them tells. A reset comes at the first drain after so many,
 * and a batch has no more than twice that.
 */
#define METRICS_RESET_RECORDS 32

static const char *counted_plan(struct lsk_pmu *pmu)
{
	struct lsk_pebs *pebs = &pmu->pebs;
	bool arch = pmu->caps.pebs_format == LSK_PEBS_FORMAT_ARCH;
	unsigned int i;

	if (!is_power_of_2(pebs->slots))
		return "counters in PEBS records need exactly one precise counter";
	for (i = 0; i < pmu->nr_counters; i++) {
		const struct lsk_counter *counter = &pmu->counters[i];

		if (!counter->config || counter->config->period || (arch && !counter->cfg_c_msr))
			continue;
		if (counter->config->set)
			return "counters in PEBS records cannot be multiplexed";
		pebs->counted |= BIT_ULL(counter->config->slot);
		if (counter->config->flags & LSK_COUNT_METRICS)
			pebs->holds_metrics = !arch || (pmu->caps.pebs_groups & LSK_CFG_C_METRICS);
	}
	return NULL;
}

static const char *contents_plan(struct lsk_pmu *pmu, const struct lsk_config *config)
{
	struct lsk_pebs *pebs = &pmu->pebs;
	bool basic = pmu->caps.flags & LSK_CAP_PEBS_BASIC;

	if (basic && (config->flags & (LSK_CAPTURE_MEMORY | LSK_CAPTURE_REGISTERS)))
		return "PEBS records hold no memory details or registers here, as in a guest of KVM";
	pebs->holds_memory = config->flags & LSK_CAPTURE_MEMORY;
	pebs->holds_registers =
		!basic && (config->flags & (LSK_CAPTURE_REGISTERS | LSK_CAPTURE_LIVE_STACK));
	pebs->holds_lbr = pmu->lbr.depth && (pmu->caps.flags & LSK_CAP_PEBS_LBR);
	pebs->trims = pebs->holds_lbr && pmu->lbr.stacks;
	if ((config->flags & LSK_CAPTURE_PEBS_COUNTERS) &&
	    (pmu->caps.flags & LSK_CAP_PEBS_COUNTERS))
		return counted_plan(pmu);
	return NULL;
}

static bool sampler_reads_group(const struct lsk_pmu *pmu)
{
	const u32 both = LSK_COUNT_PRECISE | LSK_COUNT_READ;
	unsigned int i;

	for (i = 0; i < pmu->nr_counters; i++) {
		if (pmu->counters[i].config && (pmu->counters[i].config->flags & both) == both)
			return true;
	}
	return false;
}

static void batches_plan(struct lsk_pmu *pmu, const struct lsk_config *config)
{
	struct lsk_pebs *pebs = &pmu->pebs;

	/* Whatever a record does not hold has to be taken in an interrupt. Format 2 has no time. */
	pebs->batched = pmu->caps.pebs_format >= 3 && (!pmu->lbr.depth || pebs->holds_lbr) &&
			!(config->flags & LSK_STACK_FLAGS & ~LSK_CAPTURE_LBR_STACK);
	pebs->anchors = pebs->holds_lbr && lsk_config_has_anchors(config);
	pebs->most_batch = max_t(int, config->pebs_bytes / pebs->record_bytes - SPARE_RECORDS, 1);
	pebs->most_run = max_t(
		u32, min_t(u32, config->ring_bytes / 4, MAX_BATCH_BYTES) / pebs->record_bytes, 1);
	if (pebs->format->sizes_vary)
		pebs->most_batch = min(pebs->most_batch, pebs->most_run);
	if (pebs->holds_metrics)
		pebs->most_batch = min(pebs->most_batch, 2U * METRICS_RESET_RECORDS);
	if (sampler_reads_group(pmu)) {
		pebs->batched = false;
		pebs->most_batch = 1;
	}
	pebs->batch = pebs->batched ? pebs->most_batch : 1;
}

int lsk_pebs_init(struct lsk_pmu *pmu, const struct lsk_config *config, unsigned int cpu,
		  struct netlink_ext_ack *extack)
{
	bool arch = pmu->caps.pebs_format == LSK_PEBS_FORMAT_ARCH;
	struct lsk_pebs *pebs = &pmu->pebs;
	const char *refusal;
	unsigned int i;

	for (i = 0; i < pmu->nr_counters; i++) {
		const struct lsk_counter_config *counter = pmu->counters[i].config;

		if (counter && (counter->flags & LSK_COUNT_PRECISE))
			pebs->slots |= BIT_ULL(counter->slot);
	}
	if (!pebs->slots)
		return 0;

	pebs->format = arch ? &lsk_pebs_arch : &lsk_pebs_ds;
	refusal = contents_plan(pmu, config) ?: pebs->format->plan(pmu, config);
	if (refusal)
		return lsk_refuse(extack, -EOPNOTSUPP, refusal);
	batches_plan(pmu, config);
	return lsk_ds_init(&pebs->ds, config->pebs_bytes, !arch, cpu);
}

static struct lsk_record_pebs *batch_reserve(struct lsk_cpu *cpu, u32 bytes)
{
	struct lsk_record_pebs *batch =
		lsk_ring_reserve(&cpu->ring, LSK_RECORD_PEBS, 0, sizeof(*batch) + bytes, 0);

	if (batch) {
		batch->pid = lower_32_bits(cpu->owner_ids);
		batch->tid = upper_32_bits(cpu->owner_ids);
	}
	return batch;
}

static void batch_commit(struct lsk_cpu *cpu, struct lsk_record_pebs *batch, u32 count, u32 bytes)
{
	batch->head.arg = count;
	lsk_ring_shrink(&cpu->ring, &batch->head, count ? sizeof(*batch) + bytes : 0,
			sizeof(*batch));
	lsk_ring_commit(&cpu->ring);
}

/* For a run that was moved within the buffer. Its true size may fit where the bound did not. */
static void batch_copy(struct lsk_cpu *cpu, const struct lsk_pebs_run *run)
{
	struct lsk_record_pebs *batch = batch_reserve(cpu, run->bytes);

	if (!batch) {
		lsk_ring_lose(&cpu->ring, LSK_LOSS_SAMPLES, run->count);
		return;
	}
	lsk_words_copy(batch + 1, run->first, run->bytes);
	batch_commit(cpu, batch, run->count, run->bytes);
}

static void interrupt_write(struct lsk_cpu *cpu, struct lsk_sample *interrupt,
			    const struct lsk_pebs_run *run, const void *record)
{
	struct lsk_pebs *pebs = &cpu->pmu.pebs;
	const struct lsk_stack_copy *copy;

	interrupt->precise = record;
	interrupt->precise_bytes = run->last_bytes;
	interrupt->precise_type = LSK_PART_PEBS;
	interrupt->slot = __ffs64(run->last_slots & pebs->slots ?: pebs->slots);
	copy = lsk_sample_write(cpu, interrupt);
	interrupt->precise = NULL;
	if (copy && pebs->anchors)
		lsk_anchor_renew(cpu, copy, user_mode(interrupt->regs));
}

/*
 * The records go straight to the ring in one pass, so they get the room that they take now and give
 * back the rest. With an @interrupt, the last becomes that sample. False if these are not the
 * records that we asked for, which then cannot even be counted.
 */
static bool run_write(struct lsk_cpu *cpu, struct lsk_pebs_run *run, struct lsk_sample *interrupt)
{
	struct lsk_pebs *pebs = &cpu->pmu.pebs;
	u32 bound = run->end - run->first;
	bool is_alone = interrupt && bound <= pebs->record_bytes;
	struct lsk_record_pebs *batch = is_alone ? NULL : batch_reserve(cpu, bound);
	void *last = NULL;

	if (unlikely(!pebs->format->move(&cpu->pmu, run, batch ? batch + 1 : run->first))) {
		if (batch)
			batch_commit(cpu, batch, 0, 0);
		return false;
	}
	pebs->since_reset += run->count;
	lsk_anchor_account(cpu->batch, run->count, run->unanchored);

	if (interrupt && run->count) {
		run->count--;
		run->bytes -= run->last_bytes;
		last = run->first + run->bytes;
		if (batch)
			lsk_words_copy(last, (void *)(batch + 1) + run->bytes, run->last_bytes);
	}
	if (batch)
		batch_commit(cpu, batch, run->count, run->bytes);
	else if (run->count)
		batch_copy(cpu, run);
	if (last)
		interrupt_write(cpu, interrupt, run, last);
	return true;
}

static bool records_write(struct lsk_cpu *cpu, struct lsk_sample *interrupt, u32 used)
{
	struct lsk_pebs *pebs = &cpu->pmu.pebs;
	u32 most = pebs->format->sizes_vary ? used : pebs->most_run * pebs->record_bytes;
	void *at = pebs->ds.records;

	while (used) {
		u32 bytes = min(used, most);
		struct lsk_pebs_run run = { at, at + bytes };

		at += bytes;
		used -= bytes;
		if (!run_write(cpu, &run, used || pebs->batched ? NULL : interrupt))
			return false;
	}
	return true;
}

void lsk_pebs_drain(struct lsk_cpu *cpu, struct lsk_sample *interrupt)
{
	struct lsk_pmu *pmu = &cpu->pmu;
	struct lsk_pebs *pebs = &pmu->pebs;
	bool full;
	u64 used = pebs->format->used(pmu, &full);

	if (!used)
		return;
	if (unlikely(used > pebs->ds.bytes || !records_write(cpu, interrupt, used))) {
		pmu->disturbed = true;
		lsk_pebs_number_skip(pebs);
	} else if (unlikely(full)) {
		lsk_ring_lose(&cpu->ring, LSK_LOSS_PEBS_FULL, 1);
		lsk_pebs_number_skip(pebs);
	}

	if (pebs->holds_metrics && pebs->since_reset >= METRICS_RESET_RECORDS) {
		lsk_metrics_collect(pmu);
		pebs->since_reset = 0;
		lsk_pebs_number_skip(pebs);
	}
	if (pebs->anchors)
		pebs->batch = lsk_anchor_batch(cpu);
	/* Only now, so that a record which slipped in cannot have overwritten one that we read. */
	pebs->format->restart(pmu, pebs->batch);
}

void lsk_pebs_batch_resize(struct lsk_cpu *cpu)
{
	struct lsk_pebs *pebs = &cpu->pmu.pebs;
	u32 batch = lsk_anchor_batch(cpu);

	if (!pebs->slots || batch == pebs->batch)
		return;
	pebs->batch = batch;
	pebs->format->restart(&cpu->pmu, batch);
}
