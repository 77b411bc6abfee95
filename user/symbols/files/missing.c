// SPDX-License-Identifier: GPL-2.0
#include "symbols/files/missing.h"

#include <stdbool.h>
#include <string.h>

#define LISTED_MAX 3
/* It passes requests on to the servers of the distributions. */
#define SERVER "https://debuginfod.elfutils.org/"

void lsk_missing_add_unreadable(struct lsk_missing *missing, const char *root, const char *path,
				const char *reason)
{
	lsk_vec_push(&missing->unreadable, lsk_format("%s%s: %s", root, path, reason));
}

void lsk_missing_add_stripped(struct lsk_missing *missing, const char *path)
{
	lsk_vec_for_each(known, &missing->stripped) {
		if (strcmp(*known, path) == 0)
			return;
	}
	lsk_vec_push(&missing->stripped, lsk_strdup(path));
}

/* Frees @words. Its status is of no use, since it fails if any one file is in no package. */
static char *program_ask(GStrvBuilder *words, const struct lsk_missing *missing)
{
	g_auto(GStrv) list = NULL;
	char *output = NULL;

	/* Debian 12 lists much of /usr/lib and /usr/bin under /lib and /bin. */
	lsk_vec_for_each(path, &missing->stripped) {
		g_strv_builder_add(words, *path);
		if (g_str_has_prefix(*path, "/usr/"))
			g_strv_builder_add(words, *path + strlen("/usr"));
	}
	list = g_strv_builder_end(words);
	g_strv_builder_unref(words);
	g_spawn_sync(NULL, list, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &output, NULL, NULL,
		     NULL);
	return output;
}

/* Such as " libc6-dbg sqlite3-dbgsym". Each answer is a line that begins "PACKAGE:". */
static GString *packages_find(const struct lsk_missing *missing)
{
	bool is_debian = g_file_test("/usr/bin/dpkg-query", G_FILE_TEST_IS_EXECUTABLE);
	GStrvBuilder *words = g_strv_builder_new();
	GString *packages = g_string_new(NULL);
	g_autofree char *output = NULL;

	g_strv_builder_add(words, is_debian ? "/usr/bin/dpkg-query" : "/usr/bin/rpm");
	g_strv_builder_add(words, is_debian ? "--search" : "-qf");
	if (!is_debian)
		g_strv_builder_add(words, "--queryformat=%{NAME}:\\n");
	output = program_ask(words, missing);
	for (char *rest = output; rest;) {
		const char *line = strsep(&rest, "\n"),
			   *suffix = is_debian ? "dbgsym" : "debuginfo";
		int length = (int)strcspn(line, ": ");
		g_autofree char *name =
			lsk_format(" %.*s-%s", length, line,
				   g_str_has_prefix(line, "libc6:") ? "dbg" : suffix);

		if (line[length] == ':' && !strstr(packages->str, name))
			g_string_append(packages, name);
	}
	return packages;
}

static void rest_count(GString *text, const char *before, size_t count)
{
	if (count > LISTED_MAX)
		g_string_append_printf(text, "%s%zu more", before, count - LISTED_MAX);
}

static void unreadable_describe(GString *text, const struct lsk_missing *missing)
{
	size_t count = missing->unreadable.count;

	for (size_t i = 0; i < LSK_MIN(count, LISTED_MAX); i++)
		g_string_append_printf(text, "%s for %s", i ? "; nor" : "no symbols",
				       missing->unreadable.items[i]);
	rest_count(text, "; nor for ", count);
	g_string_append_printf(text, "; name a directory that has the recorded file%s with --symfs",
			       count > 1 ? "s" : "");
}

static void stripped_describe(GString *text, const struct lsk_missing *missing)
{
	g_autoptr(GString) packages = packages_find(missing);
	size_t count = missing->stripped.count;

	for (size_t i = 0; i < LSK_MIN(count, LISTED_MAX); i++)
		g_string_append_printf(text, "%s%s", i ? ", " : "",
				       basename(missing->stripped.items[i]));
	rest_count(text, " and ", count);
	g_string_append_printf(
		text, " %s stripped; for the names, install%s", count > 1 ? "are" : "is",
		packages->len ? packages->str : " the debug file under /usr/lib/debug");
}

void lsk_missing_finish(struct lsk_missing *missing)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (missing->unreadable.count)
		unreadable_describe(text, missing);
	if (missing->unreadable.count && missing->stripped.count)
		g_string_append(text, ". ");
	if (missing->stripped.count)
		stripped_describe(text, missing);
	if (text->len)
		lsk_warn("%s%s", text->str,
			 *(getenv("DEBUGINFOD_URLS") ?: "") ? "" :
							      ", or set DEBUGINFOD_URLS=" SERVER);
	lsk_missing_forget(missing);
}

void lsk_missing_forget(struct lsk_missing *missing)
{
	lsk_vec_for_each(line, &missing->unreadable)
		free(*line);
	lsk_vec_for_each(path, &missing->stripped)
		free(*path);
	lsk_vec_free(&missing->unreadable);
	lsk_vec_free(&missing->stripped);
}
