// SPDX-License-Identifier: GPL-2.0
#include "format/perf/kcore.h"

#include <elf.h>
#include <string.h>

#include "base/files/file.h"
#include "format/perf/layout.h"

/* Far above the text of any kernel and its modules. */
#define CODE_MAX_BYTES (1U << 30)

void lsk_perf_kcore_open(struct lsk_perf_kcore *kcore, const char *directory,
			 struct lsk_chunks *chunks)
{
	struct lsk_input *file = &kcore->file;
	uint64_t room = CODE_MAX_BYTES;
	Elf64_Phdr segment;
	Elf64_Ehdr header;

	file->name = lsk_format("%s/" LSK_PERF_KCORE_DIRECTORY "/kcore", directory);
	file->fd = lsk_file_open_regular(file->name);
	if (file->fd < 0 || !lsk_input_read(file, 0, &header, sizeof(header)) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
		return;
	for (uint64_t i = 0; i < header.e_phnum; i++) {
		if (!lsk_input_read(file, header.e_phoff + i * sizeof(segment), &segment,
				    sizeof(segment)))
			return;
		if (segment.p_type != PT_LOAD || segment.p_filesz > room)
			continue;
		room -= segment.p_filesz;
		lsk_vec_push(&chunks->index,
			     (struct lsk_chunk){ .kind = LSK_CHUNK_CODE,
						 .stream = kcore->addresses.count,
						 .size = sizeof(uint64_t) + segment.p_filesz,
						 .offset = segment.p_offset });
		lsk_vec_push(&kcore->addresses, segment.p_vaddr);
	}
}

int lsk_perf_kcore_read(struct lsk_perf_kcore *kcore, const struct lsk_chunk *chunk, void *buffer)
{
	uint64_t *words = buffer;

	words[0] = kcore->addresses.items[chunk->stream];
	if (lsk_input_read(&kcore->file, chunk->offset, words + 1, chunk->size - sizeof(*words)))
		return 0;
	lsk_input_damage(&kcore->file, "is cut short, so some of the kernel's code is missing");
	return lsk_fail(LSK_ERR_DATA, "%s", kcore->file.damage);
}

void lsk_perf_kcore_close(struct lsk_perf_kcore *kcore)
{
	if (kcore->file.name)
		lsk_input_close(&kcore->file);
	lsk_vec_free(&kcore->addresses);
}
