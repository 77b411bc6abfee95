// SPDX-License-Identifier: GPL-2.0
#include "commands/topdown/latencies.h"

#include <math.h>

#include "capture/capture.h"
#include "commands/topdown/locate.h"

/* Of the most frequent event. One that gets no sample is then too rare to show. */
#define SAMPLES_WANTED 5000
/* What a counter with PDist takes. */
#define LEAST_PERIOD 128
/* An event that should have had this many samples, and has none, differed between the runs. */
#define SAMPLES_MISSED 10

struct sampled {
	size_t input;
	double count; /* In the run that was counted. */
	uint64_t samples;
	uint64_t cycles;
};

/* In the order of the capture's events. */
struct sampling {
	LSK_VEC(struct sampled) events;
	uint64_t period;
};

static void sample_take(void *context, const struct lsk_event *event)
{
	struct sampling *sampling = context;

	if (event->sample.event >= sampling->events.count || !event->sample.exact)
		return;
	sampling->events.items[event->sample.event].samples++;
	sampling->events.items[event->sample.event].cycles += event->sample.retire_latency;
}

static int samples_read(struct sampling *sampling, const struct lsk_request *request)
{
	struct lsk_capture capture;
	struct lsk_reader reader;
	int err = lsk_capture_make(&capture, request);

	if (!err && capture.status)
		err = lsk_fail(LSK_ERR_DATA, "the command failed when it was run again");
	if (!err)
		err = lsk_reader_open(&reader, capture.path, NULL);
	lsk_capture_free(&capture);
	if (err)
		return err;
	err = lsk_reader_visit(&reader, LSK_EVENT_BIT(LSK_EVENT_SAMPLE), sample_take, sampling);
	lsk_reader_close(&reader);
	return err;
}

static int events_sample(struct sampling *sampling, const struct lsk_method *method,
			 const struct lsk_target *target, const char *modes)
{
	struct lsk_request request = { .target = *target,
				       .kevents_named = true,
				       .config.needs_retire_latency = true };
	double most = 0;
	int err;

	lsk_vec_for_each(event, &sampling->events) {
		lsk_vec_push(&request.events,
			     lsk_core_event_format(&method->core,
						   method->inputs.items[event->input].event, modes,
						   "pp"));
		most = fmax(most, event->count);
	}
	sampling->period = g_spaced_primes_closest(
		fmin(fmax(most / SAMPLES_WANTED, LEAST_PERIOD), UINT32_MAX));
	request.period = sampling->period;

	err = samples_read(sampling, &request);
	lsk_vec_for_each(name, &request.events)
		free((char *)*name);
	lsk_vec_free(&request.events);
	return err;
}

static int latencies_store(struct lsk_core_plan *own, const struct sampling *sampling)
{
	uint64_t samples = 0, cycles = 0;

	lsk_vec_for_each(event, &sampling->events) {
		struct lsk_topdown_count *latency = &own->latencies[event->input];

		latency->value = event->samples ? (double)event->cycles / event->samples : 0;
		latency->share = 1;
		if (!event->samples && event->count > (double)SAMPLES_MISSED * sampling->period)
			latency->doubt = "its event did not occur when the command was run again";
		samples += event->samples;
		cycles += event->cycles;
	}
	return samples && !cycles ? lsk_fail(LSK_ERR_UNSUPPORTED, "the samples have none") : 0;
}

int lsk_latencies_sample(struct lsk_topdown_plan *plan, size_t core,
			 const struct lsk_readouts *readouts, const struct lsk_target *target,
			 const char *modes)
{
	struct lsk_core_plan *own = &plan->cores[core];
	struct sampling sampling = { 0 };
	int err;

	for (size_t i = 0; i < own->method.inputs.count; i++) {
		const struct lsk_method_input *input = &own->method.inputs.items[i];
		struct sampled event = { .input = i };
		int counted;

		if (!input->event)
			continue;
		counted = lsk_method_find_input(&own->method, &input->encoding, false);
		if (counted >= 0)
			event.count = lsk_topdown_plan_count(plan, core, readouts, counted);
		lsk_vec_push(&sampling.events, event);
	}
	err = events_sample(&sampling, &own->method, target, modes);
	if (!err)
		err = latencies_store(own, &sampling);
	lsk_vec_free(&sampling.events);
	return err;
}
