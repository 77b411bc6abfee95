/* SPDX-License-Identifier: GPL-2.0 */
/* Probes on the kernel's tracepoints, which are not exported and so are found by name. */
#ifndef LSK_EVENTS_TRACEPOINT_H
#define LSK_EVENTS_TRACEPOINT_H

#include <linux/tracepoint.h>

struct lsk_probe {
	const char *name;
	void *function;
	/* It is attached if it shares a bit with the caller's mask. */
	u32 wanted_for;
	/* Not every kernel has the tracepoint. */
	bool optional;
	void *data;
	struct tracepoint *attached;
};

struct tracepoint *lsk_tracepoint_find(const char *name);

/* Attaches all that are wanted, or none. */
int lsk_probes_attach(struct lsk_probe *probes, size_t count, u32 mask);
/* When it returns, none of them is running. */
void lsk_probes_detach(struct lsk_probe *probes, size_t count);

#endif
