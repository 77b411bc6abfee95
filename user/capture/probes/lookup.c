// SPDX-License-Identifier: GPL-2.0
#include "capture/probes/lookup.h"

#include <fnmatch.h>

#include "base/text.h"
#include "symbols/names/mangling.h"
#include "symbols/names/names.h"

#define USDT_PREFIX "sdt_"
#define LISTED_MAX  8

enum fit {
	FIT_NONE,
	FIT_NEAR,	 /* It is a candidate. */
	FIT_UNQUALIFIED, /* But for its class, namespace or package. */
	FIT_EXACT,
};

struct match {
	struct lsk_probed_file *file;
	const struct lsk_extent *extent;
	char *shown;
};

struct lookup {
	const char *name;
	struct lsk_probed_files *files;
	struct lsk_probed_file *only; /* Or NULL. */
	enum fit fit;		      /* Of the matches: the best so far. */
	LSK_VEC(struct match) matches;
};

/* Distinct names, for a message. */
struct list {
	GString *text;
	GHashTable *seen;
};

static struct list list_new(void)
{
	return (struct list){ g_string_new(NULL),
			      g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL) };
}

/* Takes @name. */
static void list_add(struct list *list, char *name)
{
	if (g_hash_table_add(list->seen, name) && g_hash_table_size(list->seen) <= LISTED_MAX)
		g_string_append_printf(list->text, "%s'%s'", list->text->len ? ", " : "", name);
}

/* NULL if it is empty. */
static char *list_finish(struct list *list)
{
	unsigned int count = g_hash_table_size(list->seen);

	if (count > LISTED_MAX)
		g_string_append_printf(list->text, " and %u more", count - LISTED_MAX);
	g_hash_table_unref(list->seen);
	return g_string_free(list->text, !count);
}

static struct lsk_probed_file *file_at(const struct lookup *lookup, size_t index)
{
	if (lookup->only)
		return index ? NULL : lookup->only;
	return lsk_probed_files_at(lookup->files, index);
}

static void matches_clear(struct lookup *lookup)
{
	lsk_vec_for_each(match, &lookup->matches)
		free(match->shown);
	lookup->matches.count = 0;
}

/* The name after its last "::" or, in Go, its last dot. */
static const char *name_last_part(const char *name, const struct lsk_image *image)
{
	const char *separator = image->is_go ? "." : "::", *last = g_strrstr(name, separator);

	return last ? last + strlen(separator) : name;
}

/* After a class, a namespace or a package. */
static bool name_ends_with(const char *whole, const char *end)
{
	return strlen(whole) > strlen(end) && g_str_has_suffix(whole, end) &&
	       strchr(":./", whole[strlen(whole) - strlen(end) - 1]);
}

static enum fit brief_fit(const char *brief, const char *name, const struct lsk_image *image)
{
	size_t length = strlen(name);
	const char *last = name_last_part(brief, image);

	/* In C, the name of a copy for constant or fewer arguments has a suffix. */
	if (strncmp(brief, name, length) == 0 &&
	    (!brief[length] ||
	     !fnmatch(".@(constprop|isra|lto_priv|llvm).*", brief + length, FNM_EXTMATCH)))
		return FIT_EXACT;
	if (name_ends_with(brief, name) || (strpbrk(name, "*?") && !fnmatch(name, brief, 0)))
		return FIT_UNQUALIFIED;
	if (strcasestr(last, name_last_part(name, image)))
		return FIT_NEAR;
	name = name_last_part(name, image);
	length = strlen(name);
	if (strlen(last) <= 2 * length && lsk_text_distance(last, name) <= 1 + length / 4)
		return FIT_NEAR;
	return FIT_NONE;
}

/* A function jumps to such a part of itself, so no call begins there. */
static bool extent_is_function(const struct lsk_extent *extent)
{
	return extent->name && !extent->stub && !extent->superseded &&
	       fnmatch("*.@(cold|part)?(.*)", extent->name, FNM_EXTMATCH);
}

static void extent_consider(struct lookup *lookup, struct lsk_probed_file *file,
			    struct lsk_namesakes *namesakes, const struct lsk_extent *extent,
			    uint64_t exported)
{
	g_autofree char *brief = lsk_mangled_brief(extent->name);
	enum fit fit = brief_fit(brief, lookup->name, file->image);
	struct lsk_name name;

	if (extent->start == exported || strcmp(extent->name, lookup->name) == 0)
		fit = FIT_EXACT;
	/* It may be the brief name with the parameters or the file, as a list of candidates has it. */
	if (fit == FIT_NONE && !strstr(lookup->name, name_last_part(brief, file->image)))
		return;
	name = lsk_namesakes_name(namesakes, extent);
	if (lsk_name_matches(&name, lookup->name))
		fit = FIT_EXACT;
	else if (name_ends_with(name.details[LSK_DETAIL_SIGNATURE] ?: "", lookup->name))
		fit = LSK_MAX(fit, FIT_UNQUALIFIED);
	if (fit == FIT_NONE || fit < lookup->fit)
		return;
	if (fit > lookup->fit)
		matches_clear(lookup);
	lookup->fit = fit;
	lsk_vec_push(&lookup->matches, (struct match){ file, extent, lsk_name_format(&name) });
}

static void file_search(struct lookup *lookup, struct lsk_probed_file *file)
{
	struct lsk_image *image = lsk_probed_file_image(file);
	struct lsk_intern texts = { 0 };
	struct lsk_namesakes namesakes;
	uint64_t exported;

	if (!image)
		return;
	/* The table has one name for each address, and a library exports others. */
	exported = lsk_image_find_export(image, lookup->name);
	namesakes = (struct lsk_namesakes){ &texts, &image->symtab, .image = image };
	lsk_vec_for_each(extent, &image->symtab.extents) {
		if (extent_is_function(extent))
			extent_consider(lookup, file, &namesakes, extent, exported);
	}
	lsk_namesakes_free(&namesakes);
	lsk_intern_free(&texts);
}

static bool matches_are_copies(const struct match *a, const struct match *b)
{
	const char *first = a->extent->name, *second = b->extent->name;
	size_t length = strcspn(first, ".");

	return a->file == b->file && !a->file->image->is_go && strcmp(first, second) != 0 &&
	       !lsk_mangled_is_legacy_rust(first) && length == strcspn(second, ".") &&
	       strncmp(first, second, length) == 0;
}

static char *matches_list(const struct lookup *lookup)
{
	struct list list = list_new();

	lsk_vec_for_each(match, &lookup->matches) {
		bool in_program = match->file == lookup->files->list.items[0];

		list_add(&list, lsk_format("%s%s%s", match->shown, in_program ? "" : "@",
					   in_program ? "" : basename(match->file->path)));
	}
	return list_finish(&list);
}

struct inliners {
	const struct lsk_image *image;
	const struct lsk_extent *function; /* Its copy that is not inlined, or NULL. */
	const char *name;
	struct list list;
};

static void inliner_add(void *context, const char *mangled, uint64_t address)
{
	struct inliners *inliners = context;
	const struct lsk_extent *caller = lsk_symtab_find(&inliners->image->symtab, address);
	g_autofree char *brief = mangled ? lsk_mangled_brief(mangled) : NULL;

	if (caller && extent_is_function(caller) && caller != inliners->function &&
	    (!brief || g_str_has_suffix(brief, inliners->name)))
		list_add(&inliners->list, lsk_mangled_brief(caller->name));
}

/* The functions that @name is inlined in, or NULL. */
static char *inliners_list(const struct lsk_image *image, const struct lsk_extent *function,
			   const char *name)
{
	struct inliners inliners = { image, function, name, list_new() };
	const struct lsk_inlined_search search = { image->is_go ? name :
								  name_last_part(name, image),
						   function ? function->start : 0, inliner_add,
						   &inliners };

	lsk_debug_info_find_inlined(image->debug_info, &search);
	return list_finish(&inliners.list);
}

static int absence_refuse(const struct lookup *lookup)
{
	const struct lsk_probed_file *file = file_at(lookup, 0);
	g_autofree char *near = matches_list(lookup), *inliners = NULL;

	if (!file->image)
		return lsk_fail(
			LSK_ERR_USAGE,
			"%s is no x86-64 program or library; name the file that has the function, as in %s@./server",
			file->path, lookup->name);
	inliners = inliners_list(file->image, NULL, lookup->name);
	if (inliners)
		return lsk_fail(
			LSK_ERR_USAGE,
			"'%s' is only inlined, so it has no calls to probe; name what it is inlined in, %s, or build it with noinline",
			lookup->name, inliners);
	if (near)
		return lsk_fail(LSK_ERR_USAGE, "%s has no function '%s'; did you mean %s?",
				file->path, lookup->name, near);
	return lsk_fail(
		LSK_ERR_USAGE,
		"%s has no function '%s'; it may be stripped or inlined, or in a file that is loaded later, as in %s@./plugin.so",
		file->path, lookup->name, lookup->name);
}

static void inlining_warn(const struct lsk_probed *probed)
{
	const struct lsk_extent *function = probed->functions.items[0];
	g_autofree char *brief = lsk_mangled_brief(function->name);
	g_autofree char *inliners = inliners_list(probed->file->image, function, brief);

	if (inliners)
		lsk_warn("'%s' is also inlined in %s, and those calls are not seen", probed->name,
			 inliners);
}

static int function_find(struct lsk_probed *probed, struct lookup *lookup)
{
	struct lsk_probed_file *file;

	/* The program's own comes before a library's. */
	for (size_t i = 0; (i != 1 || lookup->fit < FIT_UNQUALIFIED) && (file = file_at(lookup, i));
	     i++)
		file_search(lookup, file);
	if (lookup->fit < FIT_UNQUALIFIED)
		return absence_refuse(lookup);

	lsk_vec_for_each(match, &lookup->matches) {
		g_autofree char *all = NULL;

		lsk_vec_push(&probed->functions, match->extent);
		probed->file = match->file;
		if (match == lookup->matches.items ||
		    matches_are_copies(match, lookup->matches.items))
			continue;
		all = matches_list(lookup);
		return lsk_fail(LSK_ERR_USAGE, "'%s' is several functions; name one of %s",
				lookup->name, all);
	}
	inlining_warn(probed);
	return 0;
}

static int usdt_find(struct lsk_probed *probed, const struct lookup *lookup)
{
	struct list list = list_new();
	g_autofree char *others = NULL;

	for (size_t i = 0; !probed->points.count && (probed->file = file_at(lookup, i)); i++) {
		lsk_usdt_vec all = { 0 };

		if (lsk_probed_file_image(probed->file))
			lsk_usdts_read(&all, probed->file->image);
		lsk_vec_for_each(usdt, &all) {
			char *name = lsk_format(USDT_PREFIX "%s:%s", usdt->provider, usdt->name);

			if (strcmp(name, lookup->name) == 0)
				lsk_vec_push(&probed->points, *usdt);
			list_add(&list, name);
		}
		lsk_vec_free(&all);
	}
	others = list_finish(&list);
	if (probed->points.count)
		return 0;
	return lsk_fail(LSK_ERR_USAGE, "%s has no USDT probe '%s'; it has %s",
			file_at(lookup, 0)->path, lookup->name, others ?: "none");
}

int lsk_probed_find(struct lsk_probed *probed, struct lsk_probed_files *files, const char *text)
{
	const char *at = strchrnul(text, '@'), *colon = strchr(text, ':');
	struct lookup lookup = { .files = files };
	int err;

	lookup.name = probed->name = g_strndup(text, at - text);
	if (!*lookup.name)
		return lsk_fail(LSK_ERR_USAGE, "--message or --stage has an empty name");
	if (*at) {
		lookup.only = lsk_probed_files_find(files, at + 1);
		if (!lookup.only)
			return LSK_ERR_USAGE;
	}
	if (g_str_has_prefix(text, USDT_PREFIX) && colon && colon[1] != ':')
		return usdt_find(probed, &lookup);
	err = function_find(probed, &lookup);
	matches_clear(&lookup);
	lsk_vec_free(&lookup.matches);
	return err;
}

void lsk_probed_free(struct lsk_probed *probed)
{
	free(probed->name);
	lsk_vec_free(&probed->functions);
	lsk_vec_free(&probed->points);
}
