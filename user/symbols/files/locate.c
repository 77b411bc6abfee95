// SPDX-License-Identifier: GPL-2.0
#include "symbols/files/locate.h"

#include <string.h>
#include <unistd.h>

#include <elfutils/libdwelf.h>
#include <zlib.h>

#include "base/files/file.h"
#include "base/files/sudo.h"
#include "base/memory.h"
#include "symbols/elf/sections.h"
#include "symbols/files/cache.h"
#include "symbols/files/debuginfod.h"

Elf *lsk_elf_open(const char *path)
{
	int fd = lsk_file_open_regular(path);
	Elf *elf;

	if (fd < 0)
		return NULL;
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD)) {
		lsk_error_set("it is not an ELF file");
		elf_end(elf);
		elf = NULL;
	}
	close(fd);
	return elf;
}

Elf *lsk_elf_open_matching(char *path, const struct lsk_build_id *id)
{
	char found_hex[LSK_BUILD_ID_HEX], wanted_hex[LSK_BUILD_ID_HEX];
	Elf *elf = path ? lsk_elf_open(path) : NULL;
	struct lsk_build_id found;

	free(path);
	if (!elf || !id->size)
		return elf;
	found = id->is_hash ? lsk_build_id_hash(elf) : lsk_build_id_read(elf);
	/* Older releases of perf pad a short id with zeroes. */
	if (found.size && memcmp(found.bytes, id->bytes, sizeof(id->bytes)) == 0)
		return elf;
	lsk_error_set("it was rebuilt since the capture (its %s is %s, and was %s)",
		      id->is_hash ? "SHA-1" : "build id",
		      found.size ? lsk_build_id_format(&found, found_hex) : "none",
		      lsk_build_id_format(id, wanted_hex));
	elf_end(elf);
	return NULL;
}

static Elf *cache_open(const struct lsk_build_id *id)
{
	g_autofree char *cache = lsk_build_id_cache();
	g_autofree char *path = cache ? lsk_build_id_path(cache, id, "") : NULL;
	Elf *elf = path ? lsk_elf_open_matching(lsk_strdup(path), id) : NULL;

	if (elf) {
		lsk_sudo_rights_enter();
		lsk_cache_touch(path);
		lsk_sudo_rights_leave();
	}
	return elf;
}

/* Our cache, perf's, and the servers. The error stays the one about the file itself. */
static Elf *stores_open(const struct lsk_build_id *id)
{
	g_autofree char *error = lsk_strdup(lsk_error_message());
	g_autofree char *perfs = lsk_format("%s/.debug", getenv("HOME") ?: "");
	Elf *elf = cache_open(id);

	if (!elf && !id->is_hash)
		elf = lsk_elf_open_matching(lsk_build_id_path(perfs, id, "/elf"), id);
	if (!elf && !id->is_hash)
		elf = lsk_elf_open_matching(lsk_debuginfod_fetch(id, false), id);
	lsk_error_set("%s", error);
	return elf;
}

Elf *lsk_locate_file(const char *root, const char *path, const struct lsk_build_id *id)
{
	Elf *elf = NULL;

	/* With a build id to check, a file that was merely dropped into the directory will do. */
	if (*root && id->size)
		elf = lsk_elf_open_matching(lsk_build_id_path(root, id, ""), id);
	if (!elf && *root && id->size)
		elf = lsk_elf_open_matching(lsk_format("%s/%s", root, basename(path)), id);
	if (!elf)
		elf = lsk_elf_open_matching(lsk_format("%s%s", root, path), id);
	if (!elf && !*root && id->size)
		elf = stores_open(id);
	return elf;
}

static bool elf_has_crc(Elf *elf, GElf_Word crc)
{
	size_t size;
	const char *bytes = elf_rawfile(elf, &size);

	return bytes && crc32_z(0, (const Bytef *)bytes, size) == crc;
}

static Elf *debuglink_follow(const char *root, const char *path, Elf *elf,
			     const struct lsk_build_id *id)
{
	static const struct {
		const char *before;
		const char *after;
	} places[] = { { "", "" }, { "", ".debug/" }, { LSK_DEBUG_DIRECTORY, "" } };
	int directory = basename(path) - path;
	GElf_Word crc;
	const char *name = dwelf_elf_gnu_debuglink(elf, &crc);

	for (size_t i = 0; name && i < LSK_ARRAY_SIZE(places); i++) {
		Elf *debug =
			lsk_elf_open_matching(lsk_format("%s%s%.*s%s%s", root, places[i].before,
							 directory, path, places[i].after, name),
					      id);

		/* The link may name the file itself, which has the same build id. */
		if (debug && (id->size ? !dwelf_elf_gnu_debuglink(debug, &(GElf_Word){ 0 }) :
					 elf_has_crc(debug, crc)))
			return debug;
		elf_end(debug);
	}
	return NULL;
}

static Elf *build_id_follow(const char *root, const struct lsk_build_id *id)
{
	g_autofree char *directory = lsk_format("%s" LSK_DEBUG_DIRECTORY, root);

	return id->size ? lsk_elf_open_matching(lsk_build_id_path(directory, id, ".debug"), id) :
			  NULL;
}

Elf *lsk_locate_debug_file(const char *root, const char *path, Elf *elf)
{
	struct lsk_build_id id = lsk_build_id_read(elf);
	Elf *debug = build_id_follow(root, &id);

	if (!debug && *root)
		debug = build_id_follow("", &id);
	if (!debug && path)
		debug = debuglink_follow(root, path, elf, &id);
	if (!debug && !lsk_elf_has_section(elf, ".debug_info"))
		debug = lsk_elf_open_matching(lsk_debuginfod_fetch(&id, true), &id);
	return debug;
}

const char *lsk_elf_alt_link(Elf *elf, struct lsk_build_id *id)
{
	const Elf_Data *data = lsk_elf_named_data(elf, ".gnu_debugaltlink");
	size_t name_bytes = data ? strnlen(data->d_buf, data->d_size) + 1 : 0;

	*id = (struct lsk_build_id){ 0 };
	if (!data || name_bytes >= data->d_size)
		return NULL;
	id->size = LSK_MIN(data->d_size - name_bytes, sizeof(id->bytes));
	memcpy(id->bytes, (const char *)data->d_buf + name_bytes, id->size);
	return data->d_buf;
}

/* A relative link starts from wherever the debug file was found. The build id rules out a wrong guess. */
static Elf *alt_link_follow(const char *root, const char *path, Elf *elf, const char *name,
			    const struct lsk_build_id *id)
{
	const struct lsk_build_id own = lsk_build_id_read(elf);
	g_autofree char *directory = lsk_format("%s" LSK_DEBUG_DIRECTORY, root);
	g_autofree char *by_id = own.size ? lsk_build_id_path(directory, &own, ".debug") : NULL;
	char *starts[] = {
		lsk_format("%s%s", root, path),
		lsk_format("%s%.*s.debug/%s", root, (int)(basename(path) - path), path,
			   basename(path)),
		lsk_format("%s%s", directory, path),
		by_id ? realpath(by_id, NULL) : NULL,
	};
	Elf *alt = *name == '/' ? lsk_elf_open_matching(lsk_format("%s%s", root, name), id) : NULL;

	for (size_t i = 0; i < LSK_ARRAY_SIZE(starts); i++) {
		if (!alt && starts[i] && *name != '/')
			alt = lsk_elf_open_matching(
				lsk_format("%.*s%s", (int)(basename(starts[i]) - starts[i]),
					   starts[i], name),
				id);
		free(starts[i]);
	}
	return alt;
}

Elf *lsk_locate_alt_file(const char *root, const char *path, Elf *elf)
{
	struct lsk_build_id id;
	const char *name = lsk_elf_alt_link(elf, &id);
	Elf *alt;

	if (!name)
		return NULL;
	alt = build_id_follow(root, &id) ?: alt_link_follow(root, path ?: "", elf, name, &id);
	if (!alt && *root)
		alt = build_id_follow("", &id) ?: alt_link_follow("", path ?: "", elf, name, &id);
	return alt ?: lsk_elf_open_matching(lsk_debuginfod_fetch(&id, true), &id);
}
