/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A capture's state, and its state on each CPU, which only that CPU touches while it runs.
 *
 * Whoever changes what the PMU does turns interrupts off and stands between lsk_cpu_pause() and
 * lsk_cpu_resume(). An NMI can still arrive there. It then acknowledges, reloads what overflowed,
 * and keeps away from the PEBS buffer, the LBRs and the metrics.
 */
#ifndef LSK_STATE_H
#define LSK_STATE_H

#include <linux/hrtimer.h>
#include <linux/sizes.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "events/snapshot.h"
#include "pmu/hw.h"
#include "pmu/throttle.h"
#include "ring.h"
#include "tasks.h"

/* This bounds what a reader must hold to put a ring in time order. */
#define LSK_MARK_BYTES SZ_64K

/* Room for any PEBS record or IBS tag that has no LBRs in it. */
#define LSK_DEFERRED_WORDS 26

enum lsk_state {
	LSK_STATE_NEW,
	LSK_STATE_CONFIGURED,
	LSK_STATE_RUNNING,
	LSK_STATE_STOPPED,
};

struct lsk_cpu;

struct lsk_capture {
	struct list_head node;
	u64 cookie;
	struct pid_namespace *pid_ns;
	struct pid *opener; /* The process. */
	wait_queue_head_t readers;
	struct work_struct wake;
	enum lsk_state state;
	u32 status;

	/* From LSK_STATE_CONFIGURED until the capture is freed, these do not change. */
	const struct lsk_config *config;
	struct lsk_cpu **cpus; /* By number. NULL for a CPU outside the capture. */
	bool has_placeholders; /* They keep perf out, and not its reservation. */

	struct lsk_tasks tasks;
};

/* A record's size must be known before it is written, so its parts are gathered here first. */
struct lsk_stacks {
	u64 kernel[LSK_MAX_STACK_DEPTH];
	u64 user[LSK_MAX_STACK_DEPTH];
	struct lsk_branch calls[LSK_LBR_MAX_DEPTH];
	struct lsk_stack_copy snapshot;
};

/* A sample that came when its task's user registers or memory were out of reach. */
struct lsk_deferred {
	bool is_pending;
	u8 slot;
	u8 precise_type;
	u32 precise_bytes;
	u32 nr_branches;
	u64 ip;
	u64 precise[LSK_DEFERRED_WORDS];
	struct lsk_branch branches[LSK_LBR_MAX_DEPTH];
	struct irq_work work;
};

#define LSK_WAIT_PLACE_BITS 6

/* Bounds the stacks of LSK_KEVENT_WAITS. Each is the TSC before which the next is not due. */
struct lsk_wait_limit {
	u64 cpu_due;
	u64 place_due[1 << LSK_WAIT_PLACE_BITS];
};

struct lsk_cpu {
	struct lsk_ring ring;
	u64 mark_at;
	struct lsk_capture *capture;
	const struct lsk_config *config;

	bool recording; /* Between start and stop. */
	bool following; /* The running task is one that the capture measures. */
	bool paused;

	/* A process id in the low half, and a thread id in the high. */
	u64 current_ids;
	/* The task last followed, to which samples belong. The pointer is only compared. */
	u64 owner_ids;
	const struct task_struct *owner;
	struct lsk_batch *batch; /* The followed task's, or NULL. */
	bool is_kernel_thread;	 /* It has no user stack to take. */

	/* In TSC cycles. Set 0 runs whenever any does. */
	u64 accounted_at;
	u64 enabled;
	u64 running[LSK_MAX_SETS];
	unsigned int set;

	struct lsk_pmu pmu;
	struct lsk_pt pt;
	struct lsk_throttle throttle;
	struct hrtimer timer;
	struct irq_work work;

	u64 nmi_start;
	u64 nmi_charged_until;
	bool nmi_is_own;
	u64 late_nmi_until;
	u64 smi_count;
	u64 smi_checked_at;
	struct perf_event *fault_ends[2];
	struct lsk_wait_limit waits;

	/* One for NMIs, and one for the rest, which have interrupts off. */
	struct lsk_stacks stacks[2];
	struct lsk_deferred deferred;
	struct lsk_value values[];
};

/* For how long an NMI can be late, as pmu/nmi.c explains. 0 where none is. */
extern u64 lsk_late_nmi_ticks;

/* This CPU's state while it records, else NULL. */
DECLARE_PER_CPU(struct lsk_cpu *, lsk_recording);

/* From a hard interrupt. */
void lsk_capture_wake(struct lsk_capture *capture);
/* Only when the PEBS buffer is empty and cannot fill. */
void lsk_cpu_mark(struct lsk_cpu *cpu);

static inline bool lsk_cpu_is_counting(const struct lsk_cpu *cpu)
{
	return READ_ONCE(cpu->following) && !READ_ONCE(cpu->paused) && !READ_ONCE(cpu->throttle.on);
}

static inline bool lsk_cpu_mark_is_due(const struct lsk_cpu *cpu)
{
	return local_read(&cpu->ring.head) >= cpu->mark_at;
}

/* On the CPU itself: an NMI that finds nothing to do may soon come, and is ours. */
static inline void lsk_nmi_expect_late(struct lsk_cpu *cpu)
{
	cpu->late_nmi_until = rdtsc() + lsk_late_nmi_ticks;
}

/* A kernel event's record, to be filled and committed, or NULL if it was lost. */
static __always_inline void *lsk_event_reserve(struct lsk_cpu *cpu, enum lsk_record_type type,
					       u8 flags, u32 bytes, u32 arg)
{
	void *record = lsk_ring_reserve(&cpu->ring, type, flags, bytes, arg);

	if (unlikely(!record))
		lsk_ring_lose(&cpu->ring, LSK_LOSS_EVENTS, 1);
	return record;
}

#endif
