// SPDX-License-Identifier: GPL-2.0
/* The layout is that of pcHeader and _func in Go's runtime/symtab.go and runtime2.go. */
#include "symbols/elf/go_table.h"

#include <string.h>

#include "base/containers/search.h"
#include "symbols/elf/sections.h"

/* A magic number, padding, and the sizes of an instruction's unit and of a pointer. */
#define SIGNATURE_1_18	"\xf0\xff\xff\xff\0\0\1\10"
#define SIGNATURE_1_20	"\xf1\xff\xff\xff\0\0\1\10"
#define SIGNATURE_BYTES 8

/* The words of a function's entry. */
enum {
	FUNCTION_NAME = 1,
	FUNCTION_FILES = 5,
	FUNCTION_LINES,
	FUNCTION_UNIT = 8,
};

static struct lsk_cursor cursor_from(struct lsk_cursor cursor, uint64_t offset)
{
	lsk_cursor_take(&cursor, offset, 1);
	return cursor;
}

/* 0 beyond the end. */
static uint32_t word_at(struct lsk_cursor cursor, uint64_t index)
{
	lsk_cursor_take(&cursor, index, sizeof(uint32_t));
	return lsk_cursor_u32(&cursor);
}

static const char *text_at(struct lsk_cursor cursor, uint64_t offset)
{
	cursor = cursor_from(cursor, offset);
	return !cursor.overrun && memchr(cursor.at, 0, cursor.left) ? cursor.at : NULL;
}

static bool header_read(struct lsk_go_table *table, struct lsk_cursor whole)
{
	struct lsk_cursor *const parts[] = { &table->names, &table->units, &table->files,
					     &table->values, &table->functions };
	struct lsk_cursor header = cursor_from(whole, SIGNATURE_BYTES);

	table->nr_functions = lsk_cursor_u64(&header);
	lsk_cursor_u64(&header);
	table->text = lsk_cursor_u64(&header);
	for (size_t i = 0; i < LSK_ARRAY_SIZE(parts); i++)
		*parts[i] = cursor_from(whole, lsk_cursor_u64(&header));
	return !header.overrun && !table->functions.overrun && table->nr_functions &&
	       table->nr_functions < table->functions.left / (2 * sizeof(uint32_t));
}

/* An external linker merges the table into another section. */
static bool section_search(struct lsk_go_table *table, const Elf_Data *data)
{
	const char *bytes = data ? data->d_buf : NULL;

	for (size_t at = 0; bytes && at + SIGNATURE_BYTES <= data->d_size; at += SIGNATURE_BYTES) {
		if ((memcmp(bytes + at, SIGNATURE_1_18, SIGNATURE_BYTES) == 0 ||
		     memcmp(bytes + at, SIGNATURE_1_20, SIGNATURE_BYTES) == 0) &&
		    header_read(table,
				(struct lsk_cursor){ bytes + at, .left = data->d_size - at }))
			return true;
	}
	return false;
}

int lsk_go_table_open(struct lsk_go_table *table, Elf *elf)
{
	uint64_t text = 0;
	bool is_found = false;
	GElf_Shdr header;

	lsk_elf_for_each_section(section, &header, elf) {
		const char *name = lsk_elf_section_name(elf, &header);

		if (strcmp(name, ".text") == 0)
			text = header.sh_addr;
		if (!is_found && (strstr(name, ".gopclntab") || strcmp(name, ".data.rel.ro") == 0))
			is_found = section_search(table, elf_getdata(section, NULL));
	}
	/* From Go 1.26 on, the header does not say. */
	table->text = table->text ?: text;
	if (is_found)
		return 0;
	*table = (struct lsk_go_table){ 0 };
	return lsk_fail(LSK_ERR_DATA, "its pclntab is not in the form of Go 1.18 and later");
}

static uint64_t function_start(const struct lsk_go_table *table, uint64_t index)
{
	return table->text + word_at(table->functions, 2 * index);
}

static struct lsk_cursor function_at(const struct lsk_go_table *table, uint64_t index)
{
	return cursor_from(table->functions, word_at(table->functions, 2 * index + 1));
}

void lsk_go_table_add_functions(const struct lsk_go_table *table, struct lsk_symtab *symtab)
{
	for (uint64_t i = 0; i < table->nr_functions; i++) {
		const struct lsk_extent extent = {
			function_start(table, i), function_start(table, i + 1),
			text_at(table->names, word_at(function_at(table, i), FUNCTION_NAME)),
			.binding = LSK_BINDING_GLOBAL, .sized = true
		};

		if (extent.name && *extent.name && extent.end > extent.start)
			lsk_vec_push(&symtab->extents, extent);
	}
}

static uint32_t varint_take(struct lsk_cursor *cursor)
{
	const uint8_t *byte;
	uint32_t value = 0;

	for (int shift = 0; shift < 32 && (byte = lsk_cursor_take(cursor, 1, 1)); shift += 7) {
		value |= (uint32_t)(*byte & 0x7f) << shift;
		if (*byte < 0x80)
			break;
	}
	return value;
}

/* Pairs of a zigzag change of the value, and the bytes for which that holds. -1 if none does. */
static int64_t value_find(const struct lsk_go_table *table, uint32_t offset, uint64_t within)
{
	struct lsk_cursor pairs = cursor_from(table->values, offset);
	int64_t value = -1;

	for (uint64_t end = 0; offset;) {
		uint32_t change = varint_take(&pairs);

		if (pairs.overrun || (!change && end))
			break;
		value += change & 1 ? ~(int64_t)(change >> 1) : (int64_t)(change >> 1);
		end += varint_take(&pairs);
		if (within < end)
			return value;
	}
	return -1;
}

const char *lsk_go_table_source(const struct lsk_go_table *table, uint64_t address,
				unsigned int *number)
{
	size_t after =
		lsk_count_before(i, table->nr_functions, function_start(table, i) <= address);
	struct lsk_cursor function;
	int64_t file, line;

	if (!after)
		return NULL;
	function = function_at(table, after - 1);
	address -= function_start(table, after - 1);
	file = value_find(table, word_at(function, FUNCTION_FILES), address);
	line = value_find(table, word_at(function, FUNCTION_LINES), address);
	if (file < 0 || line < 0)
		return NULL;
	*number = line;
	return text_at(table->files,
		       word_at(table->units, word_at(function, FUNCTION_UNIT) + file));
}
