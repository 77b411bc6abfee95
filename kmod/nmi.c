// SPDX-License-Identifier: GPL-2.0
/*
 * Every local handler runs on every NMI, and perf's is among them. With any event open, even one
 * that needs no counter, it acknowledges every overflow, drains a PEBS buffer that it may have
 * freed, and turns all counters on. So one handler of ours runs before it and leaves it nothing to
 * find, and another runs after it and sets the counters as we want them.
 */
#include "nmi.h"

#include <asm/nmi.h>
#include <asm/tsc.h>

#include "cpu.h"

#define FIRST_NAME "lowskid_first"
#define LAST_NAME  "lowskid_last"

/*
 * An overflow can be served early, by someone else's NMI, and its own then finds nothing. For
 * this long after we served one, one empty NMI is ours. A hypervisor can hold it back far longer.
 */
#define LATE_NMI_US	  100
#define LATE_NMI_GUEST_US 100000

static struct lsk_cpu **cpus __read_mostly;
static u64 late_nmi_cycles __read_mostly;

static int nmi_first(unsigned int type, struct pt_regs *regs)
{
	struct lsk_cpu *cpu = cpus[smp_processor_id()];
	int served = 0;

	if (!cpu)
		return NMI_DONE;

	cpu->nmi_start = rdtsc();
	if (READ_ONCE(cpu->pmu.claimed))
		served = lsk_pmu_serve(cpu, regs);
	if (served) {
		lsk_cpu_charge(cpu, cpu->nmi_start);
		cpu->late_nmi_until = rdtsc() + late_nmi_cycles;
	} else if (cpu->nmi_start < cpu->late_nmi_until) {
		cpu->late_nmi_until = 0;
		served = 1;
	}
	cpu->nmi_is_own = served;
	return served;
}

/*
 * A counter that counts our own instructions can overflow before its interrupt is unmasked, and
 * would then be silent for good. Once is chance. Twice, its period is shorter than this handler.
 */
static void pmu_restart(struct lsk_cpu *cpu, struct pt_regs *regs)
{
	bool again = false;

	while (unlikely(!lsk_pmu_rearm(cpu))) {
		lsk_pmu_serve(cpu, regs);
		cpu->late_nmi_until = rdtsc() + late_nmi_cycles;
		if (again)
			lsk_cpu_throttle(cpu);
		again = true;
	}
}

static int nmi_last(unsigned int type, struct pt_regs *regs)
{
	struct lsk_cpu *cpu = cpus[smp_processor_id()];

	if (!cpu)
		return NMI_DONE;

	if ((cpu->config->kevents & LSK_KEVENT_IRQ) && cpu->recording)
		lsk_event_write(cpu, LSK_RECORD_NMI, cpu->nmi_is_own ? LSK_NMI_OWN : 0,
				min_t(u64, rdtsc() - cpu->nmi_start, U32_MAX));
	if (READ_ONCE(cpu->pmu.claimed))
		pmu_restart(cpu, regs);
	return NMI_DONE;
}

static bool handlers_needed(const struct lsk_config *config)
{
	return config->needs_pmu || (config->kevents & LSK_KEVENT_IRQ);
}

int lsk_nmi_init(struct lsk_capture *capture, struct netlink_ext_ack *extack)
{
	u64 late_us = boot_cpu_has(X86_FEATURE_HYPERVISOR) ? LATE_NMI_GUEST_US : LATE_NMI_US;
	int err;

	if (!handlers_needed(capture->config))
		return 0;

	cpus = capture->cpus;
	late_nmi_cycles = late_us * tsc_khz / USEC_PER_MSEC;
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
