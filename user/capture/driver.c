// SPDX-License-Identifier: GPL-2.0
#include "capture/driver.h"

#include <inttypes.h>
#include <string.h>

void lsk_driver_close(struct lsk_driver *driver)
{
	if (driver)
		driver->ops->close(driver);
}

void lsk_counts_record_visit(const struct lsk_record_counts *record,
			     const lsk_counter_vec *counters, uint32_t core_type,
			     lsk_counts_visitor *visit, void *context)
{
	struct lsk_counter_value values[LSK_MAX_COUNTERS];
	struct lsk_thread_reading reading = { { record->pid, .tid = record->tid },
					      record->tsc,
					      values };

	memcpy(reading.thread.name, record->name, sizeof(record->name));
	memset(values, 0, counters->count * sizeof(*values));
	lsk_values_add_record(values, counters, 0, record, core_type);
	visit(context, &reading);
}

void lsk_cpu_reading_warn(const struct lsk_cpu_reading *reading)
{
	static const char *const losses[LSK_LOSS_KINDS] = {
		[LSK_LOSS_SAMPLES] =
			"samples were lost to a full ring; raise -m, or sample less often",
		[LSK_LOSS_EVENTS] = "kernel events were lost to a full ring; raise -m",
		[LSK_LOSS_PEBS_FULL] =
			"times the PEBS buffer was full, and the hardware may have dropped samples; sample less often",
		[LSK_LOSS_THROTTLES] =
			"times sampling was throttled at the interrupt limit, which leaves gaps; sample less often",
		[LSK_LOSS_TASKS] = "times a task could not be followed; raise --max-tasks",
		[LSK_LOSS_TRACE] =
			"times the trace did not start, or has no known end; raise -m, and stop any virtual machine",
	};

	for (size_t i = 0; i < LSK_LOSS_KINDS; i++) {
		if (reading->lost[i])
			lsk_warn("%" PRIu64 " %s", reading->lost[i], losses[i]);
	}
	if (reading->status & LSK_STATUS_SUSPENDED)
		lsk_warn("the capture ended early, because the machine suspended");
	if (reading->status & LSK_STATUS_HYPERVISOR)
		lsk_warn(
			"the capture ended early, because a hypervisor that cannot share the PMU was loaded");
	if (reading->status & LSK_STATUS_VM_ENTRY)
		lsk_warn(
			"precise sampling ended early on a CPU, because a virtual machine ran there; stop it, or leave out :p");
	if (reading->status & LSK_STATUS_DISTURBED)
		lsk_warn(
			"something else wrote to the PMU during the capture, so its figures cannot be trusted");
	if (reading->status & LSK_STATUS_STUCK)
		lsk_warn(
			"a CPU's PMU kept interrupting and was turned off; please report this with 'lowskid selftest'");
}
