// SPDX-License-Identifier: GPL-2.0
#include "pmu/metrics/tree.h"

#include <math.h>

/* How far a fraction may stray from what is possible before its counts are called inconsistent. */
#define TOLERANCE 0.05

struct result {
	enum {
		RESULT_NEW,
		RESULT_BUSY,
		RESULT_DONE
	} state;
	struct lsk_topdown_count count;
};

struct evaluation {
	struct lsk_topdown_tree *tree;
	const struct lsk_topdown_source *source;
	struct result *results; /* For each of the method's nodes. */
};

/* One node's formula under way. */
struct frame {
	struct evaluation *evaluation;
	size_t node;
	struct lsk_topdown_count *count;
};

static void names_add(lsk_name_vec *names, const char *name)
{
	lsk_vec_for_each(known, names) {
		if (*known == name)
			return;
	}
	lsk_vec_push(names, name);
}

static struct lsk_topdown_count node_evaluate(struct evaluation *evaluation, size_t node);

static double variable_read(void *context, size_t variable, bool is_last_resort)
{
	struct frame *frame = context;
	struct lsk_topdown_tree *tree = frame->evaluation->tree;
	const struct lsk_topdown_source *source = frame->evaluation->source;
	struct lsk_topdown_count count = { .share = 1 };
	const char *name = NULL;

	if (variable >= LSK_METHOD_INPUT) {
		count = source->read(source->context, frame->node, variable - LSK_METHOD_INPUT);
		name = tree->method->inputs.items[variable - LSK_METHOD_INPUT].name;
	} else if (variable >= LSK_METHOD_SECONDS) {
		count.value = variable == LSK_METHOD_TSC ? source->tsc_ticks : source->seconds;
		name = variable == LSK_METHOD_TSC ? "the TSC's frequency" : "the duration";
	} else {
		count = node_evaluate(frame->evaluation, variable);
	}

	if (isnan(count.value)) {
		if (name)
			names_add(is_last_resort ? &tree->missing : &tree->done_without, name);
		return NAN;
	}
	frame->count->share = fmin(frame->count->share, count.share);
	if (!frame->count->doubt)
		frame->count->doubt = count.doubt;
	return count.value;
}

static struct lsk_topdown_count node_evaluate(struct evaluation *evaluation, size_t node)
{
	const struct lsk_formula *formula = evaluation->tree->method->nodes.items[node].formula;
	struct result *result = &evaluation->results[node];
	struct frame frame = { evaluation, node, &result->count };

	/* A formula that depends on itself reads NAN. */
	if (result->state == RESULT_NEW) {
		result->state = RESULT_BUSY;
		result->count = (struct lsk_topdown_count){ .value = NAN, .share = 1 };
		if (formula)
			result->count.value = lsk_formula_evaluate(formula, variable_read, &frame);
		result->state = RESULT_DONE;
	}
	return result->count;
}

static void nodes_evaluate(struct evaluation *evaluation, int level)
{
	struct lsk_topdown_tree *tree = evaluation->tree;

	for (size_t i = 0; i < tree->method->nodes.count; i++) {
		const struct lsk_method_node *source = &tree->method->nodes.items[i];
		struct lsk_topdown_count count;

		if (source->level > level || !source->formula)
			continue;
		count = node_evaluate(evaluation, i);
		if (!isfinite(count.value)) {
			lsk_vec_push(&tree->left_out, source->name);
			continue;
		}
		if (!count.doubt && (count.value < -TOLERANCE || count.value > 1 + TOLERANCE))
			count.doubt = "its counts contradict each other";
		lsk_vec_push(&tree->nodes,
			     (struct lsk_topdown_node){
				     .source = source,
				     .percent = count.value > 0 ? 100 * fmin(count.value, 1) : 0,
				     .share = count.share,
				     .doubt = count.doubt,
			     });
	}
}

static void top_level_normalise(struct lsk_topdown_tree *tree)
{
	/* AMD's method leaves each part as it was counted. */
	bool scales = tree->method->core.caps.vendor != LSK_VENDOR_AMD;
	int absent = 0;
	double sum = 0;

	lsk_vec_for_each(source, &tree->method->nodes)
		absent += source->level == 1;
	lsk_vec_for_each(node, &tree->nodes) {
		absent -= node->source->level == 1;
		sum += node->source->level == 1 ? node->percent : 0;
	}
	if (absent || sum == 0)
		return;

	lsk_vec_for_each(node, &tree->nodes) {
		if (node->source->level != 1)
			continue;
		if (scales)
			node->percent *= 100 / sum;
		if (!node->doubt && fabs(sum / 100 - 1) > TOLERANCE)
			node->doubt = scales ? "level 1 was far from 100% before it was scaled" :
					       "level 1 is far from 100%";
	}
}

static struct lsk_topdown_node *node_parent(const struct lsk_topdown_tree *tree,
					    const struct lsk_topdown_node *node)
{
	if (node->source->parent < 0)
		return NULL;
	lsk_vec_for_each(other, &tree->nodes) {
		if (other->source == &tree->method->nodes.items[node->source->parent])
			return other;
	}
	return NULL;
}

/* A node whose parent could not be computed is judged by itself. */
static void thresholds_apply(struct lsk_topdown_tree *tree)
{
	lsk_vec_for_each(node, &tree->nodes) {
		struct lsk_topdown_node *parent = node_parent(tree, node);

		if (parent && node->source->matters_alone &&
		    node->percent > node->source->threshold)
			parent->is_over = true;
	}
	lsk_vec_for_each(node, &tree->nodes) {
		const struct lsk_topdown_node *parent = node_parent(tree, node);

		if (node->percent > node->source->threshold && (!parent || parent->is_over))
			node->is_over = true;
	}
}

/* The largest child that matters, or the largest at level 1 if @parent is NULL. */
static const struct lsk_topdown_node *child_largest(const struct lsk_topdown_tree *tree,
						    const struct lsk_topdown_node *parent)
{
	const struct lsk_topdown_node *largest = NULL;
	double largest_percent = 0;

	lsk_vec_for_each(node, &tree->nodes) {
		const struct lsk_topdown_node *rank = node;

		if (!node->is_over ||
		    (parent ? node_parent(tree, node) != parent : node->source->level != 1))
			continue;
		/* One that is over its threshold only through a child is ranked as that child. */
		if (node->percent <= node->source->threshold)
			rank = child_largest(tree, node);
		if (rank && rank->percent > largest_percent) {
			largest = node;
			largest_percent = rank->percent;
		}
	}
	return largest;
}

static void tree_free(struct lsk_topdown_tree *tree)
{
	lsk_vec_free(&tree->nodes);
	lsk_vec_free(&tree->left_out);
	lsk_vec_free(&tree->missing);
	lsk_vec_free(&tree->done_without);
}

static void done_without_trim(struct lsk_topdown_tree *tree)
{
	size_t kept = 0;

	lsk_vec_for_each(name, &tree->done_without) {
		bool is_missing = false;

		lsk_vec_for_each(missing, &tree->missing)
			is_missing |= *missing == *name;
		if (!is_missing)
			tree->done_without.items[kept++] = *name;
	}
	tree->done_without.count = kept;
}

void lsk_topdown_add_tree(struct lsk_topdown *topdown, const struct lsk_method *method, int level,
			  const struct lsk_topdown_source *source)
{
	struct lsk_topdown_tree *tree = &topdown->trees[topdown->count];
	struct evaluation evaluation = {
		.tree = tree,
		.source = source,
		.results = lsk_alloc_array(method->nodes.count, sizeof(*evaluation.results)),
	};
	struct lsk_topdown_count slots = { 0 };
	struct frame frame = { &evaluation, 0, &slots };

	*tree = (struct lsk_topdown_tree){ .method = method, .slots = NAN };
	tree->cycles = source->read(source->context, 0, method->cycles).value;
	if (method->slots)
		tree->slots = lsk_formula_evaluate(method->slots, variable_read, &frame);
	if (tree->slots == 0) {
		tree_free(tree);
	} else {
		nodes_evaluate(&evaluation, level);
		done_without_trim(tree);
		top_level_normalise(tree);
		thresholds_apply(tree);
		for (const struct lsk_topdown_node *next = NULL;
		     (next = child_largest(tree, next));)
			tree->bottleneck = next;
		topdown->count++;
	}
	free(evaluation.results);
}

void lsk_topdown_free(struct lsk_topdown *topdown)
{
	while (topdown->count)
		tree_free(&topdown->trees[--topdown->count]);
}

void lsk_topdown_vec_free(lsk_topdown_vec *intervals)
{
	lsk_vec_for_each(interval, intervals)
		lsk_topdown_free(interval);
	lsk_vec_free(intervals);
}

const char *lsk_topdown_text(const struct lsk_topdown_tree *tree,
			     const struct lsk_topdown_node *node, enum lsk_entry_kind kind,
			     bool inherit)
{
	const struct lsk_method *method = tree->method;

	for (const struct lsk_method_node *at = node->source;;
	     at = &method->nodes.items[at->parent]) {
		const struct lsk_entry *entry = lsk_model_entry(method->core.model, kind, at->leaf);

		if (entry || !inherit || at->parent < 0)
			return entry ? entry->text : NULL;
	}
}

bool lsk_topdown_node_is_end(const struct lsk_topdown_tree *tree,
			     const struct lsk_topdown_node *node)
{
	return node->is_over && !child_largest(tree, node);
}

double lsk_topdown_slots_percent(const struct lsk_topdown_tree *tree,
				 const struct lsk_topdown_node *node)
{
	const struct lsk_topdown_node *parent = node_parent(tree, node);
	double siblings = 0;

	if (node->source->level <= 2 || !parent)
		return node->percent;
	lsk_vec_for_each(other, &tree->nodes) {
		if (other->source->parent == node->source->parent &&
		    (other->is_over || other == node))
			siblings += other->percent;
	}
	return siblings ? lsk_topdown_slots_percent(tree, parent) * node->percent / siblings : 0;
}

bool lsk_topdown_awaits_latencies(const struct lsk_topdown_tree *tree, int level, bool any)
{
	lsk_vec_for_each(source, &tree->method->nodes) {
		const struct lsk_topdown_node node = { .source = source };
		const struct lsk_topdown_node *parent = node_parent(tree, &node);

		if (source->needs_latency && source->level <= level && parent &&
		    (any || parent->is_over))
			return true;
	}
	return false;
}

const struct lsk_topdown_tree *lsk_topdown_busiest(const struct lsk_topdown *topdown)
{
	const struct lsk_topdown_tree *busiest = NULL;

	lsk_topdown_for_each(tree, topdown) {
		if (tree->nodes.count && (!busiest || tree->cycles > busiest->cycles))
			busiest = tree;
	}
	return busiest;
}
