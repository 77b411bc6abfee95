// SPDX-License-Identifier: GPL-2.0
/*
 * unwind-rate FILE: how many of its snapshots one CPU unwinds in a second. It prints that of the first
 * pass, which reads the binaries and works out each rule, and then that of the second.
 */
#include <err.h>

#include "capture/machine/clock.h"
#include "query/reader.h"

struct pass {
	struct lsk_symbols *symbols;
	double seconds;
	size_t stacks;
};

static void sample_take(void *context, const struct lsk_event *event)
{
	struct lsk_sample sample = event->sample;
	struct pass *pass = context;
	double start = lsk_clock_seconds();

	if (!sample.snapshot)
		return;
	lsk_symbols_unwind(pass->symbols, event->pid, &sample);
	pass->seconds += lsk_clock_seconds() - start;
	pass->stacks++;
}

int main(int argc, char **argv)
{
	struct lsk_reader reader;

	if (argc != 2 || lsk_reader_open(&reader, argv[1], NULL))
		errx(2, "give a capture with --call-graph dwarf");
	for (int i = 0; i < 2; i++) {
		struct pass pass = { .symbols = reader.symbols };

		lsk_reader_visit(&reader, LSK_EVENT_BIT(LSK_EVENT_SAMPLE), sample_take, &pass);
		printf("%.0f\n", pass.stacks / pass.seconds);
	}
	lsk_reader_close(&reader);
	return 0;
}
