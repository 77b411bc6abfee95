// SPDX-License-Identifier: GPL-2.0
/* perf.data has no kernel symbols and no vDSO, only the build ids to find them by. */
#include <elf.h>
#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#include "base/files/file.h"
#include "format/perf/header.h"

#define FILE_MAX_BYTES (256U << 20)

static bool kernel_is_running(struct lsk_perf_header *header)
{
	const struct lsk_perf_build_id *id = lsk_perf_header_build_id(header, LSK_PERF_KERNEL);
	struct utsname system;
	size_t size;
	g_autofree char *notes =
		id && id->size ? lsk_file_read("/sys/kernel/notes", 1 << 16, &size) : NULL;

	if (notes)
		return memmem(notes, size, id->bytes, id->size);
	return !uname(&system) &&
	       strcmp(system.release, header->strings[LSK_PERF_FEATURE_OSRELEASE] ?: "") == 0 &&
	       strcmp(system.nodename, header->strings[LSK_PERF_FEATURE_HOSTNAME] ?: "") == 0;
}

/* From the cache that perf fills as it records. */
static char *cached_read(struct lsk_perf_header *header, const char *object, const char *file,
			 size_t *size)
{
	const struct lsk_perf_build_id *id = lsk_perf_header_build_id(header, object);
	char hex[2 * LSK_BUILD_ID_MAX + 1] = "";
	const char *home = getenv("HOME");
	g_autofree char *path = NULL;

	if (!id || !home)
		return NULL;
	for (size_t i = 0; i < id->size; i++)
		snprintf(hex + 2 * i, 3, "%02x", id->bytes[i]);
	path = lsk_format("%s/.debug/%s/%s/%s", home, object, hex, file);
	return lsk_file_read(path, FILE_MAX_BYTES, size);
}

uint64_t lsk_kallsyms_address(const char *kallsyms, const char *name)
{
	g_autofree char *ending = lsk_format(" %s\n", name);
	const char *line = strstr(kallsyms, ending);

	if (!line)
		return 0;
	while (line > kallsyms && line[-1] != '\n')
		line--;
	return strtoull(line, NULL, 16);
}

/* Each boot moves the kernel as a whole, but its modules one by one, so those are left out. */
static char *kallsyms_move(char *kallsyms, uint64_t distance, size_t *size)
{
	char *moved = NULL;
	FILE *out = lsk_text_stream(&moved, size);

	while (kallsyms) {
		char *line = strsep(&kallsyms, "\n");
		uint64_t address = strtoull(line, &line, 16);

		if (address && !strchr(line, '\t'))
			fprintf(out, "%" PRIx64 "%s\n", address + distance, line);
	}
	fclose(out);
	return moved;
}

/* Takes @kallsyms. NULL unless it can be relocated to the recorded kernel's address. */
static char *kallsyms_relocate(const struct lsk_perf_header *header, char *kallsyms, size_t *size)
{
	uint64_t address = kallsyms ? lsk_kallsyms_address(kallsyms, header->anchor) : 0;
	char *moved = NULL;

	if (address == header->anchor_address)
		return kallsyms;
	if (address)
		moved = kallsyms_move(kallsyms, header->anchor_address - address, size);
	free(kallsyms);
	return moved;
}

static char *kallsyms_find(struct lsk_perf_header *header, size_t *size)
{
	char *kallsyms = NULL;

	/* perf copied it as it recorded, so its addresses are right. */
	if (header->directory) {
		g_autofree char *path =
			lsk_format("%s/" LSK_PERF_KCORE_DIRECTORY "/kallsyms", header->directory);

		kallsyms = lsk_file_read(path, FILE_MAX_BYTES, size);
	}
	if (kallsyms || !header->anchor_address)
		return kallsyms;
	if (kernel_is_running(header))
		kallsyms = kallsyms_relocate(
			header, lsk_file_read("/proc/kallsyms", FILE_MAX_BYTES, size), size);
	if (kallsyms)
		return kallsyms;
	return kallsyms_relocate(header, cached_read(header, LSK_PERF_KERNEL, "kallsyms", size),
				 size);
}

static char *vdso_find(struct lsk_perf_header *header, size_t *size)
{
	const Elf64_Ehdr *own = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	if (!own || !kernel_is_running(header))
		return cached_read(header, "[vdso]", "vdso", size);
	*size = own->e_shoff + (size_t)own->e_shnum * own->e_shentsize;
	return memcpy(lsk_alloc(*size + 1), own, *size);
}

char *lsk_perf_kernel_find(struct lsk_perf_header *header, enum lsk_chunk_kind kind, size_t *size)
{
	*size = 0;
	if (kind == LSK_CHUNK_KSYMS)
		return kallsyms_find(header, size);
	return kind == LSK_CHUNK_VDSO ? vdso_find(header, size) : NULL;
}
