// SPDX-License-Identifier: GPL-2.0
/*
 * A record that ends in a sentinel needs no snapshot of its own; <lowskid/record.h> says why. One
 * that has lost them all, because the stack's depth has ranged over more calls than the LBRs hold,
 * gets its outer frames only if it is the last of its batch. So a thread has to earn its batches:
 * each good record is one credit, and each record of a batch but the last is a risk of RISK_CREDITS.
 * Under one record in that many can then go without, whatever the program does.
 *
 * Checking a record costs as much as the rest of its interrupt, and serves only to earn credit. So
 * a thread that has lost it all is not checked again until it has kept its sentinels for a while.
 */
#include "intel/anchor.h"

#include "events/snapshot.h"
#include "intel/lbr.h"

#define RISK_CREDITS  256
#define LEAST_BACKOFF 4

#define MIN_CALL_BYTES 2
#define MAX_CALL_BYTES 15

static void credit_take(struct lsk_batch *batch, u32 credits)
{
	batch->credit -= min(batch->credit, credits);
	batch->pending = 0;
	batch->unanchored = 0;
	batch->anchored = false;
}

static void failure_charge(struct lsk_batch *batch, u32 records)
{
	credit_take(batch, records * RISK_CREDITS);
	if (batch->credit) {
		batch->backoff = 0;
		return;
	}
	/* Most programs fail once or twice as they start. */
	batch->backoff = clamp_t(u32, 2 * batch->backoff, LEAST_BACKOFF, RISK_CREDITS);
	batch->unchecked = batch->backoff;
}

void lsk_anchor_account(struct lsk_batch *batch, u32 records, u32 unanchored)
{
	if (!batch || !batch->anchored)
		return;
	batch->pending += records;
	batch->unanchored += unanchored;
}

/* A drain may come in several pieces, and all of them must pay. */
static void drain_settle(struct lsk_batch *batch)
{
	if (batch && batch->unanchored)
		failure_charge(batch, batch->unanchored);
}

/* The pending records go unchecked. If that is usual, batches shrink until they are checked again. */
void lsk_anchor_drop(struct lsk_batch *batch)
{
	credit_take(batch, batch->pending);
}

/* Calls that longjmp() or an exception left stay in the LBRs, but not on the stack. */
static bool calls_are_open(const struct lsk_lbr_stack *calls, const struct lsk_stack_copy *copy)
{
	const u64 *end = copy->words + copy->bytes / sizeof(u64);
	const u64 *word = copy->words;
	u32 age;

	for (age = 0; age < calls->count; age++, word++) {
		u64 least = calls->calls[age].from + MIN_CALL_BYTES;

		/* The word that the call pushed. */
		while (word != end && *word - least > MAX_CALL_BYTES - MIN_CALL_BYTES)
			word++;
		if (word == end)
			return false;
	}
	return true;
}

void lsk_anchor_renew(struct lsk_cpu *cpu, const struct lsk_stack_copy *copy, bool in_user)
{
	struct lsk_lbr_stack *calls = &cpu->pmu.pebs.calls;
	u32 most = (cpu->pmu.pebs.most_batch - 1) * RISK_CREDITS;
	struct lsk_batch *batch = cpu->batch;
	struct lsk_lbr *lbr = &cpu->pmu.lbr;

	drain_settle(batch);
	/* A handler is entered with no call, so its return would pop one sentinel too many. */
	if (!batch || (batch->signalled && !in_user))
		return;
	if (batch->unchecked) {
		batch->unchecked--;
	} else if (batch->anchored) {
		lsk_lbr_copy(lbr, calls);
		/* On a fiber's stack, the LBRs may hold the calls of another. */
		if (copy->reaches_top && calls->sentinel && calls_are_open(calls, copy))
			batch->credit = min(batch->credit + batch->pending, most);
		else
			failure_charge(batch, batch->pending);
	}

	lsk_lbr_stack_forget(calls);
	calls->sentinel = 1;
	lsk_lbr_disable(lbr);
	lsk_lbr_load(lbr, calls);
	lsk_lbr_enable(lbr);
	batch->pending = 0;
	batch->anchored = true;
	batch->signalled = false;
}

u32 lsk_anchor_batch(struct lsk_cpu *cpu)
{
	struct lsk_batch *batch = cpu->batch;
	struct lsk_pebs *pebs = &cpu->pmu.pebs;
	u32 records = cpu->is_kernel_thread ? pebs->most_batch : 1;

	drain_settle(batch);
	if (batch && batch->anchored) {
		/* A hybrid CPU's other core may have given the credit. */
		u32 size = min(1 + batch->credit / RISK_CREDITS, pebs->most_batch);

		records = size > batch->pending ? size - batch->pending : 1;
	}
	return records;
}
