// SPDX-License-Identifier: GPL-2.0
/* The features of perf.data that describe the machine's CPUs. */
#include "base/cpuset.h"
#include "commands/export/perf_writer.h"

enum grouping {
	BY_SOCKET,
	BY_DIE,
	BY_CORE,
	BY_NODE
};

struct group {
	const struct lsk_cpu_place *first;
	struct lsk_cpuset cpus;
};

typedef LSK_VEC(struct group) groups;

static bool places_are_together(const struct lsk_cpu_place *a, const struct lsk_cpu_place *b,
				enum grouping by)
{
	if (by == BY_NODE)
		return a->node == b->node;
	return a->socket == b->socket && (by < BY_DIE || a->die == b->die) &&
	       (by < BY_CORE || a->core == b->core);
}

static groups groups_find(const lsk_topology *topology, enum grouping by)
{
	groups found = { 0 };

	lsk_vec_for_each(place, topology) {
		size_t i = 0;

		if ((by == BY_NODE ? place->node : place->core) < 0)
			continue;
		while (i < found.count && !places_are_together(found.items[i].first, place, by))
			i++;
		if (i == found.count)
			lsk_vec_push(&found, (struct group){ .first = place });
		lsk_cpuset_add(&found.items[i].cpus, (int)(place - topology->items));
	}
	return found;
}

static void groups_put(struct lsk_perf_writer *writer, enum grouping by)
{
	groups all = groups_find(&writer->topology, by);

	lsk_perf_writer_put_u32(writer, all.count);
	lsk_vec_for_each(group, &all) {
		g_autofree char *list = lsk_cpuset_format(&group->cpus);

		/* A node's total and free memory are not recorded. */
		if (by == BY_NODE) {
			lsk_perf_writer_put_u32(writer, group->first->node);
			lsk_perf_writer_put_u64(writer, 0);
			lsk_perf_writer_put_u64(writer, 0);
		}
		lsk_perf_writer_put_text(writer, list);
	}
	lsk_vec_free(&all);
}

void lsk_perf_topology_choose(struct lsk_perf_writer *writer)
{
	const struct lsk_description *description = writer->reader->description;
	unsigned int last = writer->last_cpu;

	lsk_vec_for_each(place, &description->topology)
		lsk_vec_push(&writer->topology, *place);
	for (size_t i = 0; i < description->nr_cpus; i++)
		last = LSK_MAX(last, (unsigned int)description->cpus[i].cpu % LSK_MAX_CPUS);
	lsk_topology_get(&writer->topology, last);
	if (lsk_description_has_nodes(description))
		return;
	/* perf c2c does not start without a node. */
	lsk_vec_for_each(place, &writer->topology)
		place->node = 0;
}

void lsk_perf_nrcpus_put(struct lsk_perf_writer *writer)
{
	size_t online = 0;

	lsk_vec_for_each(place, &writer->topology)
		online += place->core >= 0;
	lsk_perf_writer_put_u32(writer, writer->topology.count);
	lsk_perf_writer_put_u32(writer, online ?: writer->topology.count);
}

void lsk_perf_cpu_topology_put(struct lsk_perf_writer *writer)
{
	groups_put(writer, BY_SOCKET);
	groups_put(writer, BY_CORE);
	lsk_vec_for_each(place, &writer->topology) {
		lsk_perf_writer_put_u32(writer, place->core);
		lsk_perf_writer_put_u32(writer, place->socket);
	}
	groups_put(writer, BY_DIE);
	lsk_vec_for_each(place, &writer->topology)
		lsk_perf_writer_put_u32(writer, place->die);
}

void lsk_perf_numa_topology_put(struct lsk_perf_writer *writer)
{
	groups_put(writer, BY_NODE);
}
