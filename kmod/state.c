// SPDX-License-Identifier: GPL-2.0
#include "state.h"

#include "compat.h"

DEFINE_PER_CPU(struct lsk_cpu *, lsk_recording);
u64 lsk_late_nmi_ticks __read_mostly;

void lsk_capture_wake(struct lsk_capture *capture)
{
	/*
	 * The callers are hard interrupts, and under PREEMPT_RT a wait queue's lock can sleep.
	 * Unbound, as a real-time task may never yield here.
	 */
	queue_work(system_dfl_wq, &capture->wake);
}

void lsk_cpu_mark(struct lsk_cpu *cpu)
{
	/* Before the space is taken, or an NMI could put an older record behind it. */
	u64 now = rdtsc();
	struct lsk_record_timed *mark;

	/* That sample is older, and is not in the ring yet. */
	if (unlikely(READ_ONCE(cpu->deferred.is_pending)))
		return;
	mark = lsk_ring_reserve(&cpu->ring, LSK_RECORD_MARK, 0, sizeof(*mark), 0);
	if (mark) {
		mark->tsc = now;
		lsk_ring_commit(&cpu->ring);
	}
	cpu->mark_at = local_read(&cpu->ring.head) + LSK_MARK_BYTES;
}
