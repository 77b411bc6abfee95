// SPDX-License-Identifier: GPL-2.0
#include "capture/choice.h"

#include "capture/perf/beside.h"

/* Of the module, by using it or by a note. selftest uses both drivers. */
static bool has_told;

/* On this machine, over perf_event with every right. */
static const char *module_gain(const struct lsk_machine *machine)
{
	const struct lsk_cpu_caps *caps = &machine->cpus.items[0];

	if (caps->flags & LSK_CAP_LBR_STACK)
		return "cheaper samples and kernel events, LBR stacks for waits and whole CPUs, and counters in stamps";
	if (caps->pmu_version)
		return "cheaper samples and kernel events, and counters in stamps";
	return "cheaper kernel events";
}

/* @obstacle is why not the module, or NULL if that was the user's choice. */
static struct lsk_driver *perf_open(const char *obstacle)
{
	struct lsk_driver *driver = lsk_perf_driver.open();

	if (!driver && obstacle)
		lsk_error_set("%s; and %s", obstacle, lsk_error_message());
	if (!driver || has_told)
		return driver;
	has_told = true;
	lsk_note("using perf_event; the module would add %s%s%s%s", module_gain(driver->machine),
		 obstacle ? " (" : "", obstacle ?: "", obstacle ? ")" : "");
	return driver;
}

static struct lsk_driver *module_wrap(struct lsk_driver *module)
{
	if (!module)
		return NULL;
	has_told = true;
	return lsk_perf_beside(module);
}

/* Runs that are joined into one answer must have one driver, so the first choice holds. */
static enum lsk_driver_choice settled = LSK_DRIVER_AUTO;

static struct lsk_driver *either_open(void)
{
	struct lsk_driver *module = lsk_module_driver.open(), *perf;
	g_autofree char *obstacle = NULL;

	if (module && !module->ops->probe(module)) {
		settled = LSK_DRIVER_MODULE;
		return module_wrap(module);
	}
	obstacle = lsk_strdup(lsk_error_message());
	lsk_driver_close(module);
	perf = perf_open(obstacle);
	if (perf)
		settled = LSK_DRIVER_PERF;
	return perf;
}

struct lsk_driver *lsk_driver_open(enum lsk_driver_choice choice)
{
	switch (choice == LSK_DRIVER_AUTO ? settled : choice) {
	case LSK_DRIVER_MODULE:
		return module_wrap(lsk_module_driver.open());
	case LSK_DRIVER_PERF:
		return perf_open(NULL);
	default:
		return either_open();
	}
}
