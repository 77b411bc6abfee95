// SPDX-License-Identifier: GPL-2.0
/* Memory bound: each step's load, labelled chase_load, misses every cache of the rig. */

#include <err.h>
#include <sys/mman.h>

#include "../workload.h"

/* 8 MiB, four times the rig's last-level cache. */
#define NODES (1U << 17)

struct lsk_node {
	_Alignas(64) struct lsk_node *next;
};

/* A linear congruence of full period, so that one cycle takes in every node. */
static LSK_NAMED void nodes_link(struct lsk_node *nodes)
{
	for (uint32_t i = 0; i < NODES; i++)
		nodes[i].next = &nodes[(i * 1664525 + 1013904223) % NODES];
}

/* The load is not the loop's first instruction, where a late interrupt could land by luck. */
static LSK_NAMED void chase(struct lsk_node *node, uint64_t steps)
{
	asm volatile("1:	dec	%[steps]\n"
		     "	.globl	chase_load\n"
		     "chase_load:\n"
		     "	mov	(%[node]), %[node]\n"
		     "	nop\n"
		     "	jnz	1b\n"
		     : [node] "+r"(node), [steps] "+r"(steps)
		     :
		     : "memory");
}

int main(int argc, char **argv)
{
	uint64_t steps = lsk_amount_get(argc, argv, "STEPS");
	struct lsk_node *nodes = mmap(NULL, NODES * sizeof(*nodes), PROT_READ | PROT_WRITE,
				      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (nodes == MAP_FAILED)
		err(1, "mmap");
	nodes_link(nodes);
	chase(nodes, steps);
	return 0;
}
