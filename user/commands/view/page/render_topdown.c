// SPDX-License-Identifier: GPL-2.0
#include "commands/view/page/render_parts.h"

#include <math.h>
#include <string.h>

#include "render/markup.h"

#define FUNCTIONS_MAX 10

static bool node_leads(const struct lsk_topdown_tree *tree, const struct lsk_topdown_node *node)
{
	const char *path = tree->bottleneck ? tree->bottleneck->source->name : "";
	size_t length = strlen(node->source->name);

	return !strncmp(path, node->source->name, length) && (!path[length] || path[length] == '.');
}

static void node_print(const struct lsk_topdown_tree *tree, const struct lsk_topdown_node *node,
		       const char *tag, FILE *out)
{
	fprintf(out, "<%s class=\"node%s\" title=\"", tag, node_leads(tree, node) ? " hot" : "");
	lsk_markup_print(out, node->doubt						   ?:
				      lsk_topdown_text(tree, node, LSK_ENTRY_ABOUT, false) ?:
											     "");
	fputs("\"><span>", out);
	lsk_markup_print(out, node->source->leaf);
	fprintf(out,
		"%s</span><span class=\"n\">%.1f%%</span><span class=\"track\"><i style=\"width: %.1f%%\"></i></span></%s>\n",
		node->doubt ? " ?" : "", node->percent, fmin(node->percent, 100), tag);
}

void lsk_page_print_topdown(const struct lsk_topdown_tree *tree, FILE *out)
{
	const struct lsk_topdown_node *end = lsk_vec_end(&tree->nodes);
	int open_levels[LSK_TOPDOWN_MAX_LEVEL], depth = 0;

	fputs("<div class=\"tree\">\n", out);
	lsk_vec_for_each(node, &tree->nodes) {
		int level = node->source->level;
		int next_level = node + 1 < end ? node[1].source->level : 0;

		if (next_level > level) {
			/* Under a node that is below its threshold, a large child means nothing. */
			fputs(node->is_over ? "<details open>" : "<details>", out);
			open_levels[depth++] = level;
		}
		node_print(tree, node, next_level > level ? "summary" : "div", out);
		for (; depth && open_levels[depth - 1] >= next_level; depth--)
			fputs("</details>\n", out);
	}
	fputs("</div>\n", out);
}

void lsk_page_print_sampled_topdown(const struct lsk_sampled_counts *counts, FILE *out)
{
	size_t shown[LSK_MAX_CORE_KINDS] = { 0 };
	bool any = false;

	lsk_vec_for_each(item, &counts->functions) {
		const struct lsk_sampled_function *function = *item;
		const char *core = counts->cores.kinds[function->core].label;

		if (!function->topdown.count || shown[function->core]++ >= FUNCTIONS_MAX)
			continue;
		if (!any)
			fputs("<section id=\"topdown\">\n<h2>Top-Down</h2>\n<p class=\"faint\">Of the hottest functions, from the counters that their samples carry. The timeline does not filter these. A ? marks an uncertain node.</p>\n",
			      out);
		any = true;
		fputs("<h3>", out);
		lsk_markup_print(out, lsk_symbol_label(function->symbol));
		fprintf(out, " <span class=\"faint\">%s samples%s%s%s</span></h3>\n",
			LSK_COUNT(function->samples), *core ? " on " : "", core,
			*core ? " cores" : "");
		lsk_page_print_topdown(&function->topdown.trees[0], out);
	}
	fputs(any ? "</section>\n" : "", out);
}
