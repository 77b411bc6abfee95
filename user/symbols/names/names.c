// SPDX-License-Identifier: GPL-2.0
/*
 * A function is compared with all of its file's, sampled or not, so that it has one name in every
 * capture of that file. Demangling them all would be slow, so only those with the same hash are.
 */
#include "symbols/names/names.h"

#include "symbols/names/mangling.h"

#define DETAIL(name) (1U << LSK_DETAIL_##name)

static const char *source_line_intern(struct lsk_intern *texts, const char *path, unsigned int line)
{
	return lsk_intern_take(texts, path ? lsk_format("%s:%u", basename(path), line) : NULL);
}

static uint32_t *chain_of(const struct lsk_namesakes *namesakes, uint32_t hash)
{
	return &namesakes->firsts[hash % (namesakes->symtab->extents.count + 1)];
}

/* Each chain is in the order of the addresses. */
static void chains_make(struct lsk_namesakes *namesakes)
{
	size_t count = namesakes->symtab->extents.count;

	namesakes->firsts = lsk_alloc_array(count + 1, sizeof(*namesakes->firsts));
	namesakes->nexts = lsk_alloc_array(count + 1, sizeof(*namesakes->nexts));
	namesakes->hashes = lsk_alloc_array(count + 1, sizeof(*namesakes->hashes));
	for (size_t number = count; number; number--) {
		const char *symbol = namesakes->symtab->extents.items[number - 1].name;
		uint32_t *first;

		if (!symbol)
			continue;
		namesakes->hashes[number] = lsk_mangled_hash(symbol);
		first = chain_of(namesakes, namesakes->hashes[number]);
		namesakes->nexts[number] = *first;
		*first = number;
	}
}

static const struct lsk_extent *extent_at(const struct lsk_namesakes *namesakes, uint32_t number)
{
	return &namesakes->symtab->extents.items[number - 1];
}

/* Frees @text, which may be NULL. */
static char *stub_mark(char *text, const struct lsk_extent *extent)
{
	char *marked;

	if (!text || !extent->stub)
		return text;
	marked = lsk_format("%s@plt", text);
	free(text);
	return marked;
}

static const char *brief_make(struct lsk_namesakes *namesakes, const struct lsk_extent *extent)
{
	return lsk_intern_take(namesakes->texts,
			       stub_mark(lsk_mangled_brief(extent->name), extent));
}

static struct lsk_name *name_at(struct lsk_namesakes *namesakes, uint32_t number)
{
	struct lsk_name *name = lsk_map_object(&namesakes->names, number, sizeof(*name));

	if (!name->brief)
		name->brief = brief_make(namesakes, extent_at(namesakes, number));
	return name;
}

const char *lsk_namesakes_sole_name(struct lsk_namesakes *namesakes,
				    const struct lsk_extent *extent)
{
	uint32_t own = extent - namesakes->symtab->extents.items + 1;

	if (!namesakes->firsts)
		chains_make(namesakes);
	for (uint32_t number = *chain_of(namesakes, namesakes->hashes[own]); number;
	     number = namesakes->nexts[number]) {
		if (number != own && namesakes->hashes[number] == namesakes->hashes[own])
			return NULL;
	}
	return brief_make(namesakes, extent);
}

/* Only the debug information has these, as in "sum<u32>". */
static char *rust_signature(const char *brief, const char *source_name)
{
	const char *arguments = source_name ? strchr(source_name, '<') : NULL;

	return arguments ? lsk_format("%s%s", brief, arguments) : NULL;
}

/* The file and the directory that it is in, newly allocated, or NULL. */
static char *place_read(struct lsk_image *image, uint64_t address)
{
	unsigned int line;
	g_autofree char *path =
		image ? lsk_debug_info_source(image->debug_info, address, &line) : NULL;
	char *start = path ? strrchr(path, '/') : NULL;

	while (start && start > path && start[-1] != '/')
		start--;
	return g_strdup(start ?: path);
}

static char *detail_read(struct lsk_namesakes *namesakes, uint32_t number, enum lsk_detail detail)
{
	const struct lsk_extent *extent = extent_at(namesakes, number);
	struct lsk_image *image = namesakes->image;

	switch (detail) {
	case LSK_DETAIL_SIGNATURE:
		if (image && !extent->stub && lsk_mangled_is_legacy_rust(extent->name))
			return rust_signature(
				name_at(namesakes, number)->brief,
				lsk_debug_info_function_name(image->debug_info, extent->start));
		return stub_mark(lsk_mangled_signature(extent->name), extent);
	case LSK_DETAIL_VARIANT:
		return extent->superseded ? lsk_strdup(" [compat]") :
					    lsk_mangled_variant(extent->name);
	case LSK_DETAIL_FILE:
		return image && extent->origin ? lsk_strdup(basename(extent->origin)) : NULL;
	case LSK_DETAIL_PLACE:
		return place_read(image, extent->start);
	default:
		return NULL;
	}
}

static const char *detail_at(struct lsk_namesakes *namesakes, uint32_t number,
			     enum lsk_detail detail)
{
	const char **text = &name_at(namesakes, number)->details[detail];

	if (!*text)
		*text = lsk_intern_take(namesakes->texts, detail_read(namesakes, number, detail));
	return *text;
}

typedef LSK_VEC(uint32_t) number_vec;

static void briefs_index(struct lsk_namesakes *namesakes, uint32_t hash)
{
	for (uint32_t number = *chain_of(namesakes, hash); number;
	     number = namesakes->nexts[number]) {
		number_vec *all;

		if (namesakes->hashes[number] != hash)
			continue;
		all = lsk_map_object(&namesakes->by_brief,
				     (uintptr_t)name_at(namesakes, number)->brief, sizeof(*all));
		lsk_vec_push(all, number);
	}
}

static void namesakes_find(number_vec *found, struct lsk_namesakes *namesakes, const char *symbol,
			   const char *brief, const char *module)
{
	uint32_t hash = lsk_mangled_hash(symbol);
	const number_vec *all;

	if (!namesakes->firsts)
		chains_make(namesakes);
	if (!lsk_map_insert(&namesakes->compared, hash)->number++)
		briefs_index(namesakes, hash);
	all = lsk_map_pointer(&namesakes->by_brief, (uintptr_t)brief);
	for (size_t i = 0; all && i < all->count; i++) {
		if (namesakes->image ||
		    g_strcmp0(extent_at(namesakes, all->items[i])->origin, module) == 0)
			lsk_vec_push(found, all->items[i]);
	}
}

/* Keeps those that have this detail as @own has it. Returns whether any had not. */
static bool namesakes_narrow(number_vec *numbers, struct lsk_namesakes *namesakes, uint32_t own,
			     enum lsk_detail detail)
{
	size_t count = numbers->count;

	numbers->count = 0;
	for (size_t i = 0; i < count; i++) {
		if (detail_at(namesakes, numbers->items[i], detail) ==
		    detail_at(namesakes, own, detail))
			numbers->items[numbers->count++] = numbers->items[i];
	}
	return numbers->count < count;
}

struct lsk_name lsk_namesakes_name(struct lsk_namesakes *namesakes, const struct lsk_extent *extent)
{
	uint32_t own = extent - namesakes->symtab->extents.items + 1;
	/* Two stubs that lead to one function are the same thing. */
	enum lsk_detail end = extent->stub ? LSK_DETAIL_VARIANT : LSK_DETAIL_ORDINAL;
	number_vec numbers = { 0 };
	struct lsk_name *name;

	if (!namesakes->firsts)
		chains_make(namesakes);
	name = name_at(namesakes, own);
	namesakes_find(&numbers, namesakes, extent->name, name->brief, extent->origin);
	for (enum lsk_detail detail = 0; detail < end && numbers.count > 1; detail++)
		name->shown |= namesakes_narrow(&numbers, namesakes, own, detail) << detail;
	for (size_t i = 0; !extent->stub && numbers.count > 1 && i < numbers.count; i++) {
		if (numbers.items[i] != own)
			continue;
		name->details[LSK_DETAIL_ORDINAL] =
			lsk_intern_take(namesakes->texts, lsk_format(" #%zu", i + 1));
		name->shown |= DETAIL(ORDINAL);
	}
	lsk_vec_free(&numbers);

	/* These let a user ask for it by the longer name that another build has. */
	if (!lsk_mangled_is_legacy_rust(extent->name))
		detail_at(namesakes, own, LSK_DETAIL_SIGNATURE);
	detail_at(namesakes, own, LSK_DETAIL_VARIANT);
	detail_at(namesakes, own, LSK_DETAIL_FILE);
	return *name;
}

struct lsk_name lsk_namesakes_name_inlined(struct lsk_namesakes *namesakes,
					   const struct lsk_inlined *inlined)
{
	struct lsk_name name = { .brief = lsk_intern_take(namesakes->texts,
							  lsk_mangled_brief(inlined->name)) };
	bool is_rust = lsk_mangled_is_legacy_rust(inlined->name);
	const char *file = inlined->file ? basename(inlined->file) : NULL;
	const char *signature = lsk_intern_take(
		namesakes->texts, is_rust ? rust_signature(name.brief, inlined->source_name) :
					    lsk_mangled_signature(inlined->name));
	number_vec numbers = { 0 };

	name.details[LSK_DETAIL_SIGNATURE] = signature;
	name.details[LSK_DETAIL_FILE] = lsk_intern_text(namesakes->texts, file ?: "");
	name.details[LSK_DETAIL_PLACE] = source_line_intern(namesakes->texts, file, inlined->line);

	if (*signature && !is_rust)
		namesakes_find(&numbers, namesakes, inlined->name, name.brief, NULL);
	lsk_vec_for_each(number, &numbers) {
		if (detail_at(namesakes, *number, LSK_DETAIL_SIGNATURE) != signature)
			name.shown = DETAIL(SIGNATURE);
	}
	lsk_vec_free(&numbers);
	return name;
}

static void numbers_free(void *pointer)
{
	number_vec *numbers = pointer;

	lsk_vec_free(numbers);
	free(numbers);
}

void lsk_namesakes_free(struct lsk_namesakes *namesakes)
{
	lsk_map_free_full(&namesakes->by_brief, numbers_free);
	lsk_map_free(&namesakes->compared);
	lsk_map_free_full(&namesakes->names, free);
	free(namesakes->hashes);
	free(namesakes->nexts);
	free(namesakes->firsts);
}

void lsk_names_distinguish(struct lsk_name *a, struct lsk_name *b)
{
	for (enum lsk_detail detail = 0; detail < LSK_DETAILS; detail++) {
		if (a->details[detail] == b->details[detail])
			continue;
		a->shown |= 1U << detail;
		b->shown |= 1U << detail;
		return;
	}
}

static const char *detail_shown(const struct lsk_name *name, enum lsk_detail detail)
{
	const char *text = name->details[detail];

	return name->shown & 1U << detail && text && *text ? text : NULL;
}

char *lsk_name_format(const struct lsk_name *name)
{
	const char *where =
		detail_shown(name, LSK_DETAIL_PLACE) ?: detail_shown(name, LSK_DETAIL_FILE);

	return lsk_format("%s%s%s%s%s%s", detail_shown(name, LSK_DETAIL_SIGNATURE) ?: name->brief,
			  detail_shown(name, LSK_DETAIL_VARIANT) ?: "", where ? " (" : "",
			  where ?: "", where ? ")" : "",
			  detail_shown(name, LSK_DETAIL_ORDINAL) ?: "");
}

/* Moves @text past the three pieces if it begins with them. */
static bool text_skip(const char **text, const char *before, const char *detail, const char *after)
{
	const char *const pieces[] = { before, detail, after };
	const char *at = *text;

	if (!detail || !*detail)
		return false;
	for (size_t i = 0; i < LSK_ARRAY_SIZE(pieces); i++) {
		if (strncmp(at, pieces[i], strlen(pieces[i])) != 0)
			return false;
		at += strlen(pieces[i]);
	}
	*text = at;
	return true;
}

bool lsk_name_matches(const struct lsk_name *name, const char *text)
{
	if (!text_skip(&text, "", name->details[LSK_DETAIL_SIGNATURE], "") &&
	    !text_skip(&text, "", name->brief, ""))
		return false;
	text_skip(&text, "", name->details[LSK_DETAIL_VARIANT], "");
	if (!text_skip(&text, " (", name->details[LSK_DETAIL_PLACE], ")"))
		text_skip(&text, " (", name->details[LSK_DETAIL_FILE], ")");
	text_skip(&text, "", name->details[LSK_DETAIL_ORDINAL], "");
	return !*text;
}
