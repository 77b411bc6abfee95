// SPDX-License-Identifier: GPL-2.0
/* Prints the frames of each address that a capture sampled in one object, as addr2line -afips. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/containers/map.h"
#include "symbols/symbols.h"

static void frames_print(const struct lsk_stack *stack)
{
	printf("0x%016" PRIx64 ": ", stack->frames[0]->address);
	for (size_t i = 0; !i || stack->frames[i - 1]->symbol->inlined; i++)
		printf("%s%s at %s\n", i ? " (inlined by) " : "", stack->frames[i]->symbol->name,
		       lsk_frame_source_line(stack->frames[i]) ?: "?");
}

int main(int argc, char **argv)
{
	struct lsk_map seen = { 0 };
	const struct lsk_event *event;
	struct lsk_symbols *symbols;
	struct lsk_stream *stream;

	if (argc != 3)
		errx(2, "usage: inline-frames FILE OBJECT");
	stream = lsk_stream_open(argv[1]);
	if (!stream)
		errx(1, "%s", lsk_error_message());
	symbols = lsk_symbols_new(stream, NULL);

	while ((event = lsk_stream_next(stream))) {
		const struct lsk_stack *stack;

		lsk_symbols_feed(symbols, event);
		if (event->type != LSK_EVENT_SAMPLE)
			continue;
		stack = lsk_symbols_stack(symbols, event);
		if (strcmp(stack->frames[0]->symbol->object->name, argv[2]) == 0 &&
		    !lsk_map_insert(&seen, stack->frames[0]->id)->number++)
			frames_print(lsk_symbols_stack_inlined(symbols, stack));
	}
	lsk_map_free(&seen);
	lsk_symbols_free(symbols);
	lsk_stream_close(stream);
	return 0;
}
