// SPDX-License-Identifier: GPL-2.0
#include "capture/pt/filter.h"

#include <inttypes.h>
#include <string.h>

#include "base/files/file.h"
#include "base/text.h"
#include "symbols/elf/image.h"
#include "symbols/names/mangling.h"
#include "symbols/names/search.h"

#define KALLSYMS_LIMIT (1U << 30)

/* Newly allocated, or NULL for what is no function of its own. */
static char *extent_name(const struct lsk_extent *extent)
{
	return extent->name && !extent->stub ? lsk_mangled_brief(extent->name) : NULL;
}

static void search_settle(struct lsk_name_search *search, const struct lsk_symtab *symtab)
{
	lsk_vec_for_each(extent, &symtab->extents) {
		g_autofree char *name = extent_name(extent);

		search->is_whole |= name && strcmp(extent->name, search->text) == 0;
		if (name)
			lsk_name_search_see(search, name);
	}
	lsk_name_search_settle(search);
}

static int function_find(struct lsk_trace_range *range, const struct lsk_symtab *symtab,
			 const char *name, const char *where)
{
	struct lsk_name_search search = { .text = lsk_strdup(name) };
	g_autofree char *parts = NULL, *nearest = NULL;
	size_t count = 0;

	search_settle(&search, symtab);
	lsk_vec_for_each(extent, &symtab->extents) {
		g_autofree char *plain = extent_name(extent);

		if (plain &&
		    (strcmp(extent->name, name) == 0 || lsk_name_search_takes(&search, plain))) {
			*range = (struct lsk_trace_range){ extent->start, .last = extent->end - 1 };
			count++;
		}
	}
	parts = lsk_name_search_format_parts(&search);
	nearest = lsk_name_search_format_nearest(&search);
	lsk_name_search_free(&search);
	if (count == 1 && parts)
		lsk_note("--pt-filter '%s' matches %s", name, parts);
	if (count == 1)
		return 0;
	if (parts)
		return lsk_fail(LSK_ERR_USAGE,
				"'%s' matches several functions of %s; name one of %s", name, where,
				parts);
	if (count)
		return lsk_fail(LSK_ERR_USAGE,
				"%s has %zu functions named '%s'; give a mangled name or addresses",
				where, count, name);
	return lsk_fail(
		LSK_ERR_USAGE,
		"%s has no function '%s'%s; it may be inlined, or in a library, as in %s@libc.so.6",
		where, name, nearest, name);
}

static int kernel_resolve(struct lsk_trace_range *range, const char *function)
{
	g_autofree char *text = lsk_file_read("/proc/kallsyms", KALLSYMS_LIMIT, NULL);
	struct lsk_symtab symtab = { 0 };
	int err;

	lsk_symtab_read_kallsyms(&symtab, text);
	err = function_find(range, &symtab, function, "the kernel");
	lsk_vec_free(&symtab.extents);
	return err;
}

/* In the file's own addresses. *@code gets its first executable segment. */
static int file_resolve(struct lsk_trace_range *range, struct lsk_trace_file *place,
			const char *path, const char *function, GElf_Phdr *code)
{
	struct lsk_image *image = lsk_image_open("", path, &(struct lsk_build_id){ 0 });
	int err = 0;

	if (!image || !image->segments.count) {
		err = lsk_fail(LSK_ERR_USAGE, "--pt-filter cannot read any code in %s", path);
	} else {
		const GElf_Phdr *last = &image->segments.items[image->segments.count - 1];

		*code = image->segments.items[0];
		*range = (struct lsk_trace_range){ code->p_vaddr,
						   .last = last->p_vaddr + last->p_memsz - 1 };
		if (*function)
			err = function_find(range, &image->symtab, function, path);
		place->path = lsk_strdup(path);
		place->offset = range->first - code->p_vaddr + code->p_offset;
	}
	if (image)
		lsk_image_close(image);
	return err;
}

static int program_resolve(struct lsk_trace_range *range, struct lsk_trace_file *place,
			   const char *function, uint32_t pid, const struct lsk_target *target)
{
	g_autofree char *path =
		pid ? lsk_format("/proc/%u/exe", pid) : g_find_program_in_path(target->command[0]);
	GElf_Phdr code;
	int err = file_resolve(range, place, path ?: target->command[0], function, &code);

	if (!err)
		*range = (struct lsk_trace_range){ range->first - code.p_vaddr,
						   range->last - code.p_vaddr,
						   .flags = LSK_RANGE_IN_PROGRAM };
	return err;
}

static int library_resolve(struct lsk_trace_range *range, struct lsk_trace_file *place,
			   const char *function, const char *file, uint32_t pid)
{
	g_autofree char *maps = lsk_process_read_maps(pid), *reachable = NULL;
	struct lsk_maps_entry mapping;
	GElf_Phdr code;
	int err;

	for (char *rest = maps; lsk_maps_next_code(&rest, &mapping);) {
		if (*mapping.path != '/' || (strcmp(mapping.path, file) != 0 &&
					     strcmp(strrchr(mapping.path, '/') + 1, file) != 0))
			continue;
		reachable = lsk_format("/proc/%u/root%s", pid, mapping.path);
		err = file_resolve(range, place, reachable, function, &code);
		if (err)
			return err;
		range->first += mapping.start - mapping.offset + code.p_offset - code.p_vaddr;
		range->last += mapping.start - mapping.offset + code.p_offset - code.p_vaddr;
		return 0;
	}
	return lsk_fail(LSK_ERR_USAGE, "process %u has no code of '%s'; see /proc/%u/maps", pid,
			file, pid);
}

static int addresses_parse(struct lsk_trace_range *range, char *text)
{
	const char *first = strsep(&text, "-");
	uint64_t bounds[2];

	if (!text || !lsk_text_to_u64(first, &bounds[0]) || !lsk_text_to_u64(text, &bounds[1]) ||
	    bounds[0] > bounds[1])
		return lsk_fail(LSK_ERR_USAGE,
				"--pt-filter takes addresses as in 0x401000-0x401fff");
	*range = (struct lsk_trace_range){ bounds[0], .last = bounds[1] };
	return 0;
}

static int name_resolve(struct lsk_trace_range *range, struct lsk_trace_file *place, char *text,
			const struct lsk_target *target)
{
	const lsk_id_vec *ids = target->pids.count ? &target->pids : &target->tids;
	uint32_t pid = ids->count ? ids->items[0] : 0;
	const char *function = strsep(&text, "@"), *file = text ?: "";

	if (strcmp(file, "kernel") == 0)
		return kernel_resolve(range, function);
	if (*file && pid)
		return library_resolve(range, place, function, file, pid);
	if (*file)
		return lsk_fail(
			LSK_ERR_USAGE,
			"the address of %s is not known until it is loaded; start the program, and record it with -p",
			file);
	if (!pid && (target->all_tasks || !target->command))
		return lsk_fail(LSK_ERR_USAGE,
				"--pt-filter needs a command or -p to look '%s' up in", function);
	return program_resolve(range, place, function, pid, target);
}

int lsk_trace_filter_resolve(struct lsk_trace_range *range, struct lsk_trace_file *place,
			     const char *text, const struct lsk_target *target)
{
	g_autofree char *copy = lsk_strdup(text);

	return g_str_has_prefix(text, "0x") ? addresses_parse(range, copy) :
					      name_resolve(range, place, copy, target);
}
