// SPDX-License-Identifier: GPL-2.0
#include "events/tracepoint.h"

#include <linux/string.h>

struct search {
	const char *name;
	struct tracepoint *found;
};

static void search_step(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (!search->found && !strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

struct tracepoint *lsk_tracepoint_find(const char *name)
{
	struct search search = { .name = name };

	for_each_kernel_tracepoint(search_step, &search);
	return search.found;
}

static int probe_attach(struct lsk_probe *probe)
{
	struct tracepoint *tracepoint = lsk_tracepoint_find(probe->name);
	int err;

	if (!tracepoint)
		return probe->optional ? 0 : -EOPNOTSUPP;
	err = tracepoint_probe_register(tracepoint, probe->function, probe->data);
	if (!err)
		probe->attached = tracepoint;
	return err;
}

int lsk_probes_attach(struct lsk_probe *probes, size_t count, u32 mask)
{
	size_t i;

	for (i = 0; i < count; i++) {
		int err = probes[i].wanted_for & mask ? probe_attach(&probes[i]) : 0;

		if (err) {
			lsk_probes_detach(probes, i);
			return err;
		}
	}
	return 0;
}

void lsk_probes_detach(struct lsk_probe *probes, size_t count)
{
	bool any = false;

	while (count--) {
		struct lsk_probe *probe = &probes[count];

		if (!probe->attached)
			continue;
		tracepoint_probe_unregister(probe->attached, probe->function, probe->data);
		probe->attached = NULL;
		any = true;
	}
	if (any)
		tracepoint_synchronize_unregister();
}
