// SPDX-License-Identifier: GPL-2.0
#include "symbols/kernel/kcore.h"

#include <string.h>
#include <unistd.h>

#include "base/files/file.h"

bool lsk_kcore_open(struct lsk_kcore *kcore, const char *path)
{
	int fd = lsk_file_open_regular(path);
	Elf64_Ehdr header = { 0 };
	Elf64_Phdr segment;

	*kcore = (struct lsk_kcore){ .fd = fd };
	if (fd < 0)
		return false;
	if (pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		header.e_phnum = 0;
	for (size_t i = 0; i < header.e_phnum; i++) {
		if (pread(fd, &segment, sizeof(segment), header.e_phoff + i * sizeof(segment)) ==
			    sizeof(segment) &&
		    segment.p_type == PT_LOAD)
			lsk_vec_push(&kcore->segments, segment);
	}
	if (!kcore->segments.count)
		close(fd);
	return kcore->segments.count;
}

void lsk_kcore_close(struct lsk_kcore *kcore)
{
	if (kcore->segments.count)
		close(kcore->fd);
	lsk_vec_free(&kcore->segments);
}

/* The segments of /proc/kcore overlap, and any that holds the address will do. */
size_t lsk_kcore_read(const struct lsk_kcore *kcore, uint64_t address, void *bytes, size_t size)
{
	lsk_vec_for_each(segment, &kcore->segments) {
		uint64_t within = address - segment->p_vaddr;
		ssize_t got;

		if (within >= segment->p_filesz)
			continue;
		got = pread(kcore->fd, bytes, LSK_MIN(size, segment->p_filesz - within),
			    segment->p_offset + within);
		return LSK_MAX(got, 0);
	}
	return 0;
}

char *lsk_kcore_make(const struct lsk_kcore_piece *pieces, size_t count, size_t *size)
{
	const Elf64_Ehdr header = {
		{ ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		.e_type = ET_CORE,
		.e_machine = EM_X86_64,
		.e_version = EV_CURRENT,
		.e_phoff = sizeof(header),
		.e_ehsize = sizeof(header),
		.e_phentsize = sizeof(Elf64_Phdr),
		.e_phnum = LSK_MIN(count, PN_XNUM - 1),
	};
	uint64_t offset = sizeof(header) + header.e_phnum * sizeof(Elf64_Phdr);
	char *bytes = NULL;
	FILE *out = lsk_text_stream(&bytes, size);

	fwrite(&header, sizeof(header), 1, out);
	for (size_t i = 0; i < header.e_phnum; offset += pieces[i++].size) {
		const Elf64_Phdr segment = { PT_LOAD,
					     PF_R | PF_X,
					     offset,
					     pieces[i].address,
					     .p_filesz = pieces[i].size,
					     .p_memsz = pieces[i].size };

		fwrite(&segment, sizeof(segment), 1, out);
	}
	for (size_t i = 0; i < header.e_phnum; i++)
		fwrite(pieces[i].bytes, 1, pieces[i].size, out);
	fclose(out);
	return bytes;
}
