// SPDX-License-Identifier: GPL-2.0
#include "query/span_names.h"

#include <fnmatch.h>
#include <string.h>

#include "query/syscalls.h"

/* @before, then the thread's name, or its id if it has none. */
static char *thread_phrase(const char *before, struct lsk_symbols *symbols, uint32_t tid)
{
	const char *name;

	if (tid == LSK_ID_HIDDEN)
		return lsk_format("%s another task", before);
	name = lsk_symbols_thread_name(symbols, tid);
	if (strcmp(name, "[unknown]") == 0)
		return lsk_format("%s thread %u", before, tid);
	return lsk_format("%s %s", before, name);
}

static char *vector_name(const struct lsk_span *span, struct lsk_symbols *symbols)
{
	const char *vector =
		span->flags & LSK_SPAN_SHOOTDOWN ? "TLB shootdown" : lsk_vector_name(span->arg);
	g_autofree char *from = NULL;

	if (span->other && span->other != LSK_ID_HIDDEN)
		from = thread_phrase(" from", symbols, span->other);
	return lsk_format("%s interrupt%s", vector ?: "system", from ?: "");
}

static char *block_name(const struct lsk_span *span, struct lsk_symbols *symbols)
{
	if (span->arg == LSK_SWITCH_IO)
		return lsk_strdup("blocked on I/O");
	if (span->arg == LSK_SWITCH_STOPPED)
		return lsk_strdup("stopped by a signal or a debugger");
	if (span->flags & LSK_SPAN_BY_IRQ)
		return lsk_strdup("blocked until a timer or device woke it");
	if (span->other == LSK_ID_HIDDEN || !span->other)
		return lsk_strdup(span->arg == LSK_SWITCH_WAIT ? "blocked in the kernel" :
								 "blocked");
	return thread_phrase(span->arg == LSK_SWITCH_WAIT ? "blocked in the kernel, woken by" :
							    "blocked, woken by",
			     symbols, span->other);
}

static char *wait_name(const struct lsk_span *span, struct lsk_symbols *symbols,
		       enum lsk_cause_kind *kind)
{
	*kind = span->other ? LSK_CAUSE_PREEMPTED : LSK_CAUSE_WAKEUP;
	if (span->other)
		return thread_phrase(span->flags & LSK_SPAN_WOKEN ? "waiting for the CPU behind" :
								    "preempted by",
				     symbols, span->other);
	if (span->arg == LSK_SPAN_NO_ARG)
		return lsk_strdup("wake-up of an idle CPU");
	return lsk_format("wake-up of a CPU in idle state %u", span->arg);
}

char *lsk_span_cause_name(const struct lsk_span *span, const struct lsk_description *description,
			  struct lsk_symbols *symbols, enum lsk_cause_kind *kind)
{
	const char *name;

	if (span->flags & LSK_SPAN_OWN) {
		*kind = LSK_CAUSE_OWN;
		return lsk_strdup("lowskid's own interrupts");
	}
	if (lsk_span_waits_for_recorder(span, description)) {
		*kind = LSK_CAUSE_OWN;
		return lsk_strdup("preempted by lowskid itself");
	}
	/* A fault that sleeps is waiting for its page. */
	if (span->kind == LSK_SPAN_FAULT ||
	    (span->kind == LSK_SPAN_BLOCKED && (span->flags & LSK_SPAN_IN_FAULT))) {
		*kind = LSK_CAUSE_FAULT;
		return lsk_strdup(span->flags & LSK_SPAN_MAJOR ? "major page fault" : "page fault");
	}

	*kind = LSK_CAUSE_INTERRUPT;
	switch (span->kind) {
	case LSK_SPAN_IRQ:
		name = lsk_description_irq(description, span->arg);
		return name ? lsk_format("interrupt %u (%s)", span->arg, name) :
			      lsk_format("interrupt %u", span->arg);
	case LSK_SPAN_VECTOR:
		if (span->flags & LSK_SPAN_SHOOTDOWN)
			*kind = LSK_CAUSE_SHOOTDOWN;
		return vector_name(span, symbols);
	case LSK_SPAN_SOFTIRQ:
		name = lsk_softirq_name(span->arg);
		return name ? lsk_format("softirq %s", name) : lsk_format("softirq %u", span->arg);
	case LSK_SPAN_NMI:
		return lsk_strdup("NMI");
	case LSK_SPAN_SYSCALL:
		*kind = LSK_CAUSE_SYSCALL;
		name = lsk_syscall_name(span->arg);
		return name ? lsk_format("system call %s", name) :
			      lsk_format("system call %u", span->arg);
	case LSK_SPAN_BLOCKED:
		*kind = LSK_CAUSE_BLOCKED;
		return block_name(span, symbols);
	case LSK_SPAN_RUNNABLE:
		return wait_name(span, symbols, kind);
	default:
		*kind = LSK_CAUSE_RUNNING;
		return lsk_strdup("running");
	}
}

const struct lsk_event_cost *lsk_event_cost_find(const char *name)
{
	/* The costs are generous ones for a server: a load from a busy remote node, and so on. */
	static const struct lsk_event_cost costs[] = {
		{ "@(*.l3_miss|longest_lat_cache.miss|llc-*-misses|*.@(local|remote)_dram|ibs-dram-loads)",
		  LSK_CAUSE_CACHE, "cache misses", 500, "miss L3" },
		{ "@(ls_dmnd_fills_from_sys.@(mem|dram)_io_*|ls_refills_from_sys.*_dram)",
		  LSK_CAUSE_CACHE, "cache misses", 500, "miss L3" },
		/* That is L3 on Intel, and L2 on AMD. */
		{ "cache-misses", LSK_CAUSE_CACHE, "cache misses", 500, "miss the caches" },
		{ "ibs-mispredicts", LSK_CAUSE_BRANCH, "branch mispredictions", 10,
		  "mispredict a branch" },
		{ "@(*.stlb_miss_*s|?tlb-*-misses|?tlb_*misses.walk_completed)", LSK_CAUSE_CACHE,
		  "TLB misses", 200, "miss the TLB" },
		{ "@(*.l2_miss|l2_rqsts.*miss)", LSK_CAUSE_CACHE, "cache misses", 50, "miss L2" },
		{ "@(*.l1_miss|l1-?cache-load-misses|l1d.replacement)", LSK_CAUSE_CACHE,
		  "cache misses", 10, "miss L1" },
		{ "@(branch-misses|br_misp_retired.*)", LSK_CAUSE_BRANCH, "branch mispredictions",
		  10, "mispredict a branch" },
		{ "@(cpu-clock|task-clock)", LSK_CAUSE_RUNNING, "running", 1, "spend more time" },
		{ "@(cycles|cpu-cycles|ref-cycles|cpu_clk_unhalted.@(thread|thread_p|ref_tsc|core))",
		  LSK_CAUSE_RUNNING, "running", 0, "spend more cycles" },
	};
	g_autofree char *bare = g_strndup(name, strcspn(name, ":"));

	for (size_t i = 0; i < LSK_ARRAY_SIZE(costs); i++) {
		if (fnmatch(costs[i].pattern, bare, FNM_CASEFOLD | FNM_EXTMATCH) == 0)
			return &costs[i];
	}
	return NULL;
}

const char *lsk_cause_kind_name(enum lsk_cause_kind kind)
{
	static const char *const names[LSK_CAUSE_KINDS] = {
		[LSK_CAUSE_UNEXPLAINED] = "unexplained",
		[LSK_CAUSE_QUEUED] = "queued",
		[LSK_CAUSE_RUNNING] = "running",
		[LSK_CAUSE_CACHE] = "cache",
		[LSK_CAUSE_BRANCH] = "branch",
		[LSK_CAUSE_FAULT] = "fault",
		[LSK_CAUSE_INTERRUPT] = "interrupt",
		[LSK_CAUSE_SHOOTDOWN] = "shootdown",
		[LSK_CAUSE_OWN] = "lowskid",
		[LSK_CAUSE_SYSCALL] = "syscall",
		[LSK_CAUSE_PREEMPTED] = "preempted",
		[LSK_CAUSE_BLOCKED] = "blocked",
		[LSK_CAUSE_WAKEUP] = "wakeup",
	};

	return names[kind];
}
