// SPDX-License-Identifier: GPL-2.0
/*
 * libdw opens only the path that a skeleton names, and before 0.191 no package. So the unit is copied
 * from wherever it is into a file in memory, and the skeleton names that one while libdw looks.
 */
#include "symbols/elf/split.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "format/cursor.h"
#include "symbols/elf/die.h"
#include "symbols/elf/sections.h"
#include "symbols/files/locate.h"

/* Enough for "/proc/self/fd/" and any number. */
#define PATH_ROOM 32
/* Before its offsets, DWARF 5 has a length, a version and padding. */
#define OFFSETS_HEADER_BYTES 8

/* The first of them are as a package's index numbers them. */
enum section {
	SECTION_INFO = 1,
	SECTION_ABBREV = 3,
	SECTION_LINE,
	SECTION_LOCATIONS,
	SECTION_OFFSETS,
	SECTION_RANGES = 8,
	SECTION_STRINGS,
	SECTIONS
};

struct unit {
	bool is_dwarf_5;
	struct lsk_cursor sections[SECTIONS];
};

static const char *section_name(enum section section, bool is_dwarf_5)
{
	static const char *const names[SECTIONS] = {
		[SECTION_INFO] = ".debug_info.dwo",
		[SECTION_ABBREV] = ".debug_abbrev.dwo",
		[SECTION_LINE] = ".debug_line.dwo",
		[SECTION_LOCATIONS] = ".debug_loclists.dwo",
		[SECTION_OFFSETS] = ".debug_str_offsets.dwo",
		[SECTION_RANGES] = ".debug_rnglists.dwo",
		[SECTION_STRINGS] = ".debug_str.dwo",
	};

	if (!is_dwarf_5 && section == SECTION_LOCATIONS)
		return ".debug_loc.dwo";
	return !is_dwarf_5 && section == SECTION_RANGES ? NULL : names[section];
}

static Elf_Data *section_data(Elf *elf, const char *name)
{
	GElf_Shdr header;

	lsk_elf_for_each_section(section, &header, elf) {
		if (name && (header.sh_flags & SHF_COMPRESSED) &&
		    strcmp(lsk_elf_section_name(elf, &header), name) == 0)
			elf_compress(section, 0, 0);
	}
	return name ? lsk_elf_named_data(elf, name) : NULL;
}

static struct lsk_cursor section_cursor(Elf *elf, const char *name)
{
	const Elf_Data *data = section_data(elf, name);

	return (struct lsk_cursor){ data ? data->d_buf : NULL, .left = data ? data->d_size : 0 };
}

void lsk_split_files_prepare(struct lsk_split_files *files, Elf *elf)
{
	Elf_Data *strings =
		lsk_elf_has_section(elf, ".debug_addr") ? section_data(elf, ".debug_str") : NULL;
	char *copy;

	/* The strings of a file with whole units are many, and none of them is ever changed. */
	if (!strings || !(memmem(strings->d_buf, strings->d_size, ".dwo", sizeof(".dwo"))))
		return;
	copy = *lsk_vec_push(&files->inflated, lsk_alloc(strings->d_size + PATH_ROOM));
	strings->d_buf = memcpy(copy, strings->d_buf, strings->d_size);
	files->strings = strings;
}

void lsk_split_files_free(struct lsk_split_files *files)
{
	elf_end(files->package);
	lsk_inflated_free(&files->inflated);
}

uint64_t lsk_skeleton_id(Dwarf_Die *unit)
{
	uint64_t id = 0;
	uint8_t type = 0;

	dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, &id, NULL, NULL);
	return type == DW_UT_skeleton ? id : 0;
}

/* Not through lsk_die_text(), which would have libdw look for the other half too soon. */
static const char *own_text(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

static const char *dwo_name(Dwarf_Die *skeleton)
{
	return own_text(skeleton, DW_AT_dwo_name) ?: own_text(skeleton, DW_AT_GNU_dwo_name);
}

static void unit_fill(struct unit *unit, Elf *elf)
{
	for (enum section section = 0; section < SECTIONS; section++)
		unit->sections[section] =
			section_cursor(elf, section_name(section, unit->is_dwarf_5));
}

static uint32_t word_at(const void *words, size_t i)
{
	uint32_t word;

	memcpy(&word, (const char *)words + i * sizeof(word), sizeof(word));
	return word;
}

/* The index has a hash table of ids, and then each unit's offset and size in each section. */
static bool package_slice(struct unit *unit, Elf *package, uint64_t id)
{
	struct lsk_cursor index = section_cursor(package, ".debug_cu_index");
	const uint32_t version = lsk_cursor_u32(&index), columns = lsk_cursor_u32(&index);
	const uint32_t units = lsk_cursor_u32(&index), slots = lsk_cursor_u32(&index);
	const char *ids = lsk_cursor_take(&index, slots, sizeof(id));
	const void *rows = lsk_cursor_take(&index, slots, sizeof(uint32_t));
	const void *kinds = lsk_cursor_take(&index, columns, sizeof(uint32_t));
	const void *offsets = lsk_cursor_take(&index, (size_t)units * columns, sizeof(uint32_t));
	const void *sizes = lsk_cursor_take(&index, (size_t)units * columns, sizeof(uint32_t));
	size_t row = 0;

	for (size_t i = 0; version && !index.overrun && i < slots; i++) {
		if (memcmp(ids + i * sizeof(id), &id, sizeof(id)) == 0)
			row = word_at(rows, i);
	}
	if (!row || row > units)
		return false;
	unit_fill(unit, package);
	for (enum section section = 0; section < SECTION_STRINGS; section++) {
		struct lsk_cursor whole = unit->sections[section];

		unit->sections[section].left = 0;
		for (size_t i = 0, cell = (row - 1) * columns; i < columns; i++, cell++) {
			if (word_at(kinds, i) == section &&
			    (uint64_t)word_at(offsets, cell) + word_at(sizes, cell) <= whole.left)
				unit->sections[section] =
					(struct lsk_cursor){ whole.at + word_at(offsets, cell),
							     .left = word_at(sizes, cell) };
		}
	}
	return true;
}

/* A package's strings are those of all its units. */
static void strings_narrow(struct unit *unit, GByteArray *offsets, GByteArray *strings)
{
	const struct lsk_cursor all = unit->sections[SECTION_STRINGS];
	struct lsk_cursor *old = &unit->sections[SECTION_OFFSETS];

	if (unit->is_dwarf_5 && old->left >= OFFSETS_HEADER_BYTES)
		g_byte_array_append(offsets, lsk_cursor_take(old, OFFSETS_HEADER_BYTES, 1),
				    OFFSETS_HEADER_BYTES);
	while (old->left >= sizeof(uint32_t)) {
		uint32_t offset = lsk_cursor_u32(old), moved = strings->len;

		g_byte_array_append(offsets, (const guint8 *)&moved, sizeof(moved));
		if (offset < all.left)
			g_byte_array_append(strings, (const guint8 *)all.at + offset,
					    strnlen(all.at + offset, all.left - offset));
		g_byte_array_append(strings, (const guint8 *)"", 1);
	}
	*old = (struct lsk_cursor){ (char *)offsets->data, .left = offsets->len };
	unit->sections[SECTION_STRINGS] =
		(struct lsk_cursor){ (char *)strings->data, .left = strings->len };
}

static void section_add(Elf *elf, GString *names, const char *name, Elf64_Word type,
			const void *bytes, size_t size)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = elf_newdata(section);
	Elf64_Shdr *header = elf64_getshdr(section);

	if (!data || !header)
		return;
	*header = (Elf64_Shdr){ .sh_name = names->len, .sh_type = type };
	g_string_append_len(names, name, strlen(name) + 1);
	data->d_buf = type == SHT_STRTAB ? names->str : (void *)bytes;
	data->d_size = type == SHT_STRTAB ? names->len : size;
	data->d_align = 1;
}

static int unit_write(const struct unit *unit)
{
	int fd = memfd_create("lowskid-dwo", MFD_CLOEXEC);
	Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_WRITE, NULL);
	Elf64_Ehdr *header = elf64_newehdr(elf);
	g_autoptr(GString) names = g_string_new_len("", 1);
	bool is_written = false;

	if (header) {
		header->e_ident[EI_DATA] = ELFDATA2LSB;
		header->e_type = ET_REL;
		header->e_machine = EM_X86_64;
		header->e_shstrndx = 1;
		for (enum section section = 0; section < SECTIONS; section++) {
			const struct lsk_cursor *content = &unit->sections[section];

			if (!content->left)
				continue;
			section_add(elf, names, section_name(section, unit->is_dwarf_5),
				    SHT_PROGBITS, content->at, content->left);
			header->e_shstrndx++;
		}
		section_add(elf, names, ".shstrtab", SHT_STRTAB, NULL, 0);
		is_written = elf_update(elf, ELF_C_WRITE) > 0;
	}
	elf_end(elf);
	if (is_written)
		return fd;
	if (fd >= 0)
		close(fd);
	return lsk_fail(-1, "cannot copy it into memory");
}

static int packed_extract(struct lsk_split_files *files, struct unit unit, uint64_t id)
{
	g_autoptr(GByteArray) offsets = g_byte_array_new(), strings = g_byte_array_new();
	const char *const prefixes[] = { "", LSK_DEBUG_DIRECTORY };

	for (size_t i = 0; !files->is_package_searched && i < LSK_ARRAY_SIZE(prefixes); i++) {
		g_autofree char *path =
			lsk_format("%s%s%s.dwp", files->root, prefixes[i], files->path);

		files->package = files->package ?: lsk_elf_open(path);
	}
	if (!files->is_package_searched && lsk_elf_inflate_zstd(files->package, &files->inflated))
		lsk_warn("%s.dwp cannot be read: %s", files->path, lsk_error_message());
	files->is_package_searched = true;
	if (!package_slice(&unit, files->package, id))
		return -1;
	strings_narrow(&unit, offsets, strings);
	return unit_write(&unit);
}

/* With -fdebug-types-section each type has a section of its own, and the unit has the last. */
static void info_choose(struct unit *unit, Elf *elf)
{
	GElf_Shdr header;

	lsk_elf_for_each_section(section, &header, elf) {
		const Elf_Data *data;

		if (strcmp(lsk_elf_section_name(elf, &header), ".debug_info.dwo") != 0)
			continue;
		data = elf_getdata(section, NULL);
		if (data && data->d_buf)
			unit->sections[SECTION_INFO] =
				(struct lsk_cursor){ data->d_buf, .left = data->d_size };
	}
}

/* Frees @path. The id is in the unit's header or its first DIE, and a file of another build lacks it. */
static int loose_extract(char *path, struct unit unit, uint64_t id, bool *is_stale)
{
	Elf *elf = lsk_elf_open(path);
	lsk_inflated inflated = { 0 };
	const struct lsk_cursor *info = &unit.sections[SECTION_INFO];
	int fd = -1;

	free(path);
	if (elf && !lsk_elf_inflate_zstd(elf, &inflated)) {
		unit_fill(&unit, elf);
		info_choose(&unit, elf);
		if (info->left && memmem(info->at, info->left, &id, sizeof(id)))
			fd = unit_write(&unit);
	}
	*is_stale |= elf && fd < 0;
	elf_end(elf);
	lsk_inflated_free(&inflated);
	return fd;
}

int lsk_split_unit_extract(struct lsk_split_files *files, Dwarf_Die *skeleton)
{
	const char *name = dwo_name(skeleton), *directory = own_text(skeleton, DW_AT_comp_dir);
	const char *root = files->root, *path = files->path;
	const uint64_t id = lsk_skeleton_id(skeleton);
	Dwarf_Half version = 0;
	struct unit unit = { 0 };
	g_autofree char *built = NULL;
	bool is_stale = false;
	int fd;

	if (!name || !root || !path)
		return lsk_fail(-1, "a unit does not name its file");
	dwarf_cu_info(skeleton->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL);
	unit.is_dwarf_5 = version >= 5;
	built = *name == '/' ? lsk_strdup(name) : lsk_format("%s/%s", directory ?: ".", name);

	fd = *root ? loose_extract(lsk_format("%s" LSK_SPLIT_TREE "/%016" PRIx64 ".dwo", root, id),
				   unit, id, &is_stale) :
		     -1;
	if (fd < 0)
		fd = packed_extract(files, unit, id);
	if (fd < 0)
		fd = loose_extract(lsk_format("%s%s", root, built), unit, id, &is_stale);
	/* The build's directory may have moved, with the binary in it. */
	for (const char *tail = name; fd < 0 && tail; tail = strchr(tail + 1, '/'))
		fd = loose_extract(
			lsk_format("%s%.*s%s", root, (int)(basename(path) - path), path, tail),
			unit, id, &is_stale);
	if (fd < 0)
		return lsk_fail(-1, "%s is %s, and no %s.dwp has it", built,
				is_stale ? "of another build" : "missing", basename(path));
	return fd;
}

int lsk_split_unit_open(struct lsk_split_files *files, Dwarf_Die *skeleton, Dwarf_Die *split)
{
	char *name = (char *)dwo_name(skeleton), saved[PATH_ROOM];
	int fd = lsk_split_unit_extract(files, skeleton);

	if (fd < 0)
		return LSK_ERR_DATA;
	/* A name that lies elsewhere cannot be changed, and libdw may still find its file. */
	if (files->strings &&
	    (uintptr_t)name - (uintptr_t)files->strings->d_buf >= files->strings->d_size)
		name = NULL;
	if (files->strings && name) {
		memcpy(saved, name, sizeof(saved));
		snprintf(name, sizeof(saved), "/proc/self/fd/%d", fd);
	}
	*split = (Dwarf_Die){ 0 };
	dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, split, NULL, NULL, NULL);
	if (files->strings && name)
		memcpy(name, saved, sizeof(saved));
	close(fd);
	return split->addr ? 0 : lsk_fail(LSK_ERR_DATA, "%s is damaged", dwo_name(skeleton));
}
