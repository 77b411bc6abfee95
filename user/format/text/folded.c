// SPDX-License-Identifier: GPL-2.0
#include "format/text/folded.h"

#include <inttypes.h>
#include <string.h>

#define DIGITS "0123456789"
/* Far above any real total, and low enough that a graph's script can add in doubles. */
#define TOTAL_MAX	 (1ULL << 53)
#define RECOGNISED_LINES 8

int lsk_folded_open(struct lsk_folded *folded, const struct lsk_input *input)
{
	*folded = (struct lsk_folded){ 0 };
	return lsk_lines_open(&folded->lines, input, NULL, LSK_FOLDED_LINE_MAX);
}

void lsk_folded_close(struct lsk_folded *folded)
{
	lsk_lines_close(&folded->lines);
	lsk_vec_free(&folded->names);
}

/* The last word of @text, which has no blanks at its ends. NULL if it has only one. */
static char *last_word(char *text)
{
	char *word = text + strlen(text);

	while (word > text && word[-1] != ' ' && word[-1] != '\t')
		word--;
	return word > text ? word : NULL;
}

/* Some tools write times, which have fractions. */
static bool is_count(const char *word)
{
	size_t length = word ? strspn(word, DIGITS) : 0;

	if (length && word[length] == '.')
		length += 1 + strspn(word + length + 1, DIGITS);
	return length && !word[length];
}

/* Gives the stack and its count, or NULL for a line that has no count. */
static char *line_split(char *line, char **stack)
{
	char *count = last_word(line);

	*stack = line;
	if (!is_count(count))
		return NULL;
	count[-1] = '\0';
	*stack = lsk_line_trim(line);
	return count;
}

/* The next line that is neither empty nor a comment. A line that is only a count lost its stack. */
static int line_next(struct lsk_folded *folded, char **stack, char **count)
{
	for (;;) {
		int status = lsk_lines_next(&folded->lines);
		char *line = folded->lines.text;
		bool indented;

		if (status <= 0)
			return status;
		indented = *line == ' ';
		line = lsk_line_trim(line);
		if (!*line || strncmp(line, "# ", 2) == 0)
			continue;
		if (indented && is_count(line)) {
			*count = line;
			*stack = line + strlen(line);
			return 1;
		}
		*count = line_split(line, stack);
		if (*count || *line != '#')
			return 1;
	}
}

static int count_take(struct lsk_folded *folded, const char *text)
{
	const char *name = folded->lines.input->name;
	char *fraction;

	folded->count = LSK_MIN(strtoull(text, &fraction, 10), TOTAL_MAX + 1);
	fraction += *fraction == '.';
	folded->count += *fraction >= '5';
	if (fraction[strspn(fraction, "0")] && !folded->rounded && !folded->is_quiet) {
		lsk_warn("%s has counts with fractions, such as %s, and they are rounded", name,
			 text);
		folded->rounded = true;
	}
	folded->total += folded->count;
	if (folded->total > TOTAL_MAX)
		return lsk_fail(LSK_ERR_DATA,
				"the counts in %s add up to over 2^53 by line %" PRIu64
				"; use a larger unit",
				name, folded->lines.number);
	return 0;
}

static int end_check(const struct lsk_folded *folded)
{
	const char *name = folded->lines.input->name;

	if (!folded->stacks)
		return lsk_fail(LSK_ERR_DATA, "%s %s", name,
				folded->lines.input->size ? "has no stacks" : "is empty");
	if (folded->stacks == folded->stacks_with_two_counts)
		return lsk_fail(
			LSK_ERR_DATA,
			"%s has two counts on each line, so it is already a comparison; give 'lowskid diff' a file for each run",
			name);
	return 0;
}

static int line_refuse(const struct lsk_folded *folded, const char *line)
{
	const char *name = folded->lines.input->name;

	if (!folded->stacks)
		return lsk_fail(
			LSK_ERR_DATA,
			"%s is not a capture, perf.data or folded stacks, whose lines look like 'main;work 12'",
			name);
	if (folded->lines.ended)
		return lsk_fail(LSK_ERR_DATA,
				"line %" PRIu64
				" of %s does not end in a space and a count of plain digits: '%s'",
				folded->lines.number, name,
				line + (strlen(line) > 60 ? strlen(line) - 60 : 0));
	if (!folded->is_quiet)
		lsk_warn("%s is cut short; its last line is left out", name);
	return end_check(folded);
}

int lsk_folded_next(struct lsk_folded *folded)
{
	char *stack, *count;
	int status = line_next(folded, &stack, &count);

	if (status <= 0)
		return status < 0 ? status : end_check(folded);
	if (!count)
		return line_refuse(folded, stack);
	folded->stacks++;
	folded->stacks_with_two_counts += is_count(last_word(stack));

	folded->names.count = 0;
	while (stack) {
		const char *name = lsk_line_trim(strsep(&stack, ";"));

		if (*name)
			lsk_vec_push(&folded->names, name);
	}
	if (!folded->names.count)
		lsk_vec_push(&folded->names, "[unknown]");
	status = count_take(folded, count);
	return status < 0 ? status : 1;
}

/* A row of a table can end in a number too, but then after a delimiter or another number. */
static bool looks_like_stack(const char *stack)
{
	size_t length = strlen(stack);

	return !length || (!strchr(",;|", stack[length - 1]) && !strchr(stack, '\t') &&
			   stack[strspn(stack, DIGITS " .,;:+-eETZ")]);
}

bool lsk_folded_recognise(const struct lsk_input *input)
{
	struct lsk_folded folded;
	bool fits = !lsk_folded_open(&folded, input);
	size_t lines = 0, stacks = 0;

	for (; fits && lines < RECOGNISED_LINES; lines++) {
		char *stack, *count;

		if (line_next(&folded, &stack, &count) <= 0)
			break;
		/* Past the first line, what is wrong gets this reader's error. */
		fits = count ? looks_like_stack(stack) : lines > 0;
		stacks += count != NULL;
	}
	lsk_folded_close(&folded);
	/* A table's headings may end in a number, as "id,stage 1" does. */
	return fits && lines && 2 * stacks >= lines;
}

int lsk_folded_check_head(const struct lsk_input *head)
{
	struct lsk_folded folded;
	int status;

	if (head->size <= 2ULL * LSK_FOLDED_LINE_MAX)
		return 0;
	status = lsk_folded_open(&folded, head);
	if (!status)
		status = lsk_folded_next(&folded);
	lsk_folded_close(&folded);
	return LSK_MIN(status, 0);
}
