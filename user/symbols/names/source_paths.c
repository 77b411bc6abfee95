// SPDX-License-Identifier: GPL-2.0
#include "symbols/names/source_paths.h"

/* Without "." and "..", and with a slash before every part, so that each can be compared whole. */
static char *path_normalise(const char *path)
{
	return g_canonicalize_filename(path, "/");
}

void lsk_source_paths_add(struct lsk_source_paths *paths, const char *path)
{
	g_autofree char *normal = path_normalise(path);
	const char *name = basename(normal);
	struct lsk_interned *entry = lsk_intern(&paths->by_file_name, name, strlen(name));

	if (!g_slist_find_custom(entry->value, normal, (GCompareFunc)strcmp))
		entry->value = g_slist_prepend(entry->value, g_steal_pointer(&normal));
}

/* If one path is the end of the other, they are one file as it is seen from two directories. */
static bool end_is_shared(const struct lsk_source_paths *paths, const char *path, const char *end)
{
	const char *name = basename(path);
	const struct lsk_interned *entry =
		lsk_intern_find(&paths->by_file_name, name, strlen(name));

	for (const GSList *other = entry ? entry->value : NULL; other; other = other->next) {
		if (g_str_has_suffix(other->data, end) && !g_str_has_suffix(other->data, path) &&
		    !g_str_has_suffix(path, other->data))
			return true;
	}
	return false;
}

const char *lsk_source_paths_shorten(struct lsk_source_paths *named,
				     const struct lsk_source_paths *nearby, const char *path)
{
	g_autofree char *normal = path_normalise(path);
	struct lsk_interned *entry = lsk_intern(&named->short_names, normal, strlen(normal));
	const char *whole = entry->bytes, *end = strrchr(whole, '/');

	if (entry->value)
		return entry->value;
	while (end > whole &&
	       (end_is_shared(named, whole, end) || end_is_shared(nearby, whole, end)))
		end = memrchr(whole, '/', end - whole);
	lsk_source_paths_add(named, whole);
	entry->value = (char *)end + 1;
	return entry->value;
}

static void namesakes_free(void *list)
{
	g_slist_free_full(list, g_free);
}

void lsk_source_paths_free(struct lsk_source_paths *paths)
{
	lsk_intern_free_full(&paths->by_file_name, namesakes_free);
	lsk_intern_free(&paths->short_names);
}
