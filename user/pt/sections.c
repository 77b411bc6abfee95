// SPDX-License-Identifier: GPL-2.0
#include "pt/sections.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files/file.h"

static const struct lsk_pt_section *section_add(struct lsk_pt_sections *sections,
						struct lsk_binary *binary, uint64_t offset,
						const void *bytes, size_t size)
{
	int fd = memfd_create("lowskid-code", MFD_CLOEXEC);
	void *copy = MAP_FAILED;
	struct lsk_pt_section *section;

	if (fd >= 0 && !lsk_file_write_all(fd, bytes, size))
		copy = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
	if (copy == MAP_FAILED) {
		lsk_warn("cannot copy the code of %s into memory: %m",
			 binary ? binary->object.name : "the kernel");
		if (fd >= 0)
			close(fd);
		return NULL;
	}
	section = lsk_alloc(sizeof(*section));
	*section = (struct lsk_pt_section){ binary, offset, size, copy, .fd = fd };
	snprintf(section->path, sizeof(section->path), "/proc/self/fd/%d", fd);
	return *lsk_vec_push(&sections->all, section);
}

static void kernel_load(struct lsk_pt_sections *sections)
{
	sections->has_kernel = true;
	lsk_stream_for_each_chunk(chunk, sections->stream, LSK_CHUNK_CODE) {
		g_autofree uint64_t *content = lsk_alloc(chunk->size + 1);

		if (chunk->size > sizeof(*content) &&
		    !lsk_stream_chunk_read(sections->stream, chunk, content) && content[0])
			section_add(sections, NULL, content[0], content + 1,
				    chunk->size - sizeof(*content));
	}
}

static const struct lsk_pt_section *segment_load(struct lsk_pt_sections *sections,
						 struct lsk_binary *binary, uint64_t offset)
{
	const struct lsk_image *image = lsk_binary_image(binary);

	for (size_t i = 0; image && i < image->segments.count; i++) {
		const GElf_Phdr *segment = &image->segments.items[i];
		size_t size;
		const uint8_t *code = lsk_image_code(image, segment->p_vaddr, &size);

		if (code && offset - segment->p_offset < size)
			return section_add(sections, binary, segment->p_offset, code, size);
	}
	return NULL;
}

const struct lsk_pt_section *lsk_pt_sections_find(struct lsk_pt_sections *sections,
						  struct lsk_binary *binary, uint64_t offset)
{
	if (!binary && !sections->has_kernel)
		kernel_load(sections);
	lsk_vec_for_each(section, &sections->all) {
		if (lsk_pt_section_has(*section, binary, offset))
			return *section;
	}
	return binary ? segment_load(sections, binary, offset) : NULL;
}

void lsk_pt_sections_free(struct lsk_pt_sections *sections)
{
	lsk_vec_for_each(section, &sections->all) {
		munmap((void *)(*section)->bytes, (*section)->size);
		close((*section)->fd);
		free(*section);
	}
	lsk_vec_free(&sections->all);
}
