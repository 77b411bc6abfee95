// SPDX-License-Identifier: GPL-2.0
#include "capture/machine/check.h"

#include <ctype.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/files/file.h"
#include "base/json.h"
#include "base/memory.h"

#define LIST_SHOWN	4
#define LIST_NAME_BYTES 48

static const char *const verdict_names[] = {
	[LSK_VERDICT_OK] = "ok",
	[LSK_VERDICT_WARN] = "warn",
	[LSK_VERDICT_FAIL] = "fail",
	[LSK_VERDICT_UNKNOWN] = "unknown",
};

void lsk_checker_add(struct lsk_checker *checker, const char *name, enum lsk_verdict verdict,
		     const char *fix, const char *detail_format, ...)
{
	char detail[1024];
	va_list args;

	va_start(args, detail_format);
	vsnprintf(detail, sizeof(detail), detail_format, args);
	va_end(args);
	json_array_append_new(checker->checks,
			      json_pack("{s:o*, s:s, s:s, s:o, s:s?}", "cpu",
					checker->cpu < 0 ? NULL : json_integer(checker->cpu),
					"name", name, "status", verdict_names[verdict], "detail",
					lsk_json_text(detail), "fix", fix));
}

static char *line_read(const struct lsk_checker *checker, const char *format, va_list args)
{
	char path[PATH_MAX];

	vsnprintf(path, sizeof(path), format, args);
	return lsk_file_read_line("%s%s", checker->root, path);
}

char *lsk_checker_read(const struct lsk_checker *checker, const char *format, ...)
{
	va_list args;
	char *line;

	va_start(args, format);
	line = line_read(checker, format, args);
	va_end(args);
	return line;
}

long lsk_checker_read_number(const struct lsk_checker *checker, const char *format, ...)
{
	va_list args;
	g_autofree char *line = NULL;

	va_start(args, format);
	line = line_read(checker, format, args);
	va_end(args);
	return line && isdigit((unsigned char)*line) ? strtol(line, NULL, 10) : -1;
}

bool lsk_checker_read_cpus(const struct lsk_checker *checker, struct lsk_cpuset *cpus,
			   const char *format, ...)
{
	va_list args;
	g_autofree char *line = NULL;

	va_start(args, format);
	line = line_read(checker, format, args);
	va_end(args);
	*cpus = (struct lsk_cpuset){ 0 };
	/* The kernel prints a mask that it never allocated as "(null)". */
	return line && (!line[strspn(line, " ")] || strstr(line, "(null)") ||
			lsk_cpuset_parse(cpus, line) == 0);
}

char *lsk_checker_boot_option(const struct lsk_checker *checker, const char *name)
{
	g_autofree char *line = lsk_checker_read(checker, "/proc/cmdline");
	size_t length = strlen(name);
	char *value = NULL;

	for (char *rest = line; rest;) {
		const char *word = strsep(&rest, " ");

		if (strcmp(word, "--") == 0)
			break;
		if (strncmp(word, name, length) == 0 && word[length] == '=') {
			free(value);
			value = lsk_strdup(word + length + 1);
		}
	}
	return value;
}

void lsk_name_list_add(struct lsk_name_list *list, const char *format, ...)
{
	char *end = list->text + list->shown_length;
	size_t room = sizeof(list->text) - list->shown_length;
	char name[LIST_NAME_BYTES];
	va_list args;

	if (++list->count > LIST_SHOWN) {
		snprintf(end, room, " and %zu more", list->count - LIST_SHOWN);
		return;
	}
	va_start(args, format);
	vsnprintf(name, sizeof(name), format, args);
	va_end(args);
	list->shown_length += snprintf(end, room, "%s%s", list->count > 1 ? ", " : "", name);
}
