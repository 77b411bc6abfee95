// SPDX-License-Identifier: GPL-2.0
#include "symbols/names/search.h"

#include <fnmatch.h>

#include "base/memory.h"
#include "base/text.h"
#include "symbols/frames.h"

#define LISTED_MAX 8
/* Comparing takes the product of two lengths. */
#define COMPARED_MAX 200

char *lsk_name_without_templates(const char *name)
{
	GString *brief = g_string_new(NULL);
	unsigned int depth = 0;

	for (const char *at = name; *at; at++) {
		bool follows_name = at > name && (g_ascii_isalnum(at[-1]) || at[-1] == '_');

		if (depth) {
			depth += *at == '<';
			depth -= *at == '>';
		} else if (*at == '<' && follows_name &&
			   !g_str_has_suffix(brief->str, "operator")) {
			depth = 1;
		} else {
			g_string_append_c(brief, *at);
		}
	}
	return g_string_free(depth ? g_string_assign(brief, name) : brief, false);
}

/* A suffix tells functions of one name apart. */
static bool name_is_called(const char *name, const char *text)
{
	const char *rest = g_str_has_prefix(name, text) ? name + strlen(text) : NULL;

	if (!rest || !*rest)
		return rest;
	return *rest == '(' || (*rest == ' ' && rest[1] && strchr("([#", rest[1]));
}

/* A glob need not have the namespaces and classes. */
static bool glob_fits(const char *name, const char *glob)
{
	for (const char *scope; fnmatch(glob, name, 0); name = scope + strlen("::")) {
		scope = strstr(name, "::");
		if (!scope)
			return false;
	}
	return true;
}

static bool name_ends_with(const char *plain, const char *text)
{
	g_autofree char *end = lsk_format("::%s", text);
	const char *found = strstr(plain, end);

	return found && name_is_called(found, end);
}

/* Templates' arguments do not count, or "Order" would be in every function of a std::vector<Order>. */
static bool name_has_part(const char *name, const struct lsk_name_search *search)
{
	const char *text = search->text;
	g_autofree char *plain =
		strchr(text, '<') ? lsk_strdup(name) : lsk_name_without_templates(name);

	if (search->is_unqualified)
		return name_ends_with(plain, text);
	return strstr(plain, text) || (strpbrk(text, "*?[") && glob_fits(plain, text));
}

static void name_consider(struct lsk_name_search *search, const char *name)
{
	g_autofree char *plain = lsk_name_without_templates(name);
	const char *scope = strstr(search->text, "::") ? NULL : g_strrstr(plain, "::");
	const char *compared = scope ? scope + strlen("::") : plain;
	size_t distance;

	search->is_unqualified |= name_ends_with(plain, search->text);
	if (strlen(compared) > COMPARED_MAX || strlen(search->text) > COMPARED_MAX)
		return;
	distance = lsk_text_distance(compared, search->text);
	if (search->nearest && distance >= search->distance)
		return;
	free(search->nearest);
	search->nearest = g_steal_pointer(&plain);
	search->distance = distance;
}

void lsk_name_search_see(struct lsk_name_search *search, const char *name)
{
	search->is_whole |= name_is_called(name, search->text);
	if (!search->is_whole)
		name_consider(search, name);
}

void lsk_name_search_settle(struct lsk_name_search *search)
{
	search->takes_parts = !search->is_whole;
	lsk_intern_free(&search->parts);
}

void lsk_name_search_settle_on(struct lsk_name_search *search,
			       const struct lsk_symbol *const *symbols, size_t count)
{
	for (size_t i = 0; i < count && !search->is_whole; i++)
		search->is_whole = lsk_symbol_is_called(symbols[i], search->text);
	for (size_t i = 0; i < count && !search->is_whole; i++) {
		if (symbols[i]->known)
			name_consider(search, symbols[i]->name);
	}
	lsk_name_search_settle(search);
}

static bool search_takes(struct lsk_name_search *search, const char *name, bool is_called)
{
	bool has_part = !is_called && search->takes_parts && name_has_part(name, search);

	if (has_part)
		lsk_intern_text(&search->parts, name);
	search->is_met |= is_called || has_part;
	return is_called || has_part;
}

bool lsk_name_search_takes(struct lsk_name_search *search, const char *name)
{
	return search_takes(search, name, name_is_called(name, search->text));
}

bool lsk_name_search_takes_symbol(struct lsk_name_search *search, const struct lsk_symbol *symbol)
{
	bool is_called = lsk_symbol_is_called(symbol, search->text);

	return (is_called || symbol->known) && search_takes(search, symbol->name, is_called);
}

static int interned_compare(const void *left, const void *right)
{
	const struct lsk_interned *a = left, *b = right;

	return LSK_COMPARE(a->size, b->size) ?: strcmp(a->bytes, b->bytes);
}

char *lsk_name_search_format_parts(const struct lsk_name_search *search)
{
	g_autoptr(GList) names = NULL;
	unsigned int listed = 0;
	GString *text;

	if (!search->parts.set)
		return NULL;
	names = g_list_sort(g_hash_table_get_keys(search->parts.set), interned_compare);
	text = g_string_new(NULL);
	for (GList *item = names; item; item = item->next) {
		const struct lsk_interned *name = item->data;

		if (listed++ == LISTED_MAX) {
			g_string_append_printf(text, " and %u more", g_list_length(item));
			break;
		}
		if (item != names)
			g_string_append(text, item->next ? ", " : " and ");
		g_string_append_printf(text, "'%.*s'", COMPARED_MAX, name->bytes);
	}
	return g_string_free(text, false);
}

char *lsk_name_search_format_nearest(const struct lsk_name_search *search)
{
	if (search->is_whole || !search->nearest)
		return lsk_strdup("");
	return lsk_format("; the nearest is '%s'", search->nearest);
}

void lsk_name_search_free(struct lsk_name_search *search)
{
	free(search->text);
	free(search->nearest);
	lsk_intern_free(&search->parts);
	*search = (struct lsk_name_search){ 0 };
}
