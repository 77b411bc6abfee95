// SPDX-License-Identifier: GPL-2.0
#include "capture/module/trace_filter.h"

#include <inttypes.h>
#include <libiberty/demangle.h>
#include <string.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/text.h"
#include "symbols/elf/image.h"

#define MAPS_LIMIT     (64U << 20)
#define KALLSYMS_LIMIT (1U << 30)

static bool extent_is_named(const struct lsk_extent *extent, const char *name)
{
	char *plain;
	bool same;

	if (!extent->name || extent->stub)
		return false;
	if (strcmp(extent->name, name) == 0)
		return true;
	plain = cplus_demangle(extent->name, 0);
	same = plain && strcmp(plain, name) == 0;
	free(plain);
	return same;
}

static int function_find(struct lsk_trace_range *range, const struct lsk_symtab *symtab,
			 const char *name, const char *where)
{
	size_t count = 0;

	lsk_vec_for_each(extent, &symtab->extents) {
		if (extent_is_named(extent, name)) {
			*range = (struct lsk_trace_range){ extent->start, .last = extent->end - 1 };
			count++;
		}
	}
	if (count == 1)
		return 0;
	if (count)
		return lsk_fail(LSK_ERR_USAGE,
				"%s has %zu functions named '%s'; give a mangled name or addresses",
				where, count, name);
	return lsk_fail(
		LSK_ERR_USAGE,
		"%s has no function '%s'; it may be inlined, or in a library, as in %s@libc.so.6",
		where, name, name);
}

static int kernel_resolve(struct lsk_trace_range *range, const char *function)
{
	char *text = lsk_file_read("/proc/kallsyms", KALLSYMS_LIMIT, NULL);
	struct lsk_symtab symtab = { 0 };
	int err;

	lsk_symtab_read_kallsyms(&symtab, text);
	err = function_find(range, &symtab, function, "the kernel");
	lsk_vec_free(&symtab.extents);
	free(text);
	return err;
}

/* In the file's own addresses. *@code gets its first executable segment. */
static int file_resolve(struct lsk_trace_range *range, const char *path, const char *function,
			GElf_Phdr *code)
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
	}
	if (image)
		lsk_image_close(image);
	return err;
}

/* As execvp() would find it. Newly allocated. */
static char *command_locate(const char *name)
{
	char *list = lsk_strdup(getenv("PATH") ?: "/usr/bin:/bin"), *path = NULL;

	for (char *rest = strchr(name, '/') ? NULL : list; rest && !path;) {
		path = lsk_format("%s/%s", strsep(&rest, ":"), name);
		if (access(path, X_OK)) {
			free(path);
			path = NULL;
		}
	}
	free(list);
	return path ?: lsk_strdup(name);
}

static int program_resolve(struct lsk_trace_range *range, const char *function, uint32_t pid,
			   const struct lsk_target *target)
{
	char *path = pid ? lsk_format("/proc/%u/exe", pid) : command_locate(target->command[0]);
	GElf_Phdr code;
	int err = file_resolve(range, path, function, &code);

	if (!err)
		*range = (struct lsk_trace_range){ range->first - code.p_vaddr,
						   range->last - code.p_vaddr,
						   .flags = LSK_RANGE_IN_PROGRAM };
	free(path);
	return err;
}

/* Whether this line of a process's maps is code of @file, and then where the file begins. */
static const char *mapping_match(char *line, const char *file, uint64_t *origin)
{
	const char *path = strchr(line, '/');
	uint64_t start = strtoull(line, NULL, 16);
	char *modes = strchr(line, ' ');

	if (!path || !modes || path - modes < 6 || modes[3] != 'x' ||
	    (strcmp(path, file) != 0 && strcmp(strrchr(path, '/') + 1, file) != 0))
		return NULL;
	*origin = start - strtoull(modes + 6, NULL, 16);
	return path;
}

static int library_resolve(struct lsk_trace_range *range, const char *function, const char *file,
			   uint32_t pid)
{
	char *name = lsk_format("/proc/%u/maps", pid);
	char *maps = lsk_file_read(name, MAPS_LIMIT, NULL);
	const char *path = NULL;
	uint64_t origin = 0;
	GElf_Phdr code;
	int err;

	for (char *rest = maps; rest && !path;)
		path = mapping_match(strsep(&rest, "\n"), file, &origin);
	free(name);
	name = lsk_format("/proc/%u/root%s", pid, path ?: "");
	err = path ? file_resolve(range, name, function, &code) :
		     lsk_fail(LSK_ERR_USAGE, "process %u has no code of '%s'; see /proc/%u/maps",
			      pid, file, pid);
	if (!err) {
		range->first += origin + code.p_offset - code.p_vaddr;
		range->last += origin + code.p_offset - code.p_vaddr;
	}
	free(name);
	free(maps);
	return err;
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

static int name_resolve(struct lsk_trace_range *range, char *text, const struct lsk_target *target)
{
	const lsk_id_vec *ids = target->pids.count ? &target->pids : &target->tids;
	uint32_t pid = ids->count ? ids->items[0] : 0;
	const char *function = strsep(&text, "@"), *file = text ?: "";

	if (strcmp(file, "kernel") == 0)
		return kernel_resolve(range, function);
	if (*file && pid)
		return library_resolve(range, function, file, pid);
	if (*file)
		return lsk_fail(
			LSK_ERR_USAGE,
			"where %s will be is not known before it is loaded; start the program, and record it with -p",
			file);
	if (!pid && (target->all_tasks || !target->command))
		return lsk_fail(LSK_ERR_USAGE,
				"--pt-filter needs a command or -p to look '%s' up in", function);
	return program_resolve(range, function, pid, target);
}

int lsk_trace_filter_resolve(struct lsk_trace_range *range, const char *text,
			     const struct lsk_target *target)
{
	char *copy = lsk_strdup(text);
	int err = strncmp(text, "0x", 2) == 0 ? addresses_parse(range, copy) :
						name_resolve(range, copy, target);

	free(copy);
	return err;
}
