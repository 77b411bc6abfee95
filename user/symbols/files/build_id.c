// SPDX-License-Identifier: GPL-2.0
#include "symbols/files/build_id.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <elfutils/libdwelf.h>
#include <glib.h>

#include "base/files/sudo.h"
#include "base/memory.h"
#include "format/cursor.h"

struct lsk_build_id lsk_build_id_read(Elf *elf)
{
	struct lsk_build_id id = { 0 };
	const void *bytes;
	ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

	if (size > 0) {
		id.size = LSK_MIN(size, LSK_BUILD_ID_MAX);
		memcpy(id.bytes, bytes, id.size);
	}
	return id;
}

struct lsk_build_id lsk_build_id_read_file(int fd)
{
	struct lsk_build_id id;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	id = lsk_build_id_read(elf);
	elf_end(elf);
	return id;
}

struct lsk_build_id lsk_build_id_find_in_notes(const char *notes, size_t size)
{
	struct lsk_cursor cursor = { notes, .left = size };
	struct lsk_build_id id = { 0 };

	while (cursor.left && !id.size) {
		uint64_t name_size = lsk_cursor_u32(&cursor), id_size = lsk_cursor_u32(&cursor);
		uint32_t type = lsk_cursor_u32(&cursor);
		const char *name = lsk_cursor_take(&cursor, (name_size + 3) / 4, 4);
		const char *bytes = lsk_cursor_take(&cursor, (id_size + 3) / 4, 4);

		if (cursor.overrun || type != NT_GNU_BUILD_ID ||
		    name_size != sizeof(ELF_NOTE_GNU) || memcmp(name, ELF_NOTE_GNU, name_size) != 0)
			continue;
		id.size = LSK_MIN(id_size, LSK_BUILD_ID_MAX);
		memcpy(id.bytes, bytes, id.size);
	}
	return id;
}

struct lsk_build_id lsk_build_id_parse(const char *hex)
{
	struct lsk_build_id id = { 0 };

	for (; id.size < LSK_BUILD_ID_MAX && g_ascii_isxdigit(hex[0]) && g_ascii_isxdigit(hex[1]);
	     hex += 2)
		id.bytes[id.size++] =
			g_ascii_xdigit_value(hex[0]) << 4 | g_ascii_xdigit_value(hex[1]);
	return id;
}

/* Frees @checksum. */
static struct lsk_build_id checksum_finish(GChecksum *checksum)
{
	struct lsk_build_id id = { .size = sizeof(id.bytes), .is_hash = true };

	g_checksum_get_digest(checksum, id.bytes, &id.size);
	g_checksum_free(checksum);
	return id;
}

struct lsk_build_id lsk_build_id_hash(Elf *elf)
{
	GChecksum *checksum = g_checksum_new(G_CHECKSUM_SHA1);
	size_t size = 0;
	const char *bytes = elf_rawfile(elf, &size);

	g_checksum_update(checksum, (const guchar *)bytes, (gssize)size);
	return checksum_finish(checksum);
}

/* Not through a mapping, which would end the recorder if the file were cut meanwhile. */
struct lsk_build_id lsk_build_id_hash_file(int fd)
{
	GChecksum *checksum = g_checksum_new(G_CHECKSUM_SHA1);
	struct lsk_build_id id;
	guchar buffer[1 << 16];
	ssize_t size;

	for (off_t at = 0; (size = TEMP_FAILURE_RETRY(pread(fd, buffer, sizeof(buffer), at))) > 0;
	     at += size)
		g_checksum_update(checksum, buffer, size);
	id = checksum_finish(checksum);
	return size ? (struct lsk_build_id){ 0 } : id;
}

const char *lsk_build_id_format(const struct lsk_build_id *id, char hex[LSK_BUILD_ID_HEX])
{
	*hex = '\0';
	for (size_t i = 0; i < id->size; i++)
		snprintf(hex + 2 * i, 3, "%02x", id->bytes[i]);
	return hex;
}

char *lsk_build_id_path(const char *directory, const struct lsk_build_id *id, const char *suffix)
{
	char hex[LSK_BUILD_ID_HEX] = "";

	lsk_build_id_format(id, hex);
	return lsk_format("%s/%s/%.2s/%s%s", directory,
			  id->is_hash ? LSK_HASH_TREE : LSK_BUILD_ID_TREE, hex, hex + 2, suffix);
}

char *lsk_build_id_cache(void)
{
	return lsk_user_cache_path("lowskid/binaries");
}
