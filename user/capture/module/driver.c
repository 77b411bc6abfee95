// SPDX-License-Identifier: GPL-2.0
/* The kernel module as a driver. */
#include "capture/driver.h"

#include <math.h>

#include "capture/machine/clock.h"
#include "capture/module/drain.h"
#include "capture/module/plan.h"
#include "capture/module/session.h"

#define MULTIPLEX_SECONDS 0.01
#define COUNTS_RING_BYTES (8U << 20)

struct counts_ring {
	struct lsk_ring ring;
	uint32_t core_type;
};

struct module {
	struct lsk_driver driver;
	struct lsk_session *session;
	const struct lsk_config *config;
	struct lsk_drain *drain;
	LSK_VEC(struct counts_ring) counts_rings;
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

static void module_close(struct lsk_driver *driver)
{
	struct module *module = module_of(driver);

	lsk_vec_for_each(source, &module->counts_rings)
		lsk_ring_unmap(&source->ring);
	lsk_vec_free(&module->counts_rings);
	lsk_session_close(module->session);
	free(module);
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
	if (err)
		return err;
	lsk_vec_for_each(caps, &module->driver.machine->cpus) {
		struct counts_ring source = { .core_type = caps->core_type };

		if (!lsk_cpuset_has(&config.cpus, caps->cpu))
			continue;
		err = lsk_ring_map(&source.ring, lsk_session_fd(module->session), caps->cpu);
		if (err)
			return err;
		lsk_vec_push(&module->counts_rings, source);
	}
	return 0;
}

static int module_configure(struct lsk_driver *driver, const struct lsk_config *config)
{
	struct module *module = module_of(driver);

	module->config = config;
	lsk_vec_for_each(counter, &config->counters)
		module->sets = LSK_MAX(module->sets, counter->set);
	if ((config->flags & LSK_CAPTURE_COUNTS) && !config->ring_bytes)
		return thread_counts_configure(module);
	return lsk_session_configure(module->session, config);
}

static int module_attach(struct lsk_driver *driver, struct lsk_spool *spool)
{
	struct module *module = module_of(driver);

	module->drain = lsk_drain_start(lsk_session_fd(module->session), module->config, spool);
	return module->drain ? 0 : LSK_ERR_SYSTEM;
}

static struct lsk_driver_totals module_detach(struct lsk_driver *driver)
{
	return lsk_drain_finish(module_of(driver)->drain);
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
	lsk_vec_for_each(source, &module_of(driver)->counts_rings) {
		size_t size = lsk_ring_measure(&source->ring, COUNTS_RING_BYTES);
		uint64_t *words;

		if (!size)
			continue;
		words = lsk_alloc(size);
		lsk_ring_take(&source->ring, words, size);
		for (size_t at = 0; at < size / sizeof(*words);) {
			const struct lsk_record *record = (const void *)&words[at];

			if (record->type == LSK_RECORD_COUNTS)
				visit(context, (const void *)record, source->core_type);
			at += record->words;
		}
		free(words);
	}
}

const struct lsk_driver_ops lsk_module_driver = {
	.open = module_open,
	.close = module_close,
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
