// SPDX-License-Identifier: GPL-2.0
/*
 * event-counters CPU: for each line of terms on standard input, prints the counters that can count
 * the event, sample it under :pp and sample it under :ppp, each as a set of slots.
 */

#include <inttypes.h>
#include <stdio.h>

#include "pmu/evlist.h"

/* 0 if the event is refused. */
static uint64_t slots_find(const struct lsk_cores *cores, const char *terms, const char *modifiers)
{
	g_autofree char *text = lsk_format("cpu/%s/%s", terms, modifiers);
	struct lsk_evlist list = { .cores = *cores };
	uint64_t slots = lsk_evlist_parse(&list, text) ? 0 : list.evsels.items[0].demands[0].slots;

	lsk_evlist_free(&list);
	return slots;
}

int main(int argc, char **argv)
{
	struct lsk_cores cores;
	char terms[256];

	if (argc != 2 || lsk_cores_of_name(&cores, argv[1]))
		return 2;
	while (scanf("%255s", terms) == 1)
		printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", slots_find(&cores, terms, ""),
		       slots_find(&cores, terms, "pp"), slots_find(&cores, terms, "ppp"));
	return 0;
}
