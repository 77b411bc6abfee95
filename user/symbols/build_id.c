// SPDX-License-Identifier: GPL-2.0
#include "symbols/build_id.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <elfutils/libdwelf.h>

#include "base/memory.h"
#include "base/sudo.h"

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
	return lsk_format("%s/.build-id/%.2s/%s%s", directory, hex, hex + 2, suffix);
}

char *lsk_build_id_cache(void)
{
	return lsk_user_cache_path("lowskid/binaries");
}
