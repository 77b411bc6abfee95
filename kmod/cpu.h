/* SPDX-License-Identifier: GPL-2.0 */
/* One CPU's part in a capture: pausing and resuming its sources, throttling, and kernel events. */
#ifndef LSK_CPU_H
#define LSK_CPU_H

#include "state.h"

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
/* In any context. Drains PEBS and marks, unless that is somebody else's to do. */
void lsk_cpu_flush(struct lsk_cpu *cpu);

/* Charges a sampling interrupt that ran between these TSC values, and throttles if need be. */
static __always_inline void lsk_cpu_charge(struct lsk_cpu *cpu, u64 start, u64 end)
{
	if (unlikely(!lsk_throttle_charge(&cpu->throttle, &cpu->pmu, start, end)))
		lsk_cpu_throttle(cpu);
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
/* Says that the rest of it is not, unless that is short. */
void lsk_event_own_timer_end(struct lsk_cpu *cpu);

#endif
