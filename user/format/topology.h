/* SPDX-License-Identifier: GPL-2.0 */
/* Where each CPU of a machine is, and that as the "topology" of a description. */
#ifndef LSK_FORMAT_TOPOLOGY_H
#define LSK_FORMAT_TOPOLOGY_H

#include <jansson.h>

#include "base/containers/vec.h"

/* The ids are the kernel's, and -1 where it gave none, as for a CPU that is offline. */
struct lsk_cpu_place {
	int socket;
	int die;
	int core;
	int node;
};

/* By CPU number. All zeroes is empty. */
typedef LSK_VEC(struct lsk_cpu_place) lsk_topology;

/* Adds CPUs up to @cpu, which is below LSK_MAX_CPUS. */
struct lsk_cpu_place *lsk_topology_get(lsk_topology *topology, unsigned int cpu);

json_t *lsk_topology_to_json(const lsk_topology *topology);
void lsk_topology_from_json(lsk_topology *topology, const json_t *json);
/* Of this machine, from sysfs. */
json_t *lsk_topology_describe(void);

#endif
