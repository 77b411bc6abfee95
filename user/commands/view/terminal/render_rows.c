// SPDX-License-Identifier: GPL-2.0
/* The screens that show report's rows: functions, threads, CPUs, and callers with callees. */
#include <string.h>

#include "base/text.h"
#include "commands/view/terminal/screen.h"
#include "render/shorten.h"

#define DSO_COLUMNS	   16
#define NAME_COLUMNS_LEAST 20

static const struct lsk_grouping by_function = { .keys = { LSK_KEY_SYMBOL, LSK_KEY_DSO },
						 .nr_keys = 2 };

static char *figures_format(const struct lsk_rows *rows, const struct lsk_row *row)
{
	char samples[LSK_NUMBER_MAX];
	GString *text = g_string_new(NULL);

	if (rows->grouping->children)
		g_string_append_printf(text, "%8.2f%% ",
				       lsk_rows_percent(rows, row, &row->inclusive));
	g_string_append_printf(text, "%6.2f%% %11s  ", lsk_rows_percent(rows, row, &row->self),
			       lsk_count_format(samples, row->self.samples));
	return g_string_free(text, false);
}

static struct lsk_line function_line(const struct lsk_rows *rows, const struct lsk_row *row,
				     size_t width)
{
	g_autofree char *figures = figures_format(rows, row);
	g_autofree char *dso = lsk_text_clean(row->key.dso ?: "");
	g_autofree char *name = lsk_text_clean(row->key.symbol);
	size_t used = strlen(figures) + DSO_COLUMNS + 2;
	g_autofree char *shortened =
		lsk_name_shorten(name, LSK_MAX(width, used + NAME_COLUMNS_LEAST) - used);

	dso[lsk_text_fit(dso, DSO_COLUMNS)] = '\0';
	return (struct lsk_line){
		.text = lsk_format("%s%s%*s  %s", figures, dso,
				   (int)(DSO_COLUMNS - lsk_text_width(dso)), "", shortened),
		.style = lsk_style_of_percent(lsk_rows_percent(rows, row, &row->self)),
		/* Rows such as "[self]" have no object. */
		.function = row->key.dso ? row->key.symbol : NULL,
		.dso = row->key.dso,
	};
}

static char *heading_format(bool inclusive, const char *share, const char *rest)
{
	return lsk_format("%s%7s %11s  %s", inclusive ? "Inclusive " : "", share, "Samples", rest);
}

static void functions_fill(struct lsk_screen *screen, struct lsk_screens *screens)
{
	screen->grouping = by_function;
	screen->grouping.children = screens->inclusive;
	lsk_rows_group(&screen->rows, &screens->part, &screen->grouping);
	/* These rows own no memory, so those that do not match can just be dropped. */
	lsk_vec_for_each(row, &screen->rows.all) {
		if (!screen->search || strcasestr((*row)->key.symbol, screen->search))
			screen->rows.all.items[screen->count++] = *row;
	}
	screen->rows.all.count = screen->count;
	screen->title = screen->search ? lsk_format("Functions with '%s'", screen->search) :
					 lsk_strdup("Functions");
	screen->heading = heading_format(screens->inclusive, "Self", "Object            Symbol");
}

static struct lsk_line functions_format(const struct lsk_screen *screen, size_t index, size_t width)
{
	return function_line(&screen->rows, screen->rows.all.items[index], width);
}

static void functions_enter(struct lsk_screen *screen, struct lsk_screens *screens)
{
	struct lsk_line line = functions_format(screen, screen->cursor, screens->width);

	lsk_screens_push_function(screens,
				  lsk_content_has_stacks(screens->content) ? &lsk_calls_screen :
									     &lsk_code_screen,
				  &line);
	free(line.text);
}

static char *functions_command(const struct lsk_screen *screen, const struct lsk_screens *screens)
{
	const char *const words[] = { "report", screens->inclusive ? "--children" : NULL, NULL };
	g_autofree char *command = lsk_screens_command(screens, words);
	g_autofree char *pattern = g_shell_quote(screen->search ?: "");

	return screen->search ? lsk_format("%s --limit 0 | grep -iFe %s", command, pattern) :
				g_steal_pointer(&command);
}

const struct lsk_screen_ops lsk_functions_screen = { functions_fill, functions_format,
						     functions_enter, functions_command,
						     .filters = true };

static void tasks_fill(struct lsk_screen *screen, struct lsk_screens *screens)
{
	bool of_cpus = screen->ops == &lsk_cpus_screen;

	screen->grouping = (struct lsk_grouping){
		.keys = { of_cpus ? LSK_KEY_CPU : LSK_KEY_TID, LSK_KEY_COMM },
		.nr_keys = of_cpus ? 1 : 2,
	};
	lsk_rows_group(&screen->rows, &screens->part, &screen->grouping);
	screen->count = screen->rows.all.count;
	screen->title = lsk_strdup(of_cpus ? "Choose a CPU" : "Choose a thread");
	screen->heading = heading_format(false, "Self", of_cpus ? "    CPU" : "    TID  Command");
}

static struct lsk_line tasks_format(const struct lsk_screen *screen, size_t index, size_t width)
{
	const struct lsk_row *row = screen->rows.all.items[index];
	const struct lsk_row_details *details = row->key.details;
	g_autofree char *figures = figures_format(&screen->rows, row);
	int number = screen->ops == &lsk_cpus_screen ? (int)details->cpu : (int)details->tid;

	(void)width;
	return (struct lsk_line){ .text = lsk_format("%s%7d  %s", figures, number,
						     details->comm ?: "") };
}

static void tasks_enter(struct lsk_screen *screen, struct lsk_screens *screens)
{
	const struct lsk_row_details *details = screen->rows.all.items[screen->cursor]->key.details;
	struct lsk_selection *selection = &screens->zoom.selection;

	if (screen->ops == &lsk_cpus_screen) {
		selection->by_cpu = true;
		selection->cpu = (int)details->cpu;
	} else {
		selection->by_thread = true;
		selection->tid = details->tid;
	}
	lsk_screens_pop(screens);
	lsk_screens_select(screens);
}

static char *tasks_command(const struct lsk_screen *screen, const struct lsk_screens *screens)
{
	const char *keys = screen->ops == &lsk_cpus_screen ? "cpu" : "tid,comm";

	return lsk_screens_command(screens,
				   (const char *const[]){ "report", "--sort", keys, NULL });
}

const struct lsk_screen_ops lsk_threads_screen = { tasks_fill, tasks_format, tasks_enter,
						   .command = tasks_command };
const struct lsk_screen_ops lsk_cpus_screen = { tasks_fill, tasks_format, tasks_enter,
						.command = tasks_command };

static void calls_add(struct lsk_screen *screen, const struct lsk_screens *screens,
		      enum lsk_callchain_order order)
{
	struct lsk_name_search search = { lsk_strdup(screen->function), .is_whole = true };
	struct lsk_grouping grouping = by_function;
	struct lsk_rows rows;

	grouping.function = &search;
	grouping.callchain.order = order;
	lsk_rows_group(&rows, &screens->part, &grouping);
	lsk_screen_add(screen, LSK_STYLE_PLAIN, lsk_strdup(""));
	lsk_screen_add(screen, LSK_STYLE_HEADING,
		       heading_format(false, "Share",
				      order == LSK_ORDER_CALLER ? "Object            Callee" :
								  "Object            Caller"));
	lsk_vec_for_each(row, &rows.all) {
		struct lsk_line line = function_line(&rows, *row, screens->width);

		line.dso = g_intern_string(line.dso);
		*lsk_screen_add(screen, line.style, NULL) = line;
	}
	lsk_rows_free(&rows);
	lsk_name_search_free(&search);
}

static void calls_fill(struct lsk_screen *screen, struct lsk_screens *screens)
{
	struct lsk_line *first =
		lsk_screen_add(screen, LSK_STYLE_PLAIN, lsk_strdup("Source and instructions"));

	first->function = screen->function;
	first->dso = screen->dso;
	screen->title = lsk_format("Callers and callees of %s", screen->function);
	calls_add(screen, screens, LSK_ORDER_NONE);
	screen->second_part = screen->count;
	calls_add(screen, screens, LSK_ORDER_CALLER);
}

static void calls_enter(struct lsk_screen *screen, struct lsk_screens *screens)
{
	lsk_screens_push_function(screens, screen->cursor ? &lsk_calls_screen : &lsk_code_screen,
				  &screen->lines.items[screen->cursor]);
}

static char *calls_command(const struct lsk_screen *screen, const struct lsk_screens *screens)
{
	const char *option = screen->cursor < screen->second_part ? "--callers" : "--callees";

	return lsk_screens_command(
		screens, (const char *const[]){ "report", option, screen->function, NULL });
}

const struct lsk_screen_ops lsk_calls_screen = { calls_fill, .enter = calls_enter,
						 .command = calls_command };
