// SPDX-License-Identifier: GPL-2.0
#include "claim/perf.h"

#include <linux/device.h>

#include "compat.h"
#include "intel/ds.h"

/* perf's PMUs are devices on one bus, which any event leads to. */
static const struct bus_type *bus_find(void)
{
	static const struct bus_type *bus;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
	};
	struct perf_event *event;

	if (bus)
		return bus;
	event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	if (IS_ERR(event))
		return ERR_CAST(event);
	bus = event->pmu->dev->bus;
	perf_event_release_kernel(event);
	return bus;
}

struct pmu *lsk_perf_pmu_find(const char *name)
{
	const struct bus_type *bus = bus_find();
	struct device *device;
	struct pmu *pmu;

	if (IS_ERR(bus))
		return ERR_CAST(bus);
	/* Older kernels do not take it as const. */
	device = bus_find_device_by_name((void *)bus, NULL, name);
	pmu = device ? dev_get_drvdata(device) : NULL;
	put_device(device);
	return pmu;
}

#ifdef LSK_HAVE_PMU_EVENTS
bool lsk_perf_has_events(void)
{
	static const char *const names[] = { "cpu", "cpu_core", "cpu_atom", "cpu_lowpower" };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(names); i++) {
		struct pmu *pmu = lsk_perf_pmu_find(names[i]);

		if (!IS_ERR_OR_NULL(pmu) && !list_empty(&pmu->events))
			return true;
	}
	return false;
}
#else
/* Before Linux 6.16 a PMU has no list of them. */
bool lsk_perf_has_events(void)
{
	return lsk_ds_perf_is_active();
}
#endif
