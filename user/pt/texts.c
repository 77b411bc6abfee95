// SPDX-License-Identifier: GPL-2.0
#include "pt/texts.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files/file.h"

static const struct lsk_text *text_add(struct lsk_texts *texts, struct lsk_binary *binary,
				       uint64_t offset, const void *bytes, size_t size)
{
	int fd = memfd_create("lowskid-code", MFD_CLOEXEC);
	void *copy = MAP_FAILED;
	struct lsk_text *text;

	if (fd >= 0 && !lsk_file_write_all(fd, bytes, size))
		copy = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
	if (copy == MAP_FAILED) {
		lsk_warn("cannot hold the code of %s: %m",
			 binary ? binary->object.name : "the kernel");
		if (fd >= 0)
			close(fd);
		return NULL;
	}
	text = lsk_alloc(sizeof(*text));
	*text = (struct lsk_text){ binary, offset, size, copy, .fd = fd };
	snprintf(text->path, sizeof(text->path), "/proc/self/fd/%d", fd);
	return *lsk_vec_push(&texts->all, text);
}

static void kernel_load(struct lsk_texts *texts)
{
	texts->has_kernel = true;
	lsk_stream_for_each_chunk(chunk, texts->stream, LSK_CHUNK_CODE) {
		uint64_t *content = lsk_alloc(chunk->size + 1);

		if (chunk->size > sizeof(*content) &&
		    !lsk_stream_chunk_read(texts->stream, chunk, content) && content[0])
			text_add(texts, NULL, content[0], content + 1,
				 chunk->size - sizeof(*content));
		free(content);
	}
}

static const struct lsk_text *segment_load(struct lsk_texts *texts, struct lsk_binary *binary,
					   uint64_t offset)
{
	const struct lsk_image *image = lsk_binary_image(binary);

	for (size_t i = 0; image && i < image->segments.count; i++) {
		const GElf_Phdr *segment = &image->segments.items[i];
		size_t size;
		const uint8_t *code = lsk_image_code(image, segment->p_vaddr, &size);

		if (code && offset - segment->p_offset < size)
			return text_add(texts, binary, segment->p_offset, code, size);
	}
	return NULL;
}

const struct lsk_text *lsk_texts_find(struct lsk_texts *texts, struct lsk_binary *binary,
				      uint64_t offset)
{
	if (!binary && !texts->has_kernel)
		kernel_load(texts);
	lsk_vec_for_each(text, &texts->all) {
		if (lsk_text_has(*text, binary, offset))
			return *text;
	}
	return binary ? segment_load(texts, binary, offset) : NULL;
}

void lsk_texts_free(struct lsk_texts *texts)
{
	lsk_vec_for_each(text, &texts->all) {
		munmap((void *)(*text)->bytes, (*text)->size);
		close((*text)->fd);
		free(*text);
	}
	lsk_vec_free(&texts->all);
}
