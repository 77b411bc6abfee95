// SPDX-License-Identifier: GPL-2.0
#include "symbols/elf/usdt.h"

#include <string.h>

#include "format/cursor.h"
#include "symbols/elf/sections.h"

#define NOTE_OWNER "stapsdt"
#define NOTE_TYPE  3

static uint64_t data_offset(Elf *elf, uint64_t address)
{
	GElf_Phdr segment;

	for (int i = 0; address && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
			return address - segment.p_vaddr + segment.p_offset;
	}
	return 0;
}

static const char *text_take(struct lsk_cursor *cursor)
{
	return lsk_cursor_take(cursor, strnlen(cursor->at, cursor->left) + 1, 1);
}

static void note_take(lsk_usdt_vec *probes, Elf *elf, struct lsk_cursor note)
{
	struct lsk_usdt probe = { .address = lsk_cursor_u64(&note) };

	/* The address of a section, by which a file that was prelinked would have moved. */
	lsk_cursor_u64(&note);
	probe.semaphore = data_offset(elf, lsk_cursor_u64(&note));
	probe.provider = note.overrun ? NULL : text_take(&note);
	probe.name = note.overrun ? NULL : text_take(&note);
	probe.arguments = note.overrun ? NULL : text_take(&note);
	if (!note.overrun)
		lsk_vec_push(probes, probe);
}

void lsk_usdts_read(lsk_usdt_vec *probes, const struct lsk_image *image)
{
	GElf_Shdr header;

	lsk_elf_for_each_section(section, &header, image->elf) {
		Elf_Data *data = header.sh_type == SHT_NOTE ? elf_getdata(section, NULL) : NULL;
		size_t at = 0, owner, content;
		GElf_Nhdr note;

		while (data && (at = gelf_getnote(data, at, &note, &owner, &content))) {
			const char *bytes = data->d_buf;

			if (note.n_type == NOTE_TYPE && note.n_namesz == sizeof(NOTE_OWNER) &&
			    memcmp(bytes + owner, NOTE_OWNER, sizeof(NOTE_OWNER)) == 0)
				note_take(probes, image->elf,
					  (struct lsk_cursor){ bytes + content,
							       .left = note.n_descsz });
		}
	}
}
