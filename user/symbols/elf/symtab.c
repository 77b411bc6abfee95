// SPDX-License-Identifier: GPL-2.0
#include "symbols/elf/symtab.h"

#include <string.h>

#include "base/containers/search.h"

/* The kernel does not list sizes. No function of it is this large. */
#define KERNEL_FUNCTION_MAX (1U << 20)
#define KERNEL_PAGE	    4096

/* Aliases are ranked as perf ranks them, so that both tools show the same name. */
static int extent_compare(const void *left, const void *right)
{
	const struct lsk_extent *a = left, *b = right;

	if (a->start != b->start)
		return LSK_COMPARE(a->start, b->start);
	if (!a->name || !b->name)
		return LSK_COMPARE(!a->name, !b->name);
	return LSK_COMPARE(b->sized, a->sized)					 ?:
		       LSK_COMPARE(b->binding, a->binding)			 ?:
		       LSK_COMPARE(strspn(a->name, "_"), strspn(b->name, "_"))	 ?:
		       LSK_COMPARE(strcspn(b->name, "@"), strcspn(a->name, "@")) ?:
		       strcmp(a->name, b->name);
}

/*
 * Returns a sorted copy. qsort() alone takes a tenth of a report on a large program, so they are
 * first dealt into buckets by address, which leaves few in each.
 */
static struct lsk_extent *extents_copy_sorted(const struct lsk_extent *extents, size_t count)
{
	struct lsk_extent *sorted = lsk_resize(NULL, count, sizeof(*sorted));
	g_autofree size_t *ends = lsk_alloc_array(count + 1, sizeof(*ends));
	uint64_t low = UINT64_MAX, high = 0;
	unsigned int shift = 0;

	for (size_t i = 0; i < count; i++) {
		low = LSK_MIN(low, extents[i].start);
		high = LSK_MAX(high, extents[i].start);
	}
	while ((high - low) >> shift >= count && shift < 63)
		shift++;
	for (size_t i = 0; i < count; i++)
		ends[((extents[i].start - low) >> shift) + 1]++;
	for (size_t bucket = 1; bucket < count; bucket++)
		ends[bucket] += ends[bucket - 1];
	for (size_t i = 0; i < count; i++)
		sorted[ends[(extents[i].start - low) >> shift]++] = extents[i];
	for (size_t bucket = 0, first = 0; bucket < count; first = ends[bucket++]) {
		if (ends[bucket] - first > 1)
			qsort(sorted + first, ends[bucket] - first, sizeof(*sorted),
			      extent_compare);
	}
	return sorted;
}

/* A table is finished again after a few more are added, and then only those need sorting. */
static void extents_sort(struct lsk_symtab *symtab)
{
	struct lsk_extent *all = symtab->extents.items;
	size_t count = symtab->extents.count, old = 0, added;
	g_autofree struct lsk_extent *fresh = NULL;

	while (old < count && (!old || all[old - 1].start < all[old].start))
		old++;
	added = count - old;
	if (!added)
		return;
	fresh = extents_copy_sorted(all + old, added);
	while (added) {
		if (old && extent_compare(&all[old - 1], &fresh[added - 1]) > 0)
			all[--count] = all[--old];
		else
			all[--count] = fresh[--added];
	}
}

void lsk_symtab_finish(struct lsk_symtab *symtab)
{
	struct lsk_extent *last = NULL;
	size_t kept = 0;

	extents_sort(symtab);
	lsk_vec_for_each(extent, &symtab->extents) {
		if (last && extent->start == last->start) {
			if (extent->name && extent->binding != LSK_BINDING_LOCAL)
				last->superseded &= extent->superseded;
			if (!last->sized && extent->sized) {
				last->end = extent->end;
				last->sized = true;
			}
			continue;
		}
		if (last && extent->start < last->end) {
			/* The unwind entry of a signal trampoline starts one byte early. */
			if (!last->name && extent->start == last->start + 1)
				last->name = extent->name;
			/* A label or an unwind entry inside a function does not start another. */
			if (last->sized && (!extent->sized || !extent->name))
				continue;
			last->end = extent->start;
		}
		last = &symtab->extents.items[kept++];
		*last = *extent;
	}
	symtab->extents.count = kept;
}

struct lsk_extent *lsk_symtab_find(const struct lsk_symtab *symtab, uint64_t address)
{
	struct lsk_extent *extents = symtab->extents.items;
	size_t after = lsk_count_before(i, symtab->extents.count, extents[i].start <= address);

	return after && address < extents[after - 1].end ? &extents[after - 1] : NULL;
}

/* "ADDRESS TYPE NAME", then a tab and "[MODULE]" for a module's. */
static void kallsyms_line_read(struct lsk_symtab *symtab, char *line)
{
	struct lsk_extent extent = { .start = strtoull(line, &line, 16) };
	char type;

	/* An unprivileged reader sees zeroes for addresses. */
	if (!extent.start || line[0] != ' ' || !line[1] || !strchr("tTwW", line[1]) ||
	    line[2] != ' ')
		return;
	type = line[1];
	line += 3;
	extent.name = strsep(&line, "\t");
	extent.origin = line;
	extent.end = extent.start + KERNEL_FUNCTION_MAX;
	if (type == 'T')
		extent.binding = LSK_BINDING_GLOBAL;
	else if (type == 't')
		extent.binding = LSK_BINDING_LOCAL;
	lsk_vec_push(&symtab->extents, extent);
}

void lsk_symtab_read_kallsyms(struct lsk_symtab *symtab, char *text)
{
	while (text)
		kallsyms_line_read(symtab, strsep(&text, "\n"));
	lsk_symtab_finish(symtab);

	/* What lies past the last symbol of an object may be code that was loaded later. */
	for (size_t i = 0; i < symtab->extents.count; i++) {
		struct lsk_extent *extent = &symtab->extents.items[i];
		bool followed = i + 1 < symtab->extents.count && extent[1].start == extent->end &&
				strcmp(extent[1].origin ?: "", extent->origin ?: "") == 0;

		if (strcmp(extent->name, "_etext") == 0 || strcmp(extent->name, "_einittext") == 0)
			extent->end = extent->start;
		else if (!followed)
			extent->end = LSK_MIN(extent->end, (extent->start | (KERNEL_PAGE - 1)) + 1);
	}
}
