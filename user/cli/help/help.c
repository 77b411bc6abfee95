// SPDX-License-Identifier: GPL-2.0
#include "cli/help/help.h"

#include <string.h>

#include <glib.h>

#include "render/prose.h"

#define HELP_WIDTH  80
#define HELP_COLUMN 24
#define LIST_COLUMN 13

/* How one kind of page shows each of its parts. */
struct style {
	void (*synopsis)(FILE *out, const char *line, bool is_first);
	void (*description)(FILE *out, const char *text);
	void (*title)(FILE *out, const char *text);
	void (*item)(FILE *out, const char *name, const char *help, int column);
	void (*example)(FILE *out, const char *line);
};

/* Such as "-e, --event LIST". A long name without a letter is indented to match. */
static char *option_name_format(const struct lsk_option *option)
{
	GString *name = g_string_new(option->letter ? "" : "    ");

	if (option->letter)
		g_string_append_printf(name, "-%c%s", option->letter, option->name ? ", " : "");
	if (option->name)
		g_string_append_printf(name, "--%s", option->name);
	if (option->flags & LSK_OPTIONAL)
		g_string_append_printf(name, "[=%s]", option->value);
	else if (option->value)
		g_string_append_printf(name, " %s", option->value);
	return g_string_free(name, FALSE);
}

static bool is_format(const struct lsk_option *option)
{
	return g_strcmp0(option->name, "format") == 0;
}

static char *option_help_format(const struct lsk_subcommand *command,
				const struct lsk_option *option)
{
	const char *formats[LSK_OUTPUT_FORMATS];

	if (!is_format(option) || command->format_help)
		return lsk_strdup(is_format(option) ? command->format_help : option->help);
	lsk_command_formats(command, formats);
	return lsk_choices_format(formats, LSK_OUTPUT_FORMATS);
}

static void options_print(const struct lsk_subcommand *command, const struct style *style,
			  FILE *out)
{
	const struct lsk_option_group *group, *shown = NULL;
	const struct lsk_option *option;

	for (size_t i = 0; (option = lsk_command_option(command, i, &group)); i++) {
		g_autofree char *name = NULL, *help = NULL;

		if (!option->help)
			continue;
		if (!shown || (group != shown && group->title))
			style->title(out, group->title ?: "Options");
		shown = group;
		name = option_name_format(option);
		help = option_help_format(command, option);
		style->item(out, name, help, HELP_COLUMN);
	}
}

static void page_print(const struct lsk_subcommand *command, const struct style *style, FILE *out)
{
	g_auto(GStrv) forms = g_strsplit(command->synopsis, "\n", 0);
	g_auto(GStrv) examples = g_strsplit(command->examples ?: "", "\n", 0);
	const char *name, *help;

	for (size_t i = 0; forms[i]; i++) {
		g_autofree char *line = lsk_format("lowskid %s%s%s", command->name ?: "",
						   command->name ? " " : "", forms[i]);

		style->synopsis(out, line, i == 0);
	}
	style->description(out, command->description);
	options_print(command, style, out);
	if (command->list_title)
		style->title(out, command->list_title);
	for (size_t i = 0; command->list_item && command->list_item(i, &name, &help); i++)
		style->item(out, name, help, command->name ? HELP_COLUMN : LIST_COLUMN);
	if (examples[0])
		style->title(out, "Examples");
	for (size_t i = 0; examples[i]; i++)
		style->example(out, examples[i]);
}

static void text_synopsis(FILE *out, const char *line, bool is_first)
{
	fprintf(out, "%-7s%s\n", is_first ? "Usage:" : "", line);
}

static void text_description(FILE *out, const char *text)
{
	lsk_prose_wrap(out, 0, HELP_WIDTH, text);
}

static void text_title(FILE *out, const char *text)
{
	fprintf(out, "\n%s:\n", text);
}

static void text_item(FILE *out, const char *name, const char *help, int column)
{
	int used = fprintf(out, "  %s", name);

	if (used + 2 > column) {
		fputc('\n', out);
		used = 0;
	}
	fprintf(out, "%*s", column - used, "");
	/* Scripts read the list of commands a line at a time. */
	lsk_prose_wrap(out, column, column == LIST_COLUMN ? INT_MAX : HELP_WIDTH, help);
}

static void text_example(FILE *out, const char *line)
{
	fprintf(out, "  %s\n", line);
}

void lsk_help_print(const struct lsk_subcommand *command, FILE *out)
{
	static const struct style text = { text_synopsis, text_description, text_title, text_item,
					   text_example };

	page_print(command, &text, out);
}

/* @request comes first. The \& keeps a leading dot or quote from being taken for another. */
static void roff_print(FILE *out, const char *request, const char *text)
{
	g_autoptr(GString) escaped = g_string_new(text + strspn(text, " "));

	g_string_replace(escaped, "\\", "\\e", 0);
	g_string_replace(escaped, "-", "\\-", 0);
	g_string_replace(escaped, "'", "\\(aq", 0);
	fprintf(out, "%s\\&%s\n", request, escaped->str);
}

static void roff_synopsis(FILE *out, const char *line, bool is_first)
{
	roff_print(out, is_first ? ".SH SYNOPSIS\n" : ".br\n", line);
}

static void roff_description(FILE *out, const char *text)
{
	roff_print(out, ".SH DESCRIPTION\n", text);
}

static void roff_title(FILE *out, const char *text)
{
	roff_print(out, ".SS ", text);
}

static void roff_item(FILE *out, const char *name, const char *help, int column)
{
	(void)column;
	roff_print(out, ".TP\n.B ", name);
	roff_print(out, "", help);
}

static void roff_example(FILE *out, const char *line)
{
	roff_print(out, ".PP\n", line);
}

void lsk_manual_print(const struct lsk_subcommand *command, FILE *out)
{
	static const struct style roff = { roff_synopsis, roff_description, roff_title, roff_item,
					   roff_example };
	g_autofree char *name =
		command->name ? lsk_format("lowskid\\-%s", command->name) : lsk_strdup("lowskid");
	g_autofree char *title = g_ascii_strup(name, -1);

	fprintf(out, ".TH %s 1 \"\" \"lowskid " LSK_VERSION "\"\n.nh\n.ad l\n", title);
	fprintf(out, ".SH NAME\n%s \\- %s\n", name, command->summary);
	page_print(command, &roff, out);
	fputs(".SH SEE ALSO\n.BR lowskid (1),\nand the manual in share/doc/lowskid.\n", out);
}

static void words_offer(const char *const *words, size_t count, const char *start, FILE *out)
{
	for (size_t i = 0; i < count; i++) {
		if (words[i] && g_str_has_prefix(words[i], start))
			fprintf(out, "%s\n", words[i]);
	}
}

static bool option_is(const struct lsk_option *option, const char *word)
{
	if (g_str_has_prefix(word, "--"))
		return g_strcmp0(option->name, word + 2) == 0;
	return word[0] == '-' && word[1] && word[1] == option->letter && !word[2];
}

void lsk_completions_print(const struct lsk_subcommand *command, const char *previous,
			   const char *start, FILE *out)
{
	const struct lsk_option_group *group;
	const struct lsk_option *option;
	const char *formats[LSK_OUTPUT_FORMATS], *name, *help;

	lsk_command_formats(command, formats);
	for (size_t i = 0; (option = lsk_command_option(command, i, &group)); i++) {
		if (!option->value || option->flags & LSK_OPTIONAL || !option_is(option, previous))
			continue;
		if (is_format(option))
			words_offer(formats, LSK_OUTPUT_FORMATS, start, out);
		words_offer(option->choices, option->nr_choices, start, out);
		return;
	}
	for (size_t i = 0; *start == '-' && (option = lsk_command_option(command, i, &group));
	     i++) {
		g_autofree char *word = option->name ? lsk_format("--%s", option->name) : NULL;

		words_offer((const char *[]){ word }, 1, start, out);
	}
	for (size_t i = 0; !command->name && command->list_item(i, &name, &help); i++)
		words_offer(&name, 1, start, out);
}
