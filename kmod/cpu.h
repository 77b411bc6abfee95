/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A capture's state on one CPU. Once the capture runs, only that CPU touches it.
 *
 * Whoever changes what the PMU does turns interrupts off and stands between lsk_cpu_pause() and
 * lsk_cpu_resume(). An NMI can still arrive there. It then acknowledges, reloads what overflowed,
 * and keeps away from the PEBS buffer, the LBRs and the metrics.
 */
#ifndef LSK_CPU_H
#define LSK_CPU_H

#include <linux/hrtimer.h>

#include "capture.h"
#include "intel/pt.h"
#include "pmu.h"
#include "ring.h"
#include "sample.h"

/* Keeps sampling interrupts within their share of the CPU. */
struct lsk_throttle {
	/* The limits. Times are in TSC cycles. */
	u64 window;
	u64 most_spent;
	u64 most_charge;
	unsigned int most_interrupts;

	u64 window_start;
	u64 spent;
	unsigned int interrupts;
	bool on;
	u64 since;
	struct hrtimer release;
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
	bool nmi_is_own;
	u64 late_nmi_until;
	u64 smi_count;
	u64 smi_checked_at;
	struct perf_event *fault_ends[2];

	/* One for NMIs, and one for the rest, which have interrupts off. */
	struct lsk_stacks stacks[2];
	struct lsk_value values[];
};

/* This CPU's state while it records, else NULL. */
DECLARE_PER_CPU(struct lsk_cpu *, lsk_recording);

struct lsk_cpu *lsk_cpu_new(struct lsk_capture *capture, unsigned int number,
			    struct netlink_ext_ack *extack);
/* Waits for the timers and the deferred work, once nothing can start them again. */
void lsk_cpu_quiesce(struct lsk_cpu *cpu);
void lsk_cpu_free(struct lsk_cpu *cpu);

/* These interrupt the CPUs of a running capture, and wait. */
void lsk_cpu_request_flush(struct lsk_cpu *cpu);
void lsk_cpu_request_values(struct lsk_cpu *cpu);
void lsk_cpus_request_rotation(struct lsk_capture *capture, unsigned int set);

/* On the CPU itself, with interrupts off. */
void lsk_cpu_pause(struct lsk_cpu *cpu);
void lsk_cpu_resume(struct lsk_cpu *cpu);
void lsk_cpu_stop(struct lsk_cpu *cpu);
/* Stops the counters for a while. Inside an NMI, that takes effect as it ends. */
void lsk_cpu_throttle(struct lsk_cpu *cpu);
/* Only when the PEBS buffer is empty and cannot fill. */
void lsk_cpu_mark(struct lsk_cpu *cpu);

/* In any context. Drains PEBS and marks, unless that is somebody else's to do. */
void lsk_cpu_flush(struct lsk_cpu *cpu);

/* Charges a sampling interrupt that ran between these TSC values, and throttles if need be. */
static __always_inline void lsk_cpu_charge(struct lsk_cpu *cpu, u64 start, u64 end)
{
	struct lsk_throttle *throttle = &cpu->throttle;

	if (unlikely(start - throttle->window_start > throttle->window)) {
		throttle->window_start = start;
		throttle->interrupts = 0;
		throttle->spent = 0;
	}
	throttle->interrupts++;
	throttle->spent += min(end - start, throttle->most_charge);
	if (unlikely(throttle->interrupts > throttle->most_interrupts ||
		     throttle->spent > throttle->most_spent))
		lsk_cpu_throttle(cpu);
}

static inline bool lsk_cpu_is_counting(const struct lsk_cpu *cpu)
{
	return READ_ONCE(cpu->following) && !READ_ONCE(cpu->paused) && !READ_ONCE(cpu->throttle.on);
}

static inline bool lsk_cpu_mark_is_due(const struct lsk_cpu *cpu)
{
	return local_read(&cpu->ring.head) >= cpu->mark_at;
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

static __always_inline void lsk_event_commit(struct lsk_cpu *cpu)
{
	lsk_ring_commit(&cpu->ring);
	if (unlikely(lsk_cpu_mark_is_due(cpu)))
		lsk_cpu_flush(cpu);
}

/* An event that has only a time and an argument. */
void lsk_event_write(struct lsk_cpu *cpu, enum lsk_record_type type, u8 flags, u32 arg);
/* Says that the interrupt in progress is the capture's doing. */
void lsk_event_own_work(struct lsk_cpu *cpu);

#endif
