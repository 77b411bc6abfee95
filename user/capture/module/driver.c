// SPDX-License-Identifier: GPL-2.0
/* The kernel module as a driver. */
#include "capture/driver.h"

#include <math.h>

#include "capture/machine/clock.h"
#include "capture/module/plan.h"
#include "capture/module/ring.h"
#include "capture/module/session.h"

#define MULTIPLEX_SECONDS 0.01
#define COUNTS_RING_BYTES (8U << 20)
#define SYNC_UNIT_BYTES	  2048

struct module {
	struct lsk_driver driver;
	struct lsk_session *session;
	const struct lsk_config *config;
	struct lsk_drain *drain;
	LSK_VEC(struct lsk_ring) rings;
	unsigned int sets; /* Sets 1 to this are multiplexed. */
	unsigned int set;
};

static struct module *module_of(struct lsk_driver *driver)
{
	return (struct module *)driver;
}

static struct lsk_driver *module_open(void)
{
	struct lsk_session *session = lsk_session_open();
	struct module *module;

	if (!session)
		return NULL;
	module = lsk_alloc(sizeof(*module));
	module->session = session;
	module->driver = (struct lsk_driver){
		.ops = &lsk_module_driver,
		.machine = lsk_session_machine(session),
		.end_fd = lsk_session_fd(session),
		.tick_due = INFINITY,
	};
	return &module->driver;
}

static int rings_map(struct module *module)
{
	const struct lsk_config *config = module->config;

	lsk_vec_for_each(caps, &module->driver.machine->cpus) {
		struct lsk_ring ring;
		int err;

		if (!lsk_cpuset_has(&config->cpus, caps->cpu))
			continue;
		err = lsk_ring_map(&ring, lsk_session_fd(module->session), caps->cpu);
		if (err)
			return err;
		ring.core_type = caps->core_type;
		ring.segmenter.sync_bytes = SYNC_UNIT_BYTES << config->trace.sync_period;
		ring.segmenter.ticks_per_ms = config->trace.ticks_per_ms;
		lsk_vec_push(&module->rings, ring);
	}
	return 0;
}

static void rings_unmap(struct module *module)
{
	lsk_vec_for_each(ring, &module->rings)
		lsk_ring_unmap(ring);
	lsk_vec_free(&module->rings);
}

static void module_close(struct lsk_driver *driver)
{
	struct module *module = module_of(driver);

	rings_unmap(module);
	lsk_session_close(module->session);
	free(module);
}

static int module_probe(struct lsk_driver *driver)
{
	return lsk_session_probe(module_of(driver)->session);
}

static int module_plan(struct lsk_driver *driver, const struct lsk_request *request,
		       struct lsk_plan *plan)
{
	return lsk_plan_make(plan, request, driver->machine);
}

/* The rings are polled, so that no CPU has to send a wake-up. */
static int thread_counts_configure(struct module *module)
{
	struct lsk_config config = *module->config;
	int err;

	config.ring_bytes = COUNTS_RING_BYTES;
	config.quiet_cpus = config.cpus;
	err = lsk_session_configure(module->session, &config);
	return err ? err : rings_map(module);
}

static int module_configure(struct lsk_driver *driver, const struct lsk_config *config)
{
	struct module *module = module_of(driver);

	module->config = config;
	module->sets = lsk_config_sets(config);
	if ((config->flags & LSK_CAPTURE_COUNTS) && !config->ring_bytes)
		return thread_counts_configure(module);
	return lsk_session_configure(module->session, config);
}

static int module_attach(struct lsk_driver *driver, struct lsk_spool *spool)
{
	struct module *module = module_of(driver);
	LSK_VEC(struct lsk_drained_ring) rings = { 0 };

	if (rings_map(module))
		return LSK_ERR_SYSTEM;
	lsk_vec_for_each(ring, &module->rings)
		lsk_vec_push(&rings, (struct lsk_drained_ring){ ring, ring->header->cpu,
								lsk_session_fd(module->session) });
	module->drain =
		lsk_drain_start(rings.items, rings.count, lsk_ring_drain, module->config, spool);
	lsk_vec_free(&rings);
	return module->drain ? 0 : LSK_ERR_SYSTEM;
}

static struct lsk_driver_totals module_detach(struct lsk_driver *driver)
{
	struct module *module = module_of(driver);
	struct lsk_driver_totals totals = { 0 };

	lsk_drain_finish(module->drain);
	lsk_vec_for_each(ring, &module->rings) {
		totals.samples += ring->samples;
		totals.trace_bytes += ring->segmenter.totals.bytes;
		totals.trace_overruns += ring->segmenter.totals.overrun;
	}
	rings_unmap(module);
	return totals;
}

static int module_start(struct lsk_driver *driver)
{
	struct module *module = module_of(driver);
	int err = lsk_session_start(module->session);

	module->set = 1;
	if (module->sets > 1)
		driver->tick_due = lsk_clock_seconds() + MULTIPLEX_SECONDS;
	return err;
}

static int module_tick(struct lsk_driver *driver)
{
	struct module *module = module_of(driver);
	int err;

	module->set = module->set % module->sets + 1;
	err = lsk_session_rotate(module->session, module->set);
	driver->tick_due = lsk_clock_seconds() + MULTIPLEX_SECONDS;
	return err;
}

static int module_stop(struct lsk_driver *driver)
{
	return lsk_session_stop(module_of(driver)->session);
}

static int module_read(struct lsk_driver *driver, int cpu, struct lsk_cpu_reading *reading)
{
	struct lsk_session *session = module_of(driver)->session;

	return cpu < 0 ? lsk_session_read_total(session, reading) :
			 lsk_session_read(session, cpu, reading);
}

static void module_read_counts(struct lsk_driver *driver, lsk_counts_visitor *visit, void *context)
{
	struct module *module = module_of(driver);

	lsk_vec_for_each(ring, &module->rings) {
		size_t size = lsk_ring_measure(ring, COUNTS_RING_BYTES);
		uint64_t *words;

		if (!size)
			continue;
		words = lsk_alloc(size);
		lsk_ring_take(ring, words, size);
		for (size_t at = 0; at < size / sizeof(*words);) {
			const struct lsk_record *record = (const void *)&words[at];

			if (record->type == LSK_RECORD_COUNTS)
				lsk_counts_record_visit((const void *)record,
							&module->config->counters, ring->core_type,
							visit, context);
			at += record->words;
		}
		free(words);
	}
}

const struct lsk_driver_ops lsk_module_driver = {
	.name = "module",
	.open = module_open,
	.close = module_close,
	.probe = module_probe,
	.plan = module_plan,
	.configure = module_configure,
	.attach = module_attach,
	.detach = module_detach,
	.start = module_start,
	.tick = module_tick,
	.stop = module_stop,
	.read = module_read,
	.read_counts = module_read_counts,
};
