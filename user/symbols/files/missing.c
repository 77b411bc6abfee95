// SPDX-License-Identifier: GPL-2.0
#include "symbols/files/missing.h"

#include <stdbool.h>
#include <string.h>

#define LISTED_MAX 3
#define DPKG_LISTS "/var/lib/dpkg/info"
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

/* Debian 12 lists much of /usr/lib and /usr/bin under /lib and /bin. */
static bool list_has(const char *list, const char *path)
{
	g_autofree char *line = lsk_format("\n%s\n", path);

	return strstr(list, line) ||
	       (g_str_has_prefix(path, "/usr/") && list_has(list, path + strlen("/usr")));
}

static void package_add(GString *packages, const char *name, const char *suffix)
{
	g_autofree char *word = lsk_format(" %.*s-%s", (int)strcspn(name, ":"), name,
					   g_str_has_prefix(name, "libc6:") ? "dbg" : suffix);

	if (!strstr(packages->str, word))
		g_string_append(packages, word);
}

/* dpkg-query would load its whole database, which takes longer than many a report. */
static void debian_packages_find(GString *packages, const struct lsk_missing *missing)
{
	g_autoptr(GDir) directory = g_dir_open(DPKG_LISTS, 0, NULL);
	size_t count = missing->stripped.count, left = count;
	g_autofree char **owners = lsk_alloc_array(count, sizeof(*owners));
	const char *file;

	while (left && directory && (file = g_dir_read_name(directory))) {
		g_autofree char *path = g_build_filename(DPKG_LISTS, file, NULL), *list = NULL;

		if (!g_str_has_suffix(file, ".list") ||
		    !g_file_get_contents(path, &list, NULL, NULL))
			continue;
		for (size_t i = 0; i < count; i++) {
			if (owners[i] || !list_has(list, missing->stripped.items[i]))
				continue;
			owners[i] = g_strndup(file, strlen(file) - strlen(".list"));
			left--;
		}
	}
	for (size_t i = 0; i < count; i++) {
		if (owners[i])
			package_add(packages, owners[i], "dbgsym");
		g_free(owners[i]);
	}
}

/* Its status is of no use, since it fails if any one file is in no package. */
static void rpm_packages_find(GString *packages, const struct lsk_missing *missing)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_autofree char *output = NULL;
	g_auto(GStrv) list = NULL;

	g_strv_builder_add(words, "/usr/bin/rpm");
	g_strv_builder_add(words, "-qf");
	g_strv_builder_add(words, "--queryformat=%{NAME}:\\n");
	lsk_vec_for_each(path, &missing->stripped)
		g_strv_builder_add(words, *path);
	list = g_strv_builder_end(words);
	g_spawn_sync(NULL, list, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &output, NULL, NULL,
		     NULL);
	for (char *rest = output; rest;) {
		const char *line = strsep(&rest, "\n");

		if (line[strcspn(line, ": ")] == ':')
			package_add(packages, line, "debuginfo");
	}
}

/* Such as " libc6-dbg sqlite3-dbgsym". */
static GString *packages_find(const struct lsk_missing *missing)
{
	GString *packages = g_string_new(NULL);

	if (g_file_test(DPKG_LISTS, G_FILE_TEST_IS_DIR))
		debian_packages_find(packages, missing);
	else
		rpm_packages_find(packages, missing);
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
