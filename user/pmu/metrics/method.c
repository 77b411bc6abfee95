// SPDX-License-Identifier: GPL-2.0
#include "pmu/metrics/method.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define MAX_LET_DEPTH  16
#define LATENCY_SUFFIX ":retire_latency"

struct compiler {
	struct lsk_method *method;
	struct lsk_method_node *node;
	int depth;
};

/* Intel's suffixes, as in EVENT:c1:e1, and the terms that they stand for. */
static const struct {
	const char *prefix;
	const char *term;
} suffixes[] = {
	{ "c", "cmask" }, { "e", "edge" },  { "eq", "eq" },
	{ "i", "inv" },	  { "u", "umask" }, { "ocr_msr_val=", "offcore_rsp" },
};

int lsk_method_find_input(const struct lsk_method *method, const struct lsk_encoding *encoding,
			  bool is_latency)
{
	for (size_t i = 0; i < method->inputs.count; i++) {
		const struct lsk_method_input *input = &method->inputs.items[i];

		if (lsk_encoding_equal(&input->encoding, encoding) && !!input->event == is_latency)
			return i;
	}
	return -1;
}

/* Newly allocated, or NULL if a suffix is not one that a counter's fields can express. */
static char *terms_of_name(const char *name)
{
	const char *suffix = strchrnul(name, ':');
	char *terms = lsk_format("%.*s", (int)(suffix - name), name);

	while (terms && *suffix++) {
		int length = strcspn(suffix, ":");
		char *longer = NULL;

		for (size_t i = 0; !longer && i < LSK_ARRAY_SIZE(suffixes); i++) {
			int skip = strlen(suffixes[i].prefix);

			if (!strncmp(suffix, suffixes[i].prefix, skip) &&
			    isdigit((unsigned char)suffix[skip]))
				longer = lsk_format("%s,%s=%.*s", terms, suffixes[i].term,
						    length - skip, suffix + skip);
		}
		free(terms);
		terms = longer;
		suffix += length;
	}
	return terms;
}

/* The input's number, or -1. */
static int input_add(struct lsk_method *method, const char *name)
{
	const struct lsk_entry *alias;
	struct lsk_method_input input = { 0 };
	char *terms = terms_of_name(name);
	int index;

	if (!terms || lsk_encoding_parse(&input.encoding, method->core.model, terms)) {
		free(terms);
		return -1;
	}
	index = lsk_method_find_input(method, &input.encoding, false);
	if (index < 0) {
		/* Only perf's names for the bytes of IA32_PERF_METRICS work in perf too. */
		alias = lsk_model_entry(method->core.model, LSK_ENTRY_EVENT, terms);
		if (alias && input.encoding.metric)
			input.name = lsk_strdup(alias->text);
		else
			input.name = strchr(terms, ',') ? lsk_format("cpu/%s/", terms) :
							  lsk_strdup(terms);
		index = method->inputs.count;
		lsk_vec_push(&method->inputs, input);
	}
	free(terms);
	return index;
}

/* The same for EVENT:retire_latency, which perf spells EVENT:R. */
static int latency_add(struct lsk_method *method, const char *name)
{
	g_autofree char *event = g_strndup(name, strlen(name) - strlen(LATENCY_SUFFIX));
	struct lsk_method_input input;
	int index;

	if (lsk_encoding_parse(&input.encoding, method->core.model, event))
		return -1;
	index = lsk_method_find_input(method, &input.encoding, true);
	if (index >= 0)
		return index;
	input.name = lsk_format("%s:R", event);
	input.event = lsk_strdup(event);
	lsk_vec_push(&method->inputs, input);
	return (int)method->inputs.count - 1;
}

static struct lsk_formula *name_bind(void *context, const char *name)
{
	struct compiler *compiler = context;
	struct lsk_method *method = compiler->method;
	const struct lsk_entry *let = lsk_model_entry(method->core.model, LSK_ENTRY_LET, name);
	int input;

	if (let) {
		struct compiler inner = { method, compiler->node, compiler->depth + 1 };

		return inner.depth < MAX_LET_DEPTH ?
			       lsk_formula_parse(let->text, name_bind, &inner) :
			       NULL;
	}
	if (strcmp(name, "smt_on") == 0)
		return lsk_formula_number(method->smt);
	if (strcmp(name, "seconds") == 0)
		return lsk_formula_variable(LSK_METHOD_SECONDS);
	if (strcmp(name, "tsc_ticks") == 0)
		return lsk_formula_variable(LSK_METHOD_TSC);
	for (size_t i = 0; i < method->nodes.count; i++) {
		if (strcmp(method->nodes.items[i].leaf, name) == 0)
			return lsk_formula_variable(i);
	}
	if (g_str_has_suffix(name, LATENCY_SUFFIX)) {
		compiler->node->needs_latency = true;
		input = latency_add(method, name);
	} else {
		input = input_add(method, name);
	}
	return input < 0 ? NULL : lsk_formula_variable(LSK_METHOD_INPUT + input);
}

/* Adds the children of @parent, each followed by its own. */
static void nodes_add(struct lsk_method *method, const lsk_entry_vec *entries, int parent)
{
	const char *path = parent < 0 ? "" : method->nodes.items[parent].name;
	int level = parent < 0 ? 1 : method->nodes.items[parent].level + 1;

	lsk_vec_for_each(entry, entries) {
		const char *name = (*entry)->name;
		const char *dot = strrchr(name, '.');
		struct lsk_method_node node = { name, dot ? dot + 1 : name, level,
						.parent = parent };
		size_t length = dot ? dot - name : 0;
		const struct lsk_entry *over;

		if (length != strlen(path) || strncmp(name, path, length) != 0 ||
		    level > LSK_TOPDOWN_MAX_LEVEL)
			continue;
		over = lsk_model_entry(method->core.model, LSK_ENTRY_OVER, node.leaf);
		node.threshold = over ? strtod(over->text, NULL) : INFINITY;
		node.matters_alone = over && strstr(over->text, "alone");
		lsk_vec_push(&method->nodes, node);
		nodes_add(method, entries, method->nodes.count - 1);
	}
}

int lsk_method_init(struct lsk_method *method, const struct lsk_core *core, bool smt)
{
	struct compiler compiler = { .method = method };
	bool amd = core->caps.vendor == LSK_VENDOR_AMD;
	lsk_entry_vec entries = { 0 };

	*method = (struct lsk_method){ .core = *core, .smt = smt };
	lsk_model_entries(core->model, LSK_ENTRY_NODE, &entries);
	nodes_add(method, &entries, -1);
	lsk_vec_free(&entries);
	if (!method->nodes.count && amd)
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"%s has no Top-Down events that lowskid knows, as Zen 4 and 5 do; 'lowskid record -e ibs-slow-loads' and '-e ibs-mispredicts' find the two usual causes",
			core->model->title);
	if (!method->nodes.count)
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"lowskid has no Top-Down formulas for family %u model %#x; --perfmon DIR takes Intel's, and 'lowskid stat' works without",
			core->caps.family, core->caps.model);

	/* AMD has no counter to spare for instructions, but its level 1 has the ops. */
	method->cycles = input_add(method, amd ? "ls_not_halted_cyc" : "CPU_CLK_UNHALTED.THREAD");
	method->instructions = input_add(method, amd ? "ex_ret_ops" : "INST_RETIRED.ANY");
	compiler.node = method->nodes.items;
	method->slots = name_bind(&compiler, "all_slots");
	lsk_vec_for_each(node, &method->nodes) {
		compiler.node = node;
		node->formula = lsk_formula_parse(
			lsk_model_entry(core->model, LSK_ENTRY_NODE, node->name)->text, name_bind,
			&compiler);
		if (node->formula)
			method->depth = LSK_MAX(method->depth, node->level);
	}
	return 0;
}

void lsk_method_drop_latencies(struct lsk_method *method)
{
	lsk_vec_for_each(node, &method->nodes) {
		if (node->needs_latency)
			g_clear_pointer(&node->formula, lsk_formula_free);
	}
}

void lsk_method_free(struct lsk_method *method)
{
	lsk_vec_for_each(node, &method->nodes)
		lsk_formula_free(node->formula);
	lsk_vec_for_each(input, &method->inputs) {
		free(input->name);
		free(input->event);
	}
	lsk_formula_free(method->slots);
	lsk_vec_free(&method->nodes);
	lsk_vec_free(&method->inputs);
}
