// SPDX-License-Identifier: GPL-2.0
/*
 * Tracepoints mark only where a fault begins. Its end is where the kernel accounts for it, which
 * perf's software events for minor and major faults expose. They need no PMU.
 */
#include "events/faults.h"

#include <linux/perf_event.h>
#include <linux/uaccess.h>

#include "cpu.h"
#include "events/tracepoint.h"

static void fault_write(enum lsk_record_type type, u32 arg, u64 address, u64 ip)
{
	struct lsk_record_fault *record = NULL;
	struct lsk_cpu *cpu;

	preempt_disable_notrace();
	cpu = __this_cpu_read(lsk_recording);
	if (cpu && cpu->following)
		record = lsk_event_reserve(cpu, type, 0, sizeof(*record), arg);
	if (record) {
		record->address = address;
		record->ip = ip;
		lsk_event_commit(cpu);
	}
	preempt_enable_notrace();
}

static void probe_fault(void *unused, unsigned long address, struct pt_regs *regs,
			unsigned long error_code)
{
	/* These only probe an address, as our own stack walks do, and are never served. */
	if (!pagefault_disabled() && in_task())
		fault_write(LSK_RECORD_FAULT_ENTRY, error_code, address, regs->ip);
}

static void fault_end(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	fault_write(LSK_RECORD_FAULT_EXIT, event->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ,
		    data->addr, regs->ip);
}

static int ends_watch(struct lsk_cpu *cpu, unsigned int number)
{
	static const u64 kinds[] = { PERF_COUNT_SW_PAGE_FAULTS_MIN, PERF_COUNT_SW_PAGE_FAULTS_MAJ };
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.sample_period = 1,
		.pinned = true,
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct perf_event *event;

		attr.config = kinds[i];
		event = perf_event_create_kernel_counter(&attr, number, NULL, fault_end, NULL);
		if (IS_ERR(event))
			return PTR_ERR(event);
		cpu->fault_ends[i] = event;
	}
	return 0;
}

static void ends_forget(struct lsk_cpu *cpu)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(cpu->fault_ends); i++) {
		if (cpu->fault_ends[i])
			perf_event_release_kernel(cpu->fault_ends[i]);
		cpu->fault_ends[i] = NULL;
	}
}

static struct lsk_probe probes[] = {
	{ "page_fault_user", probe_fault, LSK_KEVENT_FAULT },
	{ "page_fault_kernel", probe_fault, LSK_KEVENT_FAULT },
};

int lsk_faults_init(struct lsk_capture *capture, struct netlink_ext_ack *extack)
{
	unsigned int cpu;
	int err;

	if (!(capture->config->kevents & LSK_KEVENT_FAULT))
		return 0;

	err = lsk_probes_attach(probes, ARRAY_SIZE(probes), LSK_KEVENT_FAULT);
	if (err)
		goto refuse;
	for_each_cpu(cpu, &capture->config->cpus) {
		err = ends_watch(capture->cpus[cpu], cpu);
		if (err)
			goto refuse;
	}
	return 0;

refuse:
	lsk_faults_exit(capture);
	return lsk_refuse(extack, err, "cannot attach to the kernel's page-fault events");
}

void lsk_faults_exit(struct lsk_capture *capture)
{
	unsigned int cpu;

	for_each_cpu(cpu, &capture->config->cpus)
		ends_forget(capture->cpus[cpu]);
	/* Its grace period also covers a fault_end() that is still running. */
	lsk_probes_detach(probes, ARRAY_SIZE(probes));
}
