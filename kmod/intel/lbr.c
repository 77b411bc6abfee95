// SPDX-License-Identifier: GPL-2.0
/*
 * Legacy LBRs are a ring with the newest entry at TOS. Architectural ones are a list with the
 * newest at 0. Neither kind says whose entries it holds, so they are switched with the task.
 */
#include "intel/lbr.h"

#include "intel/cpus.h"
#include "intel/registers.h"
#include "pmu/msr.h"

#define LEGACY_CALL_STACK BIT(9)
#define ARCH_ENABLE	  BIT(0)
#define ARCH_CALL_STACK	  BIT(3)

#define DEBUGCTL_BITS (LSK_DEBUGCTL_LBR | LSK_DEBUGCTL_FREEZE)

#define STACK_BRANCHES \
	(LSK_BRANCH_USER | LSK_BRANCH_CALL | LSK_BRANCH_INDIRECT_CALL | LSK_BRANCH_RETURN)

/* The bits of the architectural control, each of which records its branches. */
static const struct {
	u32 branches;
	u8 bit;
} filters[] = {
	{ LSK_BRANCH_KERNEL, 1 },	  { LSK_BRANCH_USER, 2 },
	{ LSK_BRANCH_CONDITIONAL, 16 },	  { LSK_BRANCH_CALL, 19 },
	{ LSK_BRANCH_INDIRECT_CALL, 20 }, { LSK_BRANCH_RETURN, 21 },
	{ LSK_BRANCH_INDIRECT_JUMP, 18 }, { LSK_BRANCH_JUMP, 17 },
	{ LSK_BRANCH_FAR, 22 },
};

const char *lsk_lbr_init(struct lsk_lbr *lbr, const struct lsk_config *config,
			 const struct lsk_caps *caps)
{
	bool stacks = config->flags & LSK_CAPTURE_LBR_STACK;
	u32 branches = stacks ? STACK_BRANCHES : config->branches;
	size_t i;

	if (!branches)
		return NULL;
	if (!caps->lbr_depth)
		return "this CPU has no LBRs that lowskid can use";
	if (stacks && !(caps->flags & LSK_CAP_LBR_STACK))
		return "this CPU's LBRs have no call-stack mode; use frame pointers";
	if (!caps->lbr_filters && (branches & LSK_BRANCH_ANY) != LSK_BRANCH_ANY)
		return "this CPU's LBRs cannot tell kinds of branch apart; record any";

	lbr->depth = caps->lbr_depth;
	lbr->architectural = caps->lbr_format == LSK_LBR_FORMAT_ARCH;
	lbr->has_info = caps->lbr_format >= 5;
	lbr->stacks = stacks;
	lbr->filter = lbr->architectural ? 0 : lsk_lbr_suppressions(branches);
	for (i = 0; lbr->architectural && i < ARRAY_SIZE(filters); i++) {
		/* Without the filter, those bits are reserved and every kind is recorded. */
		if ((branches & filters[i].branches) &&
		    (caps->lbr_filters || !(filters[i].branches & LSK_BRANCH_ANY)))
			lbr->filter |= BIT(filters[i].bit);
	}
	if (stacks)
		lbr->filter |= lbr->architectural ? ARCH_CALL_STACK : LEGACY_CALL_STACK;
	return NULL;
}

static u32 from_msr(const struct lsk_lbr *lbr)
{
	return lbr->architectural ? LSK_MSR_ARCH_LBR_FROM : LSK_MSR_LBR_FROM;
}

static u32 to_msr(const struct lsk_lbr *lbr)
{
	return lbr->architectural ? LSK_MSR_ARCH_LBR_TO : LSK_MSR_LBR_TO;
}

static u32 info_msr(const struct lsk_lbr *lbr)
{
	return lbr->architectural ? LSK_MSR_ARCH_LBR_INFO : LSK_MSR_LBR_INFO;
}

static u32 top_read(const struct lsk_lbr *lbr)
{
	return lbr->architectural ? 0 : lsk_msr_read(LSK_MSR_LBR_TOS) & (lbr->depth - 1);
}

/* Which register holds the entry that is @age branches old. */
static u32 position(const struct lsk_lbr *lbr, u32 top, u32 age)
{
	return lbr->architectural ? age : (top - age) & (lbr->depth - 1);
}

/* The kernel keeps bits of its own in this register. */
static void debugctl_change(u64 mask, u64 bits)
{
	lsk_msr_write(LSK_MSR_DEBUGCTL, (lsk_msr_read(LSK_MSR_DEBUGCTL) & ~mask) | bits);
}

/* A hypervisor may let every access pass and keep nothing. */
static bool entry_is_real(const struct lsk_lbr *lbr, u32 index)
{
	const u64 pattern = 0x1000 + index;
	u64 value;

	return lsk_msr_try_write(from_msr(lbr) + index, 0) &&
	       (!lbr->has_info || lsk_msr_try_write(info_msr(lbr) + index, 0)) &&
	       lsk_msr_try_write(to_msr(lbr) + index, pattern) &&
	       lsk_msr_try_read(to_msr(lbr) + index, &value) && value == pattern &&
	       lsk_msr_try_write(to_msr(lbr) + index, 0);
}

bool lsk_lbr_claim(struct lsk_lbr *lbr)
{
	/* A freeze beside a call or a return would leave the call stack one entry off. */
	u64 freeze = lbr->stacks ? 0 : LSK_DEBUGCTL_FREEZE;
	u64 others = lbr->old_debugctl & ~DEBUGCTL_BITS;
	bool works;
	u32 i;

	if (lbr->architectural)
		works = lsk_msr_try_write(LSK_MSR_ARCH_LBR_CONTROL, lbr->filter) &&
			lsk_msr_try_write(LSK_MSR_ARCH_LBR_DEPTH, lbr->depth);
	else
		works = lsk_msr_try_write(LSK_MSR_DEBUGCTL, others | LSK_DEBUGCTL_LBR) &&
			lsk_msr_try_write(LSK_MSR_DEBUGCTL, others) &&
			lsk_msr_try_write(LSK_MSR_LBR_SELECT, lbr->filter) &&
			lsk_msr_try_write(LSK_MSR_LBR_TOS, 0);
	for (i = 0; works && i < lbr->depth; i++)
		works = entry_is_real(lbr, i);
	return works && lsk_msr_try_write(LSK_MSR_DEBUGCTL, others | freeze);
}

void lsk_lbr_restore(struct lsk_lbr *lbr)
{
	u64 value;
	u32 i;

	/* The claim may have failed, so these are checked too. No task's addresses stay behind. */
	for (i = 0; i < lbr->depth; i++) {
		lsk_msr_try_write(from_msr(lbr) + i, 0);
		lsk_msr_try_write(to_msr(lbr) + i, 0);
		if (lbr->has_info)
			lsk_msr_try_write(info_msr(lbr) + i, 0);
	}
	if (lsk_msr_try_read(LSK_MSR_DEBUGCTL, &value))
		lsk_msr_try_write(LSK_MSR_DEBUGCTL,
				  (value & ~DEBUGCTL_BITS) | (lbr->old_debugctl & DEBUGCTL_BITS));
}

void lsk_lbr_enable(struct lsk_lbr *lbr)
{
	WRITE_ONCE(lbr->enabled, true);
	if (lbr->architectural)
		lsk_msr_write(LSK_MSR_ARCH_LBR_CONTROL, lbr->filter | ARCH_ENABLE);
	else
		debugctl_change(0, LSK_DEBUGCTL_LBR);
}

void lsk_lbr_disable(struct lsk_lbr *lbr)
{
	if (!lbr->enabled)
		return;
	WRITE_ONCE(lbr->enabled, false);
	if (lbr->architectural)
		lsk_msr_write(LSK_MSR_ARCH_LBR_CONTROL, lbr->filter);
	else
		debugctl_change(LSK_DEBUGCTL_LBR, 0);
}

void lsk_lbr_thaw(struct lsk_lbr *lbr)
{
	if (READ_ONCE(lbr->enabled) && !lbr->stacks)
		lsk_lbr_enable(lbr);
}

u32 lsk_lbr_read(const struct lsk_lbr *lbr, struct lsk_branch *branches)
{
	bool with_info = lbr->has_info && !lbr->stacks;
	u32 top = top_read(lbr);
	u32 age;

	for (age = 0; age < lbr->depth; age++) {
		u32 index = position(lbr, top, age);
		u64 from = lsk_msr_read(from_msr(lbr) + index);

		if (!from)
			break;
		branches[age].from = from;
		branches[age].to = lsk_msr_read(to_msr(lbr) + index);
		branches[age].info = with_info ? lsk_msr_read(info_msr(lbr) + index) : 0;
	}
	return age;
}

void lsk_lbr_copy(const struct lsk_lbr *lbr, struct lsk_lbr_stack *stack)
{
	u32 top = top_read(lbr);
	u32 age;

	stack->sentinel = 0;
	for (age = 0; age < lbr->depth; age++) {
		u32 index = position(lbr, top, age);
		/* Formats 3 and 4 have flags on top, which some cores fault on when written back. */
		u64 from = sign_extend64(lsk_msr_read(from_msr(lbr) + index), 56);

		if (from < LSK_LBR_SENTINELS) {
			stack->sentinel = from;
			break;
		}
		stack->calls[age].from = from;
		stack->calls[age].to = lsk_msr_read(to_msr(lbr) + index);
	}
	stack->count = age;
	stack->top = top;
}

void lsk_lbr_save(struct lsk_lbr *lbr, struct lsk_lbr_stack *stack)
{
	lsk_lbr_copy(lbr, stack);
	stack->saved_from = lbr;
	lbr->holds = stack;
}

/* The task may have run elsewhere since, and a deep idle state wipes the registers. */
static bool still_holds(const struct lsk_lbr *lbr, const struct lsk_lbr_stack *stack)
{
	return lbr->holds == stack && stack->saved_from == lbr &&
	       (stack->count || stack->sentinel) && lsk_msr_read(from_msr(lbr) + stack->top);
}

/* Writes @count sources that lie @step apart, and returns the next sentinel. */
static __always_inline u32 sources_fill(u32 msr, int step, u32 count, u32 sentinel)
{
	u32 end = sentinel ? min_t(u32, sentinel + count, LSK_LBR_SENTINELS) : 0;

	/* Readers stop at such a source, so the other two registers can stay. */
	for (count -= end - sentinel; sentinel != end; sentinel++, msr += step)
		lsk_msr_write(msr, sentinel);
	for (; count; count--, msr += step)
		lsk_msr_write(msr, 0);
	return sentinel;
}

/* The frames beyond the first sentinel's are intact too, so those that were pushed out come back. */
static void rest_fill(const struct lsk_lbr *lbr, u32 top, u32 age, u32 sentinel)
{
	u32 first = from_msr(lbr), index = position(lbr, top, age), left = lbr->depth - age;
	u32 before_wrap = min(left, index + 1);

	if (lbr->architectural) {
		sources_fill(first + index, 1, left, sentinel);
		return;
	}
	sentinel = sources_fill(first + index, -1, before_wrap, sentinel);
	sources_fill(first + lbr->depth - 1, -1, left - before_wrap, sentinel);
}

void lsk_lbr_load(struct lsk_lbr *lbr, const struct lsk_lbr_stack *stack)
{
	/* It may have been saved on another kind of core. */
	u32 count = stack ? min_t(u32, stack->count, lbr->depth) : 0;
	u32 top = stack ? stack->top : 0;
	u32 sentinel = stack ? stack->sentinel : 0;
	u32 age;

	if (stack && still_holds(lbr, stack))
		return;
	lbr->holds = NULL;

	if (lbr->architectural) {
		lsk_msr_write(LSK_MSR_ARCH_LBR_DEPTH, lbr->depth);
	} else {
		lsk_msr_write(LSK_MSR_LBR_TOS, top);
		/* An idle state that wipes the entries takes the filter with them. */
		lsk_msr_write(LSK_MSR_LBR_SELECT, lbr->filter);
	}
	if (sentinel || !lbr->architectural)
		rest_fill(lbr, top, count, sentinel);
	for (age = 0; age < count; age++) {
		u32 index = position(lbr, top, age);

		lsk_msr_write(from_msr(lbr) + index, stack->calls[age].from);
		lsk_msr_write(to_msr(lbr) + index, stack->calls[age].to);
	}
}
