// SPDX-License-Identifier: GPL-2.0
#include "format/topology.h"

#include "base/cpuset.h"
#include "base/files/file.h"

#define CPUS  "/sys/devices/system/cpu"
#define NODES "/sys/devices/system/node"

static const struct lsk_cpu_place unknown = { -1, -1, -1, -1 };

struct lsk_cpu_place *lsk_topology_get(lsk_topology *topology, unsigned int cpu)
{
	while (topology->count <= cpu)
		lsk_vec_push(topology, unknown);
	return &topology->items[cpu];
}

json_t *lsk_topology_to_json(const lsk_topology *topology)
{
	json_t *json = json_array();

	lsk_vec_for_each(place, topology)
		json_array_append_new(json, json_pack("{si si si si}", "socket", place->socket,
						      "die", place->die, "core", place->core,
						      "node", place->node));
	return json;
}

void lsk_topology_from_json(lsk_topology *topology, const json_t *json)
{
	for (size_t cpu = 0; cpu < LSK_MIN(json_array_size(json), LSK_MAX_CPUS); cpu++) {
		struct lsk_cpu_place *place = lsk_topology_get(topology, cpu);

		json_unpack(json_array_get(json, cpu), "{s?i s?i s?i s?i}", "socket",
			    &place->socket, "die", &place->die, "core", &place->core, "node",
			    &place->node);
	}
}

static int id_read(int cpu, const char *name)
{
	g_autofree char *text = lsk_file_read_line(CPUS "/cpu%d/topology/%s", cpu, name);
	int id = text ? (int)strtol(text, NULL, 10) : -1;

	return id;
}

/* Frees @list, which may be NULL. */
static struct lsk_cpuset list_take(char *list)
{
	struct lsk_cpuset set = { 0 };

	if (list)
		lsk_cpuset_parse(&set, list);
	free(list);
	return set;
}

json_t *lsk_topology_describe(void)
{
	struct lsk_cpuset present = list_take(lsk_file_read_line(CPUS "/present"));
	struct lsk_cpuset nodes = list_take(lsk_file_read_line(NODES "/online"));
	lsk_topology topology = { 0 };
	json_t *json;

	/* A kernel that was built without NUMA lists no nodes, and has one. */
	lsk_cpuset_for_each(cpu, &present)
		*lsk_topology_get(&topology, cpu) = (struct lsk_cpu_place){
			.socket = id_read(cpu, "physical_package_id"),
			.die = id_read(cpu, "die_id"),
			.core = id_read(cpu, "core_id"),
			.node = lsk_cpuset_count(&nodes) ? -1 : 0,
		};
	lsk_cpuset_for_each(node, &nodes) {
		struct lsk_cpuset cpus =
			list_take(lsk_file_read_line(NODES "/node%d/cpulist", node));

		lsk_cpuset_for_each(cpu, &cpus)
			lsk_topology_get(&topology, cpu)->node = node;
	}
	json = lsk_topology_to_json(&topology);
	lsk_vec_free(&topology);
	return json;
}
