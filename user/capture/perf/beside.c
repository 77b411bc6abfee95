// SPDX-License-Identifier: GPL-2.0
#include "capture/perf/beside.h"

#include <math.h>
#include <string.h>

enum {
	MODULE,
	PERF,
	PARTS
};

/* One of the two drivers, with its share of the counters. */
struct part {
	struct lsk_driver *driver; /* Only the module's is there from the start. */
	struct lsk_config config;
	size_t places[LSK_MAX_COUNTERS]; /* Of its counters in the whole configuration. */
	bool is_attached;
};

struct pair {
	struct lsk_driver driver;
	struct part parts[PARTS];
	size_t nr_counters;
};

#define pair_for_each(part, pair)                                                             \
	for (struct part *part = (pair)->parts; part < (pair)->parts + PARTS && part->driver; \
	     part++)

static struct pair *pair_of(struct lsk_driver *driver)
{
	return (struct pair *)driver;
}

static void pair_close(struct lsk_driver *driver)
{
	struct pair *pair = pair_of(driver);

	for (size_t i = 0; i < PARTS; i++) {
		if (pair->parts[i].driver)
			pair->parts[i].driver->ops->close(pair->parts[i].driver);
		lsk_vec_free(&pair->parts[i].config.counters);
	}
	free(pair);
}

static int pair_plan(struct lsk_driver *driver, const struct lsk_request *request,
		     struct lsk_plan *plan)
{
	struct lsk_driver *module = pair_of(driver)->parts[MODULE].driver;

	return module->ops->plan(module, request, plan);
}

static void counters_share(struct pair *pair, const struct lsk_config *config)
{
	struct lsk_config *software = &pair->parts[PERF].config;

	for (size_t i = 0; i < PARTS; i++) {
		pair->parts[i].config = *config;
		pair->parts[i].config.counters = (lsk_counter_vec){ 0 };
	}
	software->kevents = 0;
	software->trace = (struct lsk_trace_config){ 0 };
	software->is_beside_module = true;
	pair->nr_counters = config->counters.count;
	lsk_vec_for_each(counter, &config->counters) {
		struct part *part = &pair->parts[lsk_counter_is_software(counter) ? PERF : MODULE];

		part->places[part->config.counters.count] = counter - config->counters.items;
		lsk_vec_push(&part->config.counters, *counter);
	}
}

static int pair_configure(struct lsk_driver *driver, const struct lsk_config *config)
{
	struct pair *pair = pair_of(driver);
	struct part *perf = &pair->parts[PERF];

	if (config->counters.count > LSK_MAX_COUNTERS)
		return lsk_fail(LSK_ERR_USAGE, "a capture takes %d counters at most",
				LSK_MAX_COUNTERS);
	counters_share(pair, config);
	if (perf->config.counters.count) {
		perf->driver = lsk_perf_driver.open();
		if (!perf->driver)
			return LSK_ERR_SYSTEM;
	}
	pair_for_each(part, pair) {
		int err = part->driver->ops->configure(part->driver, &part->config);

		if (err)
			return err;
	}
	return 0;
}

static struct lsk_driver_totals pair_detach(struct lsk_driver *driver)
{
	struct lsk_driver_totals sum = { 0 };

	pair_for_each(part, pair_of(driver)) {
		struct lsk_driver_totals totals;

		if (!part->is_attached)
			continue;
		part->is_attached = false;
		totals = part->driver->ops->detach(part->driver);
		sum.samples += totals.samples;
		sum.trace_bytes += totals.trace_bytes;
		sum.trace_overruns += totals.trace_overruns;
		sum.clock_error += totals.clock_error;
	}
	return sum;
}

static int pair_attach(struct lsk_driver *driver, struct lsk_spool *spool)
{
	pair_for_each(part, pair_of(driver)) {
		int err = part->driver->ops->attach(part->driver, spool);

		if (err) {
			pair_detach(driver);
			return err;
		}
		part->is_attached = true;
	}
	return 0;
}

static int pair_start(struct lsk_driver *driver)
{
	int err = 0;

	pair_for_each(part, pair_of(driver)) {
		if (!err)
			err = part->driver->ops->start(part->driver);
		driver->tick_due = LSK_MIN(driver->tick_due, part->driver->tick_due);
	}
	return err;
}

static int pair_tick(struct lsk_driver *driver)
{
	double due = driver->tick_due;
	int err = 0;

	driver->tick_due = INFINITY;
	pair_for_each(part, pair_of(driver)) {
		if (!err && part->driver->tick_due <= due)
			err = part->driver->ops->tick(part->driver);
		driver->tick_due = LSK_MIN(driver->tick_due, part->driver->tick_due);
	}
	return err;
}

static int pair_stop(struct lsk_driver *driver)
{
	int err = 0;

	pair_for_each(part, pair_of(driver)) {
		if (part->driver->ops->stop(part->driver))
			err = LSK_ERR_SYSTEM;
	}
	return err;
}

static void values_place(struct lsk_counter_value *whole, const struct part *part,
			 const struct lsk_counter_value *own)
{
	for (size_t i = 0; i < part->config.counters.count; i++)
		whole[part->places[i]] = own[i];
}

static int pair_read(struct lsk_driver *driver, int cpu, struct lsk_cpu_reading *reading)
{
	struct lsk_cpu_reading own;

	memset(reading, 0, sizeof(*reading));
	pair_for_each(part, pair_of(driver)) {
		int err = part->driver->ops->read(part->driver, cpu, &own);

		if (err)
			return err;
		reading->status |= own.status;
		for (size_t i = 0; i < LSK_LOSS_KINDS; i++)
			reading->lost[i] += own.lost[i];
		values_place(reading->values, part, own.values);
	}
	return 0;
}

struct relay {
	const struct part *part;
	struct lsk_counter_value *values;
	lsk_counts_visitor *visit;
	void *context;
};

static void thread_relay(void *context, const struct lsk_thread_reading *own)
{
	const struct relay *relay = context;
	struct lsk_thread_reading whole = *own;

	values_place(relay->values, relay->part, own->values);
	whole.values = relay->values;
	relay->visit(relay->context, &whole);
}

static void pair_read_counts(struct lsk_driver *driver, lsk_counts_visitor *visit, void *context)
{
	struct pair *pair = pair_of(driver);

	pair_for_each(part, pair) {
		g_autofree struct lsk_counter_value *values =
			lsk_alloc_array(pair->nr_counters, sizeof(*values));
		struct relay relay = { part, values, visit, context };

		part->driver->ops->read_counts(part->driver, thread_relay, &relay);
	}
}

static const struct lsk_driver_ops pair_ops = {
	.name = "module",
	.close = pair_close,
	.plan = pair_plan,
	.configure = pair_configure,
	.attach = pair_attach,
	.detach = pair_detach,
	.start = pair_start,
	.tick = pair_tick,
	.stop = pair_stop,
	.read = pair_read,
	.read_counts = pair_read_counts,
};

struct lsk_driver *lsk_perf_beside(struct lsk_driver *module)
{
	struct pair *pair = lsk_alloc(sizeof(*pair));

	pair->parts[MODULE].driver = module;
	pair->driver = *module;
	pair->driver.ops = &pair_ops;
	return &pair->driver;
}
