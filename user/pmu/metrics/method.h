/* SPDX-License-Identifier: GPL-2.0 */
/* A model's Top-Down tree, compiled: its nodes, their formulas, and the events that those read. */
#ifndef LSK_PMU_METRICS_METHOD_H
#define LSK_PMU_METRICS_METHOD_H

#include "pmu/cores.h"
#include "pmu/encoding.h"
#include "pmu/metrics/formula.h"

#define LSK_TOPDOWN_MAX_LEVEL 6

/* A formula's variables: node n is n, and input n is LSK_METHOD_INPUT + n. */
#define LSK_METHOD_SECONDS 0x10000
#define LSK_METHOD_TSC	   0x10001 /* The TSC's ticks in those seconds. */
#define LSK_METHOD_INPUT   0x20000

struct lsk_method_input {
	char *name; /* As -e takes it. */
	struct lsk_encoding encoding;
	/* If the input is an event's mean retire latency, and not its count: that event's name. */
	char *event;
};

struct lsk_method_node {
	const char *name; /* The whole path. */
	const char *leaf;
	int level;
	int parent;		     /* -1 at level 1. */
	struct lsk_formula *formula; /* NULL if it names something that the model lacks. */
	bool needs_latency;
	double threshold;
	bool matters_alone; /* Over its threshold, it matters even if its parent would not. */
};

struct lsk_method {
	struct lsk_core core;
	bool smt;
	LSK_VEC(struct lsk_method_node) nodes; /* Each is followed by its descendants. */
	LSK_VEC(struct lsk_method_input) inputs;
	struct lsk_formula *slots; /* All issue slots, or NULL. */
	int depth;
	size_t cycles; /* Two inputs that every method has. */
	size_t instructions;
};

/* Fails if the core has no Top-Down formulas. Free it either way. */
int lsk_method_init(struct lsk_method *method, const struct lsk_core *core, bool smt);
void lsk_method_free(struct lsk_method *method);

/* Takes away the formulas that need a retire latency. */
void lsk_method_drop_latencies(struct lsk_method *method);

/* The input that is that event's count, or its retire latency. -1 if there is none. */
int lsk_method_find_input(const struct lsk_method *method, const struct lsk_encoding *encoding,
			  bool is_latency);

#endif
