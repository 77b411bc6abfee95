// SPDX-License-Identifier: GPL-2.0
#include "symbols/code/references.h"

#include <emmintrin.h>
#include <string.h>

#define CODE_SPAN_MAX (1ULL << 32)

/* The bytes before a distance, which say what it is for. */
#define OPCODE_CALL	 0xe8 /* And 0xe9 is a jump. */
#define OPCODE_ESCAPE	 0x0f /* Then 0x80 to 0x8f is a conditional jump. */
#define MODRM_RIP	 0x05
#define MODRM_ADDRESSING 0xc7
#define LEAD_BYTES	 2
/* A bit for each fills a word. The fewer the loops over such bits, the fewer mispredictions. */
#define BLOCK_BYTES 64

/* Each has a bit for every address of the span, and one more for all others. */
struct scan {
	const uint8_t *file;
	LSK_VEC(GElf_Phdr) segments; /* Those that are loaded. */
	uint64_t low;
	uint64_t span;
	struct branch_bits {
		uint8_t once;
		uint8_t twice;
	} * branched;
	uint8_t *taken;
	uint8_t beyond; /* The bits from 24 on that no address of the span has. */
	bool fixed;	/* Its instructions can hold addresses as plain numbers. */
};

/* What the bytes hold is too random to branch on, so these do not. */
static inline void address_note(const struct scan *scan, uint64_t address)
{
	uint64_t bit = LSK_MIN(address - scan->low, scan->span);

	scan->taken[bit / 8] |= 1 << bit % 8;
}

static inline void branch_note(const struct scan *scan, uint64_t address)
{
	uint64_t bit = LSK_MIN(address - scan->low, scan->span);
	struct branch_bits *bits = &scan->branched[bit / 8];

	bits->twice |= bits->once & 1 << bit % 8;
	bits->once |= 1 << bit % 8;
}

/* A bit for each of the block of @bytes that has @value under @mask. */
static inline uint64_t bytes_match(const uint8_t *bytes, uint8_t mask, uint8_t value)
{
	uint64_t bits = 0;

#pragma GCC unroll 4
	for (size_t at = 0; at < BLOCK_BYTES; at += sizeof(__m128i)) {
		__m128i masked = _mm_and_si128(_mm_loadu_si128((const void *)(bytes + at)),
					       _mm_set1_epi8((char)mask));
		__m128i equal = _mm_cmpeq_epi8(masked, _mm_set1_epi8((char)value));

		bits |= (uint64_t)_mm_movemask_epi8(equal) << at;
	}
	return bits;
}

static inline int32_t number_at(const uint8_t *bytes)
{
	int32_t number;

	memcpy(&number, bytes, sizeof(number));
	return number;
}

/* A bit for each byte of the block at @code that follows the opcode of a direct branch. */
static inline uint64_t branches_match(const uint8_t *code)
{
	return bytes_match(code - 1, 0xfe, OPCODE_CALL) |
	       (bytes_match(code - 2, 0xff, OPCODE_ESCAPE) & bytes_match(code - 1, 0xf0, 0x80));
}

/* Takes the 32-bit numbers that start at @wanted of the block at @code. */
typedef void block_scanner(const struct scan *scan, const uint8_t *code, uint64_t address,
			   uint64_t wanted);

static void branches_scan(const struct scan *restrict scan, const uint8_t *code, uint64_t address,
			  uint64_t wanted)
{
	for (wanted &= branches_match(code); wanted; wanted &= wanted - 1) {
		unsigned int at = __builtin_ctzll(wanted);

		branch_note(scan, address + at + sizeof(int32_t) + number_at(code + at));
	}
}

static void addresses_scan(const struct scan *restrict scan, const uint8_t *code, uint64_t address,
			   uint64_t wanted)
{
	uint64_t relatives = wanted & bytes_match(code - 1, MODRM_ADDRESSING, MODRM_RIP);

	for (; relatives; relatives &= relatives - 1) {
		unsigned int at = __builtin_ctzll(relatives);

		address_note(scan, address + at + sizeof(int32_t) + number_at(code + at));
	}
	if (!scan->fixed)
		return;
	/* Only a number whose top byte is small enough can be an address in the file. */
	wanted &= bytes_match(code + 3, scan->beyond, 0);
	/* And most of those are small constants. */
	if (scan->low > UINT16_MAX)
		wanted &= ~(bytes_match(code + 2, 0xff, 0) & bytes_match(code + 3, 0xff, 0));
	for (; wanted; wanted &= wanted - 1)
		address_note(scan, (uint32_t)number_at(code + __builtin_ctzll(wanted)));
}

static void code_scan(const struct scan *scan, const GElf_Phdr *segment, block_scanner *block_scan)
{
	const uint8_t *code = scan->file + segment->p_offset;
	uint64_t size = segment->p_flags & PF_X ? segment->p_filesz : 0, address = segment->p_vaddr;

	for (size_t at = 1; at + sizeof(int32_t) <= size; at += BLOCK_BYTES) {
		size_t count = LSK_MIN(size - at - sizeof(int32_t) + 1, BLOCK_BYTES);
		uint8_t edge[LEAD_BYTES + BLOCK_BYTES + sizeof(int32_t)];
		size_t lead = LSK_MIN(at, LEAD_BYTES);

		if (lead == LEAD_BYTES && count == BLOCK_BYTES) {
			block_scan(scan, code + at, address + at, UINT64_MAX);
			continue;
		}
		memset(edge, 0, sizeof(edge));
		memcpy(edge + LEAD_BYTES - lead, code + at - lead,
		       lead + count + sizeof(int32_t) - 1);
		block_scan(scan, edge + LEAD_BYTES, address + at,
			   UINT64_MAX >> (BLOCK_BYTES - count));
	}
}

/* This finds tables of pointers, relocations and the symbols that other files can call. */
static void data_scan(const struct scan *scan, const GElf_Phdr *segment)
{
	const uint8_t *data = scan->file + segment->p_offset;
	uint64_t size = segment->p_filesz, word;

	for (size_t at = -segment->p_vaddr % sizeof(word); at + sizeof(word) <= size;
	     at += sizeof(word)) {
		memcpy(&word, data + at, sizeof(word));
		if (word - scan->low < scan->span)
			address_note(scan, word);
	}
}

static bool segments_read(struct scan *scan, Elf *elf)
{
	GElf_Phdr segment;
	size_t size;

	scan->file = (const uint8_t *)elf_rawfile(elf, &size);
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		if (!scan->file || segment.p_offset > size ||
		    segment.p_filesz > size - segment.p_offset)
			return false;
		lsk_vec_push(&scan->segments, segment);
	}
	return true;
}

static void *all_branches_scan(void *data)
{
	const struct scan *scan = data;

	lsk_vec_for_each(segment, &scan->segments)
		code_scan(scan, segment, branches_scan);
	return NULL;
}

/* The two kinds have bits of their own, so they can be sought at the same time. */
static void segments_scan(struct scan *scan)
{
	GThread *helper = g_thread_try_new("lowskid-scan", all_branches_scan, scan, NULL);

	lsk_vec_for_each(segment, &scan->segments) {
		code_scan(scan, segment, addresses_scan);
		data_scan(scan, segment);
	}
	if (helper)
		g_thread_join(helper);
	else
		all_branches_scan(scan);
}

bool lsk_references_count(struct lsk_image *image)
{
	const struct lsk_extent *extents = image->symtab.extents.items;
	uint64_t last = extents[image->symtab.extents.count - 1].start;
	struct scan scan = { .low = extents[0].start, .span = last - extents[0].start + 1 };
	size_t bytes = scan.span / 8 + 1;
	g_autofree uint8_t *bits = NULL;
	GElf_Ehdr header;
	bool is_whole;

	if (gelf_getclass(image->elf) != ELFCLASS64 || !gelf_getehdr(image->elf, &header) ||
	    !scan.span || scan.span > CODE_SPAN_MAX)
		return false;
	scan.fixed = header.e_type == ET_EXEC;
	scan.beyond = UINT64_MAX << g_bit_storage(LSK_MIN(last, UINT32_MAX)) >> 24;
	scan.taken = bits = lsk_alloc_table(bytes, 1 + sizeof(*scan.branched));
	scan.branched = (struct branch_bits *)(bits + bytes);
	is_whole = segments_read(&scan, image->elf);
	if (is_whole)
		segments_scan(&scan);
	lsk_vec_free(&scan.segments);
	lsk_vec_for_each(extent, &image->symtab.extents) {
		uint64_t bit = extent->start - scan.low;
		struct branch_bits branched = scan.branched[bit / 8];

		extent->branches_in =
			(branched.once >> bit % 8 & 1) + (branched.twice >> bit % 8 & 1);
		extent->address_taken = scan.taken[bit / 8] >> bit % 8 & 1;
	}
	return is_whole;
}
