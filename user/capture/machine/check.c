// SPDX-License-Identifier: GPL-2.0
#include "capture/machine/check.h"

#include <ctype.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/files/file.h"
#include "base/memory.h"
#include "base/text.h"

#define ROSTER_SHOWN	  4
#define ROSTER_NAME_BYTES 48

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
	char *clean;

	va_start(args, detail_format);
	vsnprintf(detail, sizeof(detail), detail_format, args);
	va_end(args);
	clean = lsk_text_clean(detail);
	json_array_append_new(checker->checks,
			      json_pack("{s:o*, s:s, s:s, s:s, s:s?}", "cpu",
					checker->cpu < 0 ? NULL : json_integer(checker->cpu),
					"name", name, "status", verdict_names[verdict], "detail",
					clean, "fix", fix));
	free(clean);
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
	long number;
	char *line;

	va_start(args, format);
	line = line_read(checker, format, args);
	va_end(args);
	number = line && isdigit((unsigned char)*line) ? strtol(line, NULL, 10) : -1;
	free(line);
	return number;
}

bool lsk_checker_read_cpus(const struct lsk_checker *checker, struct lsk_cpuset *cpus,
			   const char *format, ...)
{
	va_list args;
	char *line;
	bool valid;

	va_start(args, format);
	line = line_read(checker, format, args);
	va_end(args);
	*cpus = (struct lsk_cpuset){ 0 };
	/* The kernel prints a mask that it never allocated as "(null)". */
	valid = line && (!line[strspn(line, " ")] || strstr(line, "(null)") ||
			 lsk_cpuset_parse(cpus, line) == 0);
	free(line);
	return valid;
}

char *lsk_checker_boot_option(const struct lsk_checker *checker, const char *name)
{
	char *line = lsk_checker_read(checker, "/proc/cmdline");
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
	free(line);
	return value;
}

DIR *lsk_checker_open_dir(const struct lsk_checker *checker, const char *format, ...)
{
	char path[PATH_MAX];
	size_t length = snprintf(path, sizeof(path), "%s", checker->root);
	va_list args;

	if (length >= sizeof(path))
		return NULL;
	va_start(args, format);
	vsnprintf(path + length, sizeof(path) - length, format, args);
	va_end(args);
	return opendir(path);
}

long lsk_dir_next_number(DIR *dir)
{
	const struct dirent *entry;

	if (!dir)
		return -1;
	while ((entry = readdir(dir))) {
		if (isdigit((unsigned char)entry->d_name[0]))
			return strtol(entry->d_name, NULL, 10);
	}
	closedir(dir);
	return -1;
}

void lsk_roster_add(struct lsk_roster *roster, const char *format, ...)
{
	char *end = roster->text + roster->shown_length;
	size_t room = sizeof(roster->text) - roster->shown_length;
	char name[ROSTER_NAME_BYTES];
	va_list args;

	if (++roster->count > ROSTER_SHOWN) {
		snprintf(end, room, " and %zu more", roster->count - ROSTER_SHOWN);
		return;
	}
	va_start(args, format);
	vsnprintf(name, sizeof(name), format, args);
	va_end(args);
	roster->shown_length += snprintf(end, room, "%s%s", roster->count > 1 ? ", " : "", name);
}
