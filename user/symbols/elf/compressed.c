// SPDX-License-Identifier: GPL-2.0
#include "symbols/elf/compressed.h"

#include <lzma.h>
#include <zstd.h>

#include "symbols/elf/sections.h"

#define COMPRESSION_ZSTD 2 /* ELFCOMPRESS_ZSTD, from glibc 2.37 on. */
/* Real sections shrink to about a fifth. */
#define RATIO_MAX	    1024
#define DEBUGDATA_BYTES_MAX (1U << 30)

static int section_inflate(Elf *elf, Elf_Scn *section, GElf_Shdr *header,
			   const GElf_Chdr *compression, lsk_inflated *inflated)
{
	size_t skipped = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT), size;
	const char *name = lsk_elf_section_name(elf, header);
	Elf_Data *data = elf_getdata(section, NULL);
	void *bytes;

	if (!data || compression->ch_size / RATIO_MAX > data->d_size)
		return lsk_fail(LSK_ERR_DATA, "%s claims an impossible size", name);
	bytes = *lsk_vec_push(inflated, lsk_alloc(compression->ch_size));
	size = ZSTD_decompress(bytes, compression->ch_size, (char *)data->d_buf + skipped,
			       data->d_size - skipped);
	if (size != compression->ch_size)
		return lsk_fail(LSK_ERR_DATA, "%s is damaged", name);
	data->d_buf = bytes;
	data->d_size = header->sh_size = size;
	data->d_type = ELF_T_BYTE;
	header->sh_flags &= ~SHF_COMPRESSED;
	gelf_update_shdr(section, header);
	return 0;
}

int lsk_elf_inflate_zstd(Elf *elf, lsk_inflated *inflated)
{
	GElf_Chdr compression;
	GElf_Shdr header;

	lsk_elf_for_each_section(section, &header, elf) {
		if (!(header.sh_flags & SHF_COMPRESSED) || !gelf_getchdr(section, &compression) ||
		    compression.ch_type != COMPRESSION_ZSTD || elf_compress(section, 0, 0) >= 0)
			continue;
		if (section_inflate(elf, section, &header, &compression, inflated))
			return LSK_ERR_DATA;
	}
	return 0;
}

/* The size is only at the stream's end, so the room doubles until it is enough. */
static char *xz_inflate(const Elf_Data *data, size_t *size)
{
	for (size_t room = 8 * data->d_size + 1; room <= DEBUGDATA_BYTES_MAX; room *= 2) {
		g_autofree char *bytes = lsk_alloc(room);
		uint64_t memory = DEBUGDATA_BYTES_MAX;
		size_t taken = 0;
		lzma_ret result;

		*size = 0;
		result = lzma_stream_buffer_decode(&memory, 0, NULL, data->d_buf, &taken,
						   data->d_size, (uint8_t *)bytes, size, room);
		if (result != LZMA_BUF_ERROR)
			return result == LZMA_OK ? g_steal_pointer(&bytes) : NULL;
	}
	return NULL;
}

int lsk_elf_open_debugdata(Elf **symbols, Elf *elf, lsk_inflated *inflated)
{
	const Elf_Data *data = lsk_elf_named_data(elf, ".gnu_debugdata");
	size_t size = 0;
	char *bytes = data ? xz_inflate(data, &size) : NULL;

	*symbols = bytes ? elf_memory(*lsk_vec_push(inflated, bytes), size) : NULL;
	if (!data || elf_kind(*symbols) == ELF_K_ELF)
		return 0;
	elf_end(g_steal_pointer(symbols));
	return lsk_fail(LSK_ERR_DATA, ".gnu_debugdata is damaged");
}

void lsk_inflated_free(lsk_inflated *inflated)
{
	lsk_vec_for_each(bytes, inflated)
		free(*bytes);
	lsk_vec_free(inflated);
}
