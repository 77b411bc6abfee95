// SPDX-License-Identifier: GPL-2.0
/*
 * Every local handler runs on every NMI, and perf's is among them. With any event open, even one
 * that needs no counter, it acknowledges every overflow, drains a PEBS buffer that it may have
 * freed, and turns all counters on. So one handler of ours runs before it and leaves it nothing to
 * find, and another runs after it and sets the counters as we want them.
 */
#include "pmu/nmi.h"

#include <asm/nmi.h>
#include <asm/tsc.h>

#include "amd/pmu.h"
#include "cpu.h"
#include "intel/pmu.h"
#include "pmu/counters.h"

#define FIRST_NAME "lowskid_first"
#define LAST_NAME  "lowskid_last"

/*
 * An overflow can be served before its own NMI arrives, which then finds nothing. On bare metal
 * that NMI is latched and comes straight after, and the kernel swallows it if we report more than
 * one source. A hypervisor can hold it back, so there one empty NMI is ours for this long. AMD's
 * come late by themselves, one for each source, so there all of them are. The price is that an NMI
 * which was sent for another reason, and which no other handler knows, may be missed.
 */
#define NMI_HANDLED_MORE_MAY_FOLLOW 2
#define LATE_NMI_MS		    100

static struct lsk_cpu **cpus __read_mostly;

/* Returns whether the PMU had anything to serve. */
static __always_inline bool pmu_serve(struct lsk_cpu *cpu, struct pt_regs *regs)
{
	return cpu->pmu.amd ? lsk_amd_serve(cpu, regs) : lsk_intel_serve(cpu, regs);
}

/* False if a counter overflowed again while its interrupt was still masked. */
static __always_inline bool pmu_rearm(struct lsk_cpu *cpu)
{
	if (!cpu->pmu.amd)
		return lsk_intel_rearm(cpu);
	lsk_amd_rearm(cpu);
	return true;
}

static int nmi_first(unsigned int type, struct pt_regs *regs)
{
	struct lsk_cpu *cpu = cpus[smp_processor_id()];
	bool claimed, served;

	if (!cpu)
		return NMI_DONE;

	cpu->nmi_start = rdtsc();
	claimed = READ_ONCE(cpu->pmu.claimed);
	served = claimed && pmu_serve(cpu, regs);
	if (served) {
		u64 now = rdtsc();

		cpu->late_nmi_until = now + lsk_late_nmi_ticks;
		cpu->nmi_charged_until = now;
		lsk_cpu_charge(cpu, cpu->nmi_start, now);
	} else if (cpu->nmi_start < cpu->late_nmi_until) {
		if (!cpu->pmu.amd)
			cpu->late_nmi_until = 0;
		cpu->nmi_charged_until = cpu->nmi_start;
		served = true;
	}
	/*
	 * Left on, a throttled counter would overflow between perf's handler and our last one, and
	 * the NMIs would never end.
	 */
	if (unlikely(!lsk_cpu_is_counting(cpu) || cpu->pmu.stuck) && claimed)
		lsk_counters_suspend(&cpu->pmu);
	cpu->nmi_is_own = served;
	return served ? NMI_HANDLED_MORE_MAY_FOLLOW : NMI_DONE;
}

/*
 * A counter that counts our own instructions can overflow before its interrupt is unmasked, and
 * would then be silent for good. If that happens twice in a row, its period is shorter than this
 * handler.
 */
static noinline void pmu_catch_up(struct lsk_cpu *cpu, struct pt_regs *regs)
{
	bool again = false;

	do {
		u64 start = rdtsc();

		pmu_serve(cpu, regs);
		lsk_nmi_expect_late(cpu);
		/* The overflow's own NMI will find nothing, and so is not charged. */
		lsk_cpu_charge(cpu, start, rdtsc());
		if (again)
			lsk_cpu_throttle(cpu);
		again = true;
	} while (!pmu_rearm(cpu));
}

static int nmi_last(unsigned int type, struct pt_regs *regs)
{
	struct lsk_cpu *cpu = cpus[smp_processor_id()];

	if (!cpu)
		return NMI_DONE;

	if ((cpu->config->kevents & LSK_KEVENT_IRQ) && cpu->recording)
		lsk_event_write(cpu, LSK_RECORD_NMI, cpu->nmi_is_own ? LSK_NMI_OWN : 0,
				min_t(u64, rdtsc() - cpu->nmi_start, U32_MAX));
	/* The handlers in between can take longer than ours. The next NMI throttles for that. */
	if (cpu->nmi_is_own)
		lsk_throttle_charge_time(&cpu->throttle, &cpu->pmu, cpu->nmi_charged_until,
					 rdtsc());
	if (unlikely(cpu->pmu.suspended))
		lsk_counters_unsuspend(&cpu->pmu);
	if (!READ_ONCE(cpu->pmu.claimed) || likely(pmu_rearm(cpu)))
		return NMI_DONE;
	pmu_catch_up(cpu, regs);
	return NMI_HANDLED_MORE_MAY_FOLLOW;
}

static bool handlers_needed(const struct lsk_config *config)
{
	return config->needs_pmu || (config->kevents & LSK_KEVENT_IRQ);
}

int lsk_nmi_init(struct lsk_capture *capture, struct netlink_ext_ack *extack)
{
	int err;

	if (!handlers_needed(capture->config))
		return 0;

	cpus = capture->cpus;
	if (boot_cpu_data.x86_vendor == X86_VENDOR_AMD ||
	    cpu_feature_enabled(X86_FEATURE_HYPERVISOR))
		lsk_late_nmi_ticks = (u64)tsc_khz * LATE_NMI_MS;
	err = register_nmi_handler(NMI_LOCAL, nmi_first, NMI_FLAG_FIRST, FIRST_NAME);
	if (err)
		return err;
	err = register_nmi_handler(NMI_LOCAL, nmi_last, 0, LAST_NAME);
	if (err)
		unregister_nmi_handler(NMI_LOCAL, FIRST_NAME);
	return err;
}

void lsk_nmi_exit(struct lsk_capture *capture)
{
	if (!handlers_needed(capture->config))
		return;
	/* Each waits for a grace period, through which the first still claims a late NMI. */
	unregister_nmi_handler(NMI_LOCAL, LAST_NAME);
	unregister_nmi_handler(NMI_LOCAL, FIRST_NAME);
}
