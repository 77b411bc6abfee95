// SPDX-License-Identifier: GPL-2.0
/* Prints how many interrupt and switch records one CPU's ring held, and their bytes, as JSON. */
#include <err.h>
#include <stdio.h>

#include "format/stream.h"

int main(int argc, char **argv)
{
	unsigned long counts[2] = { 0 }, bytes[2] = { 0 };
	const struct lsk_event *event;
	struct lsk_stream *stream;

	if (argc != 3)
		errx(2, "usage: event-bytes FILE CPU");
	stream = lsk_stream_open(argv[1]);
	if (!stream)
		errx(1, "%s", lsk_error_message());

	while ((event = lsk_stream_next(stream))) {
		const struct lsk_kernel_event *kernel = &event->kernel;
		bool is_switch;

		if (event->type != LSK_EVENT_KERNEL || event->cpu != strtol(argv[2], NULL, 10))
			continue;
		is_switch = kernel->type == LSK_RECORD_SWITCH;
		if (!is_switch &&
		    (kernel->type < LSK_RECORD_IRQ_ENTRY || kernel->type > LSK_RECORD_SOFTIRQ_EXIT))
			continue;
		counts[is_switch]++;
		bytes[is_switch] += kernel->record->head.words * sizeof(uint64_t);
	}
	printf("{\"interrupts\": {\"events\": %lu, \"bytes\": %lu}, "
	       "\"switches\": {\"events\": %lu, \"bytes\": %lu}}\n",
	       counts[0], bytes[0], counts[1], bytes[1]);
	lsk_stream_close(stream);
	return 0;
}
