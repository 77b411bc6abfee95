// SPDX-License-Identifier: GPL-2.0
#include "symbols/elf/image.h"

#include <fnmatch.h>
#include <string.h>

#include "symbols/elf/sections.h"
#include "symbols/files/locate.h"

/* The dynamic loader's start has neither a size nor unwind entries, and is shorter than this. */
#define ENTRY_CODE_MAX 128

static uint64_t entry_code_end(const struct lsk_image *image, uint64_t entry)
{
	uint64_t end;

	for (end = entry; end - entry < ENTRY_CODE_MAX; end++) {
		const struct lsk_extent *extent = lsk_symtab_find(&image->symtab, end);

		if (extent && extent->sized)
			break;
	}
	return end;
}

static void entry_find(struct lsk_image *image, uint64_t entry)
{
	const struct lsk_extent *extent = lsk_symtab_find(&image->symtab, entry);

	image->entry = entry;
	image->entry_end = extent && extent->sized ? extent->end : entry_code_end(image, entry);
	if (extent && extent->name)
		return;

	/* So that a whole stack looks the same with and without symbols. */
	lsk_vec_push(&image->symtab.extents,
		     (struct lsk_extent){ entry, image->entry_end, "_start", .sized = true });
	lsk_symtab_finish(&image->symtab);
}

static void debug_files_open(struct lsk_image *image, const char *root, const char *path)
{
	const char *name = root ? path : NULL;

	if (root) {
		image->debug = lsk_locate_debug_file(root, path, image->elf);
		image->alt = lsk_locate_alt_file(root, path, image->debug ?: image->elf);
	}
	if (!image->debug && lsk_elf_open_debugdata(&image->mini, image->elf, &image->inflated) &&
	    name)
		lsk_warn("some symbols of %s cannot be read: %s", name, lsk_error_message());
	image->debug_info = lsk_debug_info_new(
		(struct lsk_debug_files){ name, root, image->elf, image->debug, image->alt });
	if (image->is_go && !image->debug && !lsk_elf_has_section(image->elf, ".debug_info") &&
	    lsk_go_table_open(&image->go, image->elf) && name &&
	    !lsk_elf_has_section(image->elf, ".symtab"))
		lsk_warn("the names in %s cannot be read: %s", name, lsk_error_message());
}

/* Without a @root, it looks for no debug file. */
static struct lsk_image *image_new(const char *root, const char *path, Elf *elf)
{
	struct lsk_image *image = lsk_alloc(sizeof(*image));
	bool interpreted = false;
	GElf_Ehdr header;
	GElf_Phdr segment;

	image->elf = elf;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
			lsk_vec_push(&image->segments, segment);
		interpreted |= segment.p_type == PT_INTERP;
	}
	image->is_loader = path && strncmp(basename(path), "ld-", 3) == 0;
	image->makes_threads = !lsk_elf_has_section(elf, ".gnu.version_r") ||
			       (path && (!fnmatch("libc[.-]*", basename(path), 0) ||
					 !fnmatch("libpthread[.-]*", basename(path), 0)));
	image->is_go = lsk_elf_has_section(elf, ".go.buildinfo");
	debug_files_open(image, root, path);
	image->cfi = dwarf_getcfi_elf(elf);
	lsk_image_read_functions(image);
	if (gelf_getehdr(elf, &header) && header.e_entry &&
	    (image->is_loader || interpreted || header.e_type == ET_EXEC))
		entry_find(image, header.e_entry);
	return image;
}

struct lsk_image *lsk_image_open(const char *root, const char *path, const struct lsk_build_id *id)
{
	Elf *elf = lsk_locate_file(root, path, id);

	return elf ? image_new(root, path, elf) : NULL;
}

struct lsk_image *lsk_image_open_alone(const char *file, const char *path)
{
	Elf *elf = lsk_elf_open(file);

	return elf ? image_new(NULL, path, elf) : NULL;
}

struct lsk_image *lsk_image_open_memory(const char *root, char *bytes, size_t size)
{
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_memory(bytes, size);
	if (elf_kind(elf) == ELF_K_ELF)
		return image_new(root, NULL, elf);
	elf_end(elf);
	return NULL;
}

/* A module has no segments. */
struct lsk_image *lsk_image_open_kernel(Elf *elf, const char *path)
{
	struct lsk_image *image = lsk_alloc(sizeof(*image));
	GElf_Shdr header;

	image->elf = elf;
	image->debug_info = lsk_debug_info_new((struct lsk_debug_files){ path, "", .elf = elf });
	lsk_elf_for_each_section(section, &header, elf) {
		if (header.sh_type == SHT_PROGBITS && (header.sh_flags & SHF_EXECINSTR))
			lsk_vec_push(&image->segments, (GElf_Phdr){ .p_offset = header.sh_offset,
								    .p_vaddr = header.sh_addr,
								    .p_filesz = header.sh_size });
	}
	return image;
}

struct lsk_image *lsk_image_of_code(uint64_t address, uint8_t *bytes, size_t size)
{
	struct lsk_image *image = lsk_alloc(sizeof(*image));

	image->bytes = bytes;
	image->debug_info = lsk_debug_info_new((struct lsk_debug_files){ 0 });
	lsk_vec_push(&image->segments, (GElf_Phdr){ .p_vaddr = address, .p_filesz = size });
	return image;
}

void lsk_image_close(struct lsk_image *image)
{
	if (!image)
		return;
	lsk_debug_info_free(image->debug_info);
	dwarf_cfi_end(image->cfi);
	elf_end(image->debug);
	elf_end(image->alt);
	elf_end(image->mini);
	elf_end(image->elf);
	lsk_inflated_free(&image->inflated);
	lsk_vec_free(&image->segments);
	lsk_vec_free(&image->symtab.extents);
	free(image->bytes);
	free(image);
}

bool lsk_image_offset_to_address(const struct lsk_image *image, uint64_t offset, uint64_t *address)
{
	lsk_vec_for_each(segment, &image->segments) {
		if (offset - segment->p_offset < segment->p_filesz) {
			*address = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

uint64_t lsk_image_address_to_offset(const struct lsk_image *image, uint64_t address)
{
	lsk_vec_for_each(segment, &image->segments) {
		if (address - segment->p_vaddr < segment->p_filesz)
			return address - segment->p_vaddr + segment->p_offset;
	}
	return UINT64_MAX;
}

static bool segment_holds(const struct lsk_image *image, uint64_t address, GElf_Word type,
			  GElf_Word flags)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++) {
		if (segment.p_type == type && (segment.p_flags & flags) == flags &&
		    address - segment.p_vaddr < segment.p_memsz)
			return true;
	}
	return false;
}

bool lsk_image_is_loaded(const struct lsk_image *image, uint64_t address)
{
	return segment_holds(image, address, PT_LOAD, 0);
}

bool lsk_image_is_writable(const struct lsk_image *image, uint64_t address)
{
	return segment_holds(image, address, PT_LOAD, PF_W) &&
	       !segment_holds(image, address, PT_GNU_RELRO, 0);
}

const uint8_t *lsk_image_code(const struct lsk_image *image, uint64_t address, size_t *size)
{
	size_t file_size = SIZE_MAX;
	const char *file = (const char *)image->bytes ?: elf_rawfile(image->elf, &file_size);

	lsk_vec_for_each(segment, &image->segments) {
		uint64_t within = address - segment->p_vaddr;

		if (file && within < segment->p_filesz && segment->p_offset <= file_size &&
		    segment->p_filesz <= file_size - segment->p_offset) {
			*size = segment->p_filesz - within;
			return (const uint8_t *)file + segment->p_offset + within;
		}
	}
	return NULL;
}

Dwarf_Frame *lsk_image_frame(struct lsk_image *image, uint64_t address)
{
	Dwarf_Frame *frame;
	Dwarf_CFI *tables;

	if (image->cfi && !dwarf_cfi_addrframe(image->cfi, address, &frame))
		return frame;
	/* Opening the debug information would inflate all of it. */
	if (!lsk_elf_has_section(image->debug ?: image->elf, ".debug_frame"))
		return NULL;
	tables = dwarf_getcfi(lsk_debug_info_dwarf(image->debug_info));
	return tables && !dwarf_cfi_addrframe(tables, address, &frame) ? frame : NULL;
}

char *lsk_image_source(const struct lsk_image *image, uint64_t address, unsigned int *number)
{
	if (image->go.nr_functions)
		return g_strdup(lsk_go_table_source(&image->go, address, number));
	return lsk_debug_info_source(image->debug_info, address, number);
}

bool lsk_image_is_entry(const struct lsk_image *image, uint64_t address)
{
	return address >= image->entry && address < image->entry_end;
}
