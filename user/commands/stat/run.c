// SPDX-License-Identifier: GPL-2.0
#include "commands/stat/run.h"

#include "base/files/create.h"
#include "capture/capture.h"
#include "commands/stat/render_regions.h"

static int regions_show(const struct lsk_counting *counting, const struct lsk_capture *capture,
			enum lsk_output_format format)
{
	struct lsk_regions regions = { 0 };
	struct lsk_reader reader;
	FILE *out;
	int err = lsk_reader_open(&reader, capture->path, NULL);

	if (err)
		goto close;
	err = lsk_regions_read(&regions, &reader);
	if (err)
		goto close;
	out = lsk_output_open(counting->output);
	if (!out) {
		err = LSK_ERR_SYSTEM;
		goto close;
	}
	lsk_regions_print(&regions, &capture->plan.events.cores, reader.description->emulated,
			  format, out);
	err = lsk_counting_output_close(counting, out);
close:
	lsk_regions_free(&regions);
	lsk_reader_close(&reader);
	return err;
}

int lsk_regions_count(const struct lsk_counting *counting, const char *events,
		      enum lsk_output_format format)
{
	const struct lsk_request request = {
		.target = counting->target,
		.perfmon = counting->perfmon,
		.no_samples = true,
		.stamp_counters = events,
		.stacks = LSK_STACKS_NONE,
		.kevents_named = true,
		.config.kevents = LSK_KEVENT_SCHED,
	};
	struct lsk_capture capture;
	int err = lsk_capture_plan(&capture, &request);

	if (err)
		lsk_error_set(
			"--regions has the stamps read counters, as record's --stamp-counters does: %s",
			lsk_error_message());
	else
		err = lsk_capture_run(&capture);
	if (!err)
		err = regions_show(counting, &capture, format);
	lsk_capture_free(&capture);
	return err ? err : capture.status;
}
