// SPDX-License-Identifier: GPL-2.0
#include "commands/explain/causes/time.h"

#include <fnmatch.h>

#include "commands/explain/causes/groups.h"
#include "query/syscalls.h"

/* Of one cause, and for system calls of one call. */
struct stack_set {
	lsk_weighted_stack_vec stacks;
	uint64_t samples;
	bool is_timed; /* Some of it is not an estimate from samples. */
};

static enum lsk_finding_cause wait_cause(enum lsk_call_kind call)
{
	switch (call) {
	case LSK_CALL_SLEEP:
		return LSK_FOUND_SLEEP;
	case LSK_CALL_FILE:
		return LSK_FOUND_SYNC;
	case LSK_CALL_INPUT:
		return LSK_FOUND_INPUT;
	default:
		return LSK_FOUND_WAITING;
	}
}

static enum lsk_finding_cause entry_cause(const struct lsk_account *account,
					  const struct lsk_account_entry *entry)
{
	enum lsk_time_kind kind = entry->kind;
	struct lsk_place place = { 0 };

	/* The way into the kernel and back is a part of the call. */
	if (kind == LSK_TIME_USER && entry->stack && lsk_stack_syscall_wrapper(entry->stack))
		kind = LSK_TIME_SYSCALL;
	if (entry->stack && (kind == LSK_TIME_SYSCALL || kind == LSK_TIME_BLOCKED))
		place = lsk_place_of_stack(account->symbols, entry->stack);
	switch (kind) {
	case LSK_TIME_USER:
		return LSK_FOUND_RUNNING;
	case LSK_TIME_SYSCALL:
		/* A lock enters the kernel only when threads contend for it. */
		return lsk_place_call(&place) == LSK_CALL_LOCK ? LSK_FOUND_LOCK :
								 LSK_FOUND_SYSCALLS;
	case LSK_TIME_FAULT:
		return LSK_FOUND_FAULTS;
	case LSK_TIME_LOCK:
		return LSK_FOUND_LOCK;
	case LSK_TIME_BLOCKED:
		return wait_cause(lsk_place_call(&place));
	case LSK_TIME_RUNNABLE:
		return LSK_FOUND_NO_CPU;
	default:
		return LSK_FOUND_KERNEL;
	}
}

static const char *stack_syscall(const struct lsk_stack *stack)
{
	return lsk_stack_syscall(stack) ?: lsk_stack_syscall_wrapper(stack);
}

/* The kernel counts all of a program's reads together, and all of its writes. */
static void syscall_describe(struct lsk_finding *finding, const struct lsk_transfers transfers[2])
{
	if (finding->is_spread || !finding->place.stack)
		return;
	finding->syscall = stack_syscall(finding->place.stack);
	if (finding->syscall &&
	    !fnmatch("?(p)@(read|write)?(v|64)", finding->syscall, FNM_EXTMATCH))
		finding->transfers = transfers[strstr(finding->syscall, "write") != NULL];
}

/* Returns the share that has too few samples for a place. */
static double stacks_add(lsk_finding_vec *findings, const struct lsk_account *account,
			 enum lsk_finding_cause cause, const struct stack_set *set)
{
	enum lsk_explain_step step =
		cause == LSK_FOUND_RUNNING ? LSK_EXPLAIN_LOCATE : LSK_EXPLAIN_FLAME;
	lsk_stack_groups groups = { 0 };
	double unplaced = 0;

	lsk_stack_groups_make(&groups, account->symbols, &set->stacks);
	if (!set->is_timed)
		unplaced = lsk_stack_groups_prune(&groups, &set->stacks, set->samples);
	lsk_vec_for_each(group, &groups) {
		struct lsk_finding finding = { step, cause, group->weight, group->place,
					       .is_spread = group->is_spread };

		memcpy(finding.parts, group->parts, sizeof(finding.parts));
		if (cause == LSK_FOUND_RUNNING && !group->is_spread)
			finding.instruction = lsk_stack_group_instruction(group, account->symbols);
		lsk_vec_push(findings, finding);
	}
	lsk_stack_groups_free(&groups);
	return unplaced;
}

/* Those from @first to @last. Two system calls of one function are two findings. */
static void causes_add(lsk_finding_vec *findings, const struct lsk_account *account,
		       enum lsk_finding_cause first, enum lsk_finding_cause last)
{
	struct lsk_map sets[LSK_FOUND_CAUSES] = { 0 };
	double unplaced[LSK_FOUND_CAUSES] = { 0 };

	lsk_vec_for_each(item, &account->entries) {
		const struct lsk_account_entry *entry = *item;
		enum lsk_finding_cause cause = entry_cause(account, entry);
		struct stack_set *set;

		if (cause < first || cause > last)
			continue;
		/* An interrupt is not the doing of the line that it lands on. */
		if (!entry->stack || cause == LSK_FOUND_KERNEL) {
			unplaced[cause] += entry->percent;
			continue;
		}
		set = lsk_map_object(
			&sets[cause],
			cause == LSK_FOUND_SYSCALLS ? (uintptr_t)stack_syscall(entry->stack) : 0,
			sizeof(*set));
		lsk_vec_push(&set->stacks,
			     (struct lsk_weighted_stack){ entry->stack, entry->percent });
		set->samples += entry->samples;
		set->is_timed |= !entry->samples;
	}
	for (enum lsk_finding_cause cause = first; cause <= last; cause++) {
		struct lsk_finding rest = { LSK_EXPLAIN_FLAME, cause, .percent = unplaced[cause] };

		lsk_map_for_each(entry, &sets[cause]) {
			struct stack_set *set = entry->pointer;

			rest.percent += stacks_add(findings, account, cause, set);
			lsk_vec_free(&set->stacks);
		}
		/* Time without a stack has no place either. The larger part gives the reason. */
		rest.lacks_samples = rest.percent > 2 * unplaced[cause];
		if (rest.percent)
			lsk_vec_push(findings, rest);
		lsk_map_free_full(&sets[cause], free);
	}
}

void lsk_findings_add_kernel_and_waits(lsk_finding_vec *findings, const struct lsk_account *account,
				       const struct lsk_transfers transfers[2])
{
	causes_add(findings, account, LSK_FOUND_KERNEL, LSK_FOUND_NO_CPU);
	lsk_vec_for_each(finding, findings) {
		if (finding->cause == LSK_FOUND_SYSCALLS)
			syscall_describe(finding, transfers);
	}
}

static bool function_has_node(const lsk_finding_vec *findings, const struct lsk_finding *running)
{
	lsk_vec_for_each(finding, findings) {
		if (finding->node && ((finding->is_spread && running->is_spread) ||
				      !g_strcmp0(lsk_place_function(&finding->place),
						 lsk_place_function(&running->place))))
			return true;
	}
	return false;
}

void lsk_findings_add_running(lsk_finding_vec *findings, const struct lsk_account *account)
{
	lsk_finding_vec running = { 0 };

	causes_add(&running, account, LSK_FOUND_RUNNING, LSK_FOUND_RUNNING);
	lsk_vec_for_each(finding, &running) {
		if (finding->instruction)
			finding->loop = lsk_loop_traits_read(finding->instruction, NULL);
		if (!function_has_node(findings, finding))
			lsk_vec_push(findings, *finding);
	}
	lsk_vec_free(&running);
}
