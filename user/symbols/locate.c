// SPDX-License-Identifier: GPL-2.0
#include "symbols/locate.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <elfutils/libdwelf.h>
#include <zlib.h>

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define HEX_SIZE	(2 * LSK_BUILD_ID_MAX + 1)

/* The path comes from a capture, and merely opening a device or a pipe can act or block. */
static Elf *elf_open(const char *path)
{
	struct stat status;
	Elf *elf;
	int fd;

	if (!stat(path, &status) && !S_ISREG(status.st_mode)) {
		lsk_error_set("it is not a regular file");
		return NULL;
	}
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0) {
		lsk_error_set("%m");
		return NULL;
	}
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD)) {
		lsk_error_set("it is not an ELF file");
		elf_end(elf);
		elf = NULL;
	}
	close(fd);
	return elf;
}

static struct lsk_build_id build_id_read(Elf *elf)
{
	struct lsk_build_id id = { 0 };
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

	if (size > 0) {
		id.size = LSK_MIN(size, LSK_BUILD_ID_MAX);
		memcpy(id.bytes, bytes, id.size);
	}
	return id;
}

static const char *build_id_format(const struct lsk_build_id *id, char hex[HEX_SIZE])
{
	for (size_t i = 0; i < id->size; i++)
		snprintf(hex + 2 * i, 3, "%02x", id->bytes[i]);
	return id->size ? hex : "none";
}

/* Frees @path. */
static Elf *elf_open_matching(char *path, const struct lsk_build_id *id)
{
	char found_hex[HEX_SIZE], wanted_hex[HEX_SIZE];
	Elf *elf = elf_open(path);
	struct lsk_build_id found;

	free(path);
	if (!elf || !id->size)
		return elf;
	found = build_id_read(elf);
	/* Older releases of perf pad a short id with zeroes. */
	if (found.size && memcmp(found.bytes, id->bytes, sizeof(id->bytes)) == 0)
		return elf;
	lsk_error_set("it was rebuilt since the capture (its build id is %s, and was %s)",
		      build_id_format(&found, found_hex), build_id_format(id, wanted_hex));
	elf_end(elf);
	return NULL;
}

/* perf keeps what it recorded. The error stays the one about the file itself. */
static Elf *perf_cache_open(const struct lsk_build_id *id)
{
	char *error = lsk_strdup(lsk_error_message());
	const char *home = getenv("HOME");
	char hex[HEX_SIZE];
	Elf *elf = NULL;

	if (home && id->size) {
		build_id_format(id, hex);
		elf = elf_open_matching(
			lsk_format("%s/.debug/.build-id/%.2s/%s/elf", home, hex, hex + 2), id);
	}
	lsk_error_set("%s", error);
	free(error);
	return elf;
}

Elf *lsk_locate_file(const char *root, const char *path, const struct lsk_build_id *id)
{
	Elf *elf = NULL;

	/* With a build id to check, a file that was merely dropped into the directory will do. */
	if (*root && id->size)
		elf = elf_open_matching(lsk_format("%s/%s", root, basename(path)), id);
	elf = elf ?: elf_open_matching(lsk_format("%s%s", root, path), id);
	return elf || *root ? elf : perf_cache_open(id);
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
	} places[] = { { "", "" }, { "", ".debug/" }, { DEBUG_DIRECTORY, "" } };
	int directory = basename(path) - path;
	GElf_Word crc;
	const char *name = dwelf_elf_gnu_debuglink(elf, &crc);

	for (size_t i = 0; name && i < LSK_ARRAY_SIZE(places); i++) {
		Elf *debug = elf_open_matching(lsk_format("%s%s%.*s%s%s", root, places[i].before,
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
	char hex[HEX_SIZE];

	if (!id->size)
		return NULL;
	build_id_format(id, hex);
	return elf_open_matching(
		lsk_format("%s" DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", root, hex, hex + 2),
		id);
}

Elf *lsk_locate_debug_file(const char *root, const char *path, Elf *elf)
{
	struct lsk_build_id id = build_id_read(elf);
	Elf *debug = build_id_follow(root, &id);

	if (!debug && *root)
		debug = build_id_follow("", &id);
	if (!debug && path)
		debug = debuglink_follow(root, path, elf, &id);
	return debug;
}
