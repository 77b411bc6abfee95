// SPDX-License-Identifier: GPL-2.0
#include "symbols/kernel/debug_file.h"

#include <fts.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/files/file.h"
#include "symbols/elf/sections.h"
#include "symbols/files/debuginfod.h"
#include "symbols/files/locate.h"

typedef void symbol_visitor(void *context, const char *name, uint64_t address, int binding);

/* A module's symbol counts from its section. */
static void functions_visit(Elf *elf, symbol_visitor *visit, void *context)
{
	GElf_Shdr header, home;
	GElf_Ehdr file;
	GElf_Sym symbol;

	if (!gelf_getehdr(elf, &file))
		return;
	lsk_elf_for_each_section(section, &header, elf) {
		Elf_Data *table = header.sh_type == SHT_SYMTAB ? elf_getdata(section, NULL) : NULL;

		for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
			const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);

			if (name && *name &&
			    gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &home) &&
			    (home.sh_flags & SHF_EXECINSTR))
				visit(context, name,
				      symbol.st_value + (file.e_type == ET_REL ? home.sh_addr : 0),
				      GELF_ST_BIND(symbol.st_info));
		}
	}
}

static void symbol_add(void *symbols, const char *name, uint64_t address, int binding)
{
	(void)binding;
	g_hash_table_insert(symbols, (char *)name,
			    g_hash_table_contains(symbols, name) ? NULL :
								   GSIZE_TO_POINTER(address));
}

/* It must not look anywhere, as libdwfl's own function would. */
static int nothing_find(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			const char *file, const char *link, GElf_Word crc, char **found)
{
	(void)module, (void)data, (void)name, (void)base;
	(void)file, (void)link, (void)crc, (void)found;
	return -1;
}

/* libdwfl keeps a reference of its own. Asking for the DWARF is what relocates that. */
static Elf *module_relocate(struct lsk_kernel_file *file)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = nothing_find,
						  .section_address = dwfl_offline_section_address };
	int fd = lsk_file_open_regular(file->path);
	Dwfl_Module *module = NULL;
	Dwarf_Addr bias;
	Elf *elf;

	file->relocator = dwfl_begin(&callbacks);
	if (fd >= 0 && file->relocator)
		module = dwfl_report_offline(file->relocator, "", file->path, fd);
	if (!module && fd >= 0)
		close(fd);
	if (!module || dwfl_report_end(file->relocator, NULL, NULL))
		return NULL;
	dwfl_module_getdwarf(module, &bias);
	elf = dwfl_module_getelf(module, &bias);
	return elf ? elf_begin(-1, ELF_C_READ_MMAP_PRIVATE, elf) : NULL;
}

struct lsk_kernel_file *lsk_kernel_file_open(const char *path, const struct lsk_build_id *id)
{
	Elf *elf = lsk_elf_open_matching(lsk_strdup(path), id);
	struct lsk_kernel_file *file;
	GElf_Ehdr header;

	if (!elf)
		return NULL;
	file = lsk_alloc(sizeof(*file));
	file->path = lsk_strdup(path);
	file->symbols = g_hash_table_new(g_str_hash, g_str_equal);
	if (gelf_getehdr(elf, &header) && header.e_type == ET_REL) {
		elf_end(elf);
		elf = module_relocate(file);
	}
	if (!elf) {
		lsk_warn("%s cannot be read: %s", path, dwfl_errmsg(-1));
		lsk_kernel_file_close(file);
		return NULL;
	}
	file->image = lsk_image_open_kernel(elf, path);
	functions_visit(elf, symbol_add, file->symbols);
	return file;
}

void lsk_kernel_file_close(struct lsk_kernel_file *file)
{
	if (!file)
		return;
	g_hash_table_destroy(file->symbols);
	lsk_image_close(file->image);
	dwfl_end(file->relocator);
	free(file->path);
	free(file);
}

/* Frees @path, which may be NULL. A file without debug information adds nothing to the names. */
static struct lsk_kernel_file *candidate_open(char *path, const struct lsk_build_id *id)
{
	Elf *elf = path ? lsk_elf_open_matching(lsk_strdup(path), id) : NULL;
	struct lsk_kernel_file *file =
		lsk_elf_has_section(elf, ".debug_info") ? lsk_kernel_file_open(path, id) : NULL;

	elf_end(elf);
	free(path);
	return file;
}

static struct lsk_kernel_file *by_id_find(const struct lsk_kernel_search *search)
{
	g_autofree char *under_root = lsk_format("%s" LSK_DEBUG_DIRECTORY, search->root);
	const struct lsk_build_id *id = &search->id;

	if (!id->size)
		return NULL;
	return candidate_open(lsk_build_id_path(under_root, id, ".debug"), id) ?:
		       candidate_open(lsk_build_id_path(LSK_DEBUG_DIRECTORY, id, ".debug"), id);
}

/* Where Debian, Fedora and the kernel's own install put it. */
static struct lsk_kernel_file *vmlinux_find(const struct lsk_kernel_search *search)
{
	static const char *const places[][2] = {
		{ LSK_DEBUG_DIRECTORY "/boot/vmlinux-", "" },
		{ LSK_DEBUG_DIRECTORY "/lib/modules/", "/vmlinux" },
		{ "/boot/vmlinux-", "" },
		{ "/lib/modules/", "/build/vmlinux" },
	};
	struct lsk_kernel_file *file = NULL;

	for (size_t i = 0; !file && i < LSK_ARRAY_SIZE(places); i++)
		file = candidate_open(lsk_format("%s%s%s%s", search->root, places[i][0],
						 search->release, places[i][1]),
				      &search->id);
	return file;
}

/* A file has a dash or an underscore where its module has an underscore. */
static bool file_is_of_module(const char *file, const char *module)
{
	g_autofree char *name = lsk_format("[%.*s]", (int)strcspn(file, "."), file);

	return (g_str_has_suffix(file, ".ko") || g_str_has_suffix(file, ".ko.debug")) &&
	       strcmp(g_strdelimit(name, "-", '_'), module) == 0;
}

/* Frees @directory. */
static struct lsk_kernel_file *tree_search(char *directory, const struct lsk_kernel_search *search)
{
	char *roots[] = { directory, NULL };
	FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	struct lsk_kernel_file *file = NULL;
	const FTSENT *entry;

	while (tree && !file && (entry = fts_read(tree))) {
		if (file_is_of_module(entry->fts_name, search->name))
			file = candidate_open(lsk_strdup(entry->fts_path), &search->id);
	}
	if (tree)
		fts_close(tree);
	free(directory);
	return file;
}

/* Beside vmlinux, as a build tree or an unpacked debug package has it. */
static struct lsk_kernel_file *near_vmlinux_find(const struct lsk_kernel_search *search)
{
	g_autofree char *directory = g_path_get_dirname(search->vmlinux);
	g_autofree char *order = lsk_format("%s/modules.order", directory);
	struct lsk_kernel_file *file = NULL;

	if (!access(order, F_OK) || strcmp(basename(directory), search->release) == 0)
		file = tree_search(lsk_strdup(directory), search);
	return file  ?:
		       tree_search(lsk_format("%s/../lib/modules/%s", directory, search->release),
				   search);
}

static struct lsk_kernel_file *module_find(const struct lsk_kernel_search *search)
{
	static const char *const trees[] = { LSK_DEBUG_DIRECTORY "/lib/modules", "/lib/modules" };
	struct lsk_kernel_file *file = search->vmlinux ? near_vmlinux_find(search) : NULL;

	for (size_t i = 0; !file && i < LSK_ARRAY_SIZE(trees); i++)
		file = tree_search(lsk_format("%s%s/%s", search->root, trees[i], search->release),
				   search);
	return file;
}

struct lsk_kernel_file *lsk_kernel_file_find(const struct lsk_kernel_search *search)
{
	struct lsk_kernel_file *file = by_id_find(search);

	/* The release comes from the capture, and must not lead to any other directory. */
	if (!file && g_ascii_isdigit(*search->release) && !strchr(search->release, '/'))
		file = strcmp(search->name, LSK_KERNEL_NAME) == 0 ? vmlinux_find(search) :
								    module_find(search);
	return file ?: candidate_open(lsk_debuginfod_fetch(&search->id, true), &search->id);
}

uint64_t lsk_kernel_file_address(const struct lsk_kernel_file *file, const char *name)
{
	return GPOINTER_TO_SIZE(g_hash_table_lookup(file->symbols, name));
}

struct listing {
	GString *text;
	uint64_t shift;
};

static void symbol_list(void *context, const char *name, uint64_t address, int binding)
{
	const struct listing *listing = context;
	int type = binding == STB_LOCAL ? 't' : 'T';

	g_string_append_printf(listing->text, "%" PRIx64 " %c %s\n", address + listing->shift,
			       binding == STB_WEAK ? 'W' : type, name);
}

char *lsk_kernel_file_format_symbols(const struct lsk_kernel_file *file, uint64_t shift)
{
	struct listing listing = { g_string_new(NULL), shift };

	functions_visit(file->image->elf, symbol_list, &listing);
	return g_string_free(listing.text, false);
}
