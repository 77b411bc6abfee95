// SPDX-License-Identifier: GPL-2.0
/*
 * The DS area's addresses are linear, so PEBS that is left on writes through the crash kernel's
 * page tables. No notifier runs before that kernel starts. But on the way there each CPU calls
 * crash_save_cpu() for itself, so a kprobe is set on that.
 */
#include "claim/crash.h"

#include <linux/kprobes.h>
#include <linux/panic_notifier.h>

#include "intel/pt.h"
#include "pmu/pmu.h"

static int probe_error;
static DEFINE_PER_CPU(struct lsk_cpu *, claimant);

void lsk_crash_watch(struct lsk_cpu *cpu)
{
	this_cpu_write(claimant, cpu);
}

/* Whatever code this interrupted will never go on. */
static void cpu_abandon(void)
{
	struct lsk_cpu *cpu = this_cpu_read(lsk_recording);

	if (cpu) {
		WRITE_ONCE(cpu->paused, true);
		WRITE_ONCE(cpu->recording, false);
		this_cpu_write(lsk_recording, NULL);
		lsk_pt_abandon(&cpu->pt);
	}
	cpu = this_cpu_xchg(claimant, NULL);
	if (cpu)
		lsk_pmu_restore(cpu);
}

static int crash_probe(struct kprobe *probe, struct pt_regs *regs)
{
	cpu_abandon();
	return 0;
}

/* With no crash kernel. The other CPUs have been halted by now. */
static int panic_notify(struct notifier_block *block, unsigned long event, void *message)
{
	cpu_abandon();
	return NOTIFY_DONE;
}

static struct kprobe probe = { .symbol_name = "crash_save_cpu", .pre_handler = crash_probe };
static struct notifier_block panic_notifier = { .notifier_call = panic_notify,
						.priority = INT_MAX };

void __init lsk_crash_init(void)
{
	atomic_notifier_chain_register(&panic_notifier_list, &panic_notifier);
	probe_error = register_kprobe(&probe);
}

void lsk_crash_exit(void)
{
	if (!probe_error)
		unregister_kprobe(&probe);
	atomic_notifier_chain_unregister(&panic_notifier_list, &panic_notifier);
}

/* A kernel that lacks the function starts no crash kernel. */
bool lsk_crash_is_watched(void)
{
	return !probe_error || probe_error == -ENOENT || !IS_ENABLED(CONFIG_KEXEC_CORE);
}
