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

/* Each has a bit for every address. */
struct scan {
	uint64_t low;
	uint64_t span;
	uint8_t *branched;
	uint8_t *branched_twice;
	uint8_t *taken;
	uint8_t *starts; /* Where a function starts. The others are set only there. */
	uint8_t beyond;	 /* The bits from 24 on that no address of the span has. */
	bool fixed;	 /* Its instructions can hold addresses as plain numbers. */
};

static bool bit_test(const uint8_t *bits, uint64_t bit)
{
	return bits[bit / 8] >> bit % 8 & 1;
}

static void bit_set(uint8_t *bits, uint64_t bit)
{
	bits[bit / 8] |= 1 << bit % 8;
}

static inline bool is_start(const struct scan *scan, uint64_t bit)
{
	return bit < scan->span && bit_test(scan->starts, bit);
}

static inline void address_note(const struct scan *scan, uint64_t address)
{
	if (is_start(scan, address - scan->low))
		bit_set(scan->taken, address - scan->low);
}

static inline void branch_note(const struct scan *scan, uint64_t address)
{
	uint64_t bit = address - scan->low;

	if (is_start(scan, bit))
		bit_set(bit_test(scan->branched, bit) ? scan->branched_twice : scan->branched, bit);
}

/* A bit for each of the 16 @bytes that has @value under @mask. */
static inline unsigned int bytes_match(const uint8_t *bytes, uint8_t mask, uint8_t value)
{
	__m128i masked =
		_mm_and_si128(_mm_loadu_si128((const void *)bytes), _mm_set1_epi8((char)mask));

	return _mm_movemask_epi8(_mm_cmpeq_epi8(masked, _mm_set1_epi8((char)value)));
}

static inline int32_t number_at(const uint8_t *bytes)
{
	int32_t number;

	memcpy(&number, bytes, sizeof(number));
	return number;
}

/* Takes the 32-bit numbers that start at @wanted of the 16 bytes at @code. */
static inline void numbers_scan(const struct scan *scan, const uint8_t *code, uint64_t address,
				unsigned int wanted)
{
	unsigned int branches =
		bytes_match(code - 1, 0xfe, OPCODE_CALL) |
		(bytes_match(code - 2, 0xff, OPCODE_ESCAPE) & bytes_match(code - 1, 0xf0, 0x80));
	unsigned int relatives = bytes_match(code - 1, MODRM_ADDRESSING, MODRM_RIP) & ~branches;
	uint64_t next = address + sizeof(int32_t);

	for (branches &= wanted; branches; branches &= branches - 1) {
		unsigned int at = __builtin_ctz(branches);

		branch_note(scan, next + at + number_at(code + at));
	}
	for (relatives &= wanted; relatives; relatives &= relatives - 1) {
		unsigned int at = __builtin_ctz(relatives);

		address_note(scan, next + at + number_at(code + at));
	}
	if (!scan->fixed)
		return;
	/* Only a number whose top byte is small enough can be an address in the file. */
	wanted &= bytes_match(code + 3, scan->beyond, 0);
	/* And most of those are small constants. */
	if (scan->low > UINT16_MAX)
		wanted &= ~(bytes_match(code + 2, 0xff, 0) & bytes_match(code + 3, 0xff, 0));
	for (; wanted; wanted &= wanted - 1)
		address_note(scan, (uint32_t)number_at(code + __builtin_ctz(wanted)));
}

static void code_scan(const struct scan *scan, const uint8_t *code, size_t size, uint64_t address)
{
	for (size_t at = 1; at + sizeof(int32_t) <= size; at += 16) {
		size_t count = LSK_MIN(size - at - sizeof(int32_t) + 1, 16);
		uint8_t edge[LEAD_BYTES + 16 + sizeof(int32_t)] = { 0 };
		size_t lead = LSK_MIN(at, LEAD_BYTES);

		if (lead == LEAD_BYTES && count == 16) {
			numbers_scan(scan, code + at, address + at, 0xffff);
			continue;
		}
		memcpy(edge + LEAD_BYTES - lead, code + at - lead,
		       lead + count + sizeof(int32_t) - 1);
		numbers_scan(scan, edge + LEAD_BYTES, address + at, (1U << count) - 1);
	}
}

/* This finds tables of pointers, relocations and the symbols that other files can call. */
static void data_scan(const struct scan *scan, const uint8_t *data, size_t size, uint64_t address)
{
	uint64_t word;

	for (size_t at = -address % sizeof(word); at + sizeof(word) <= size; at += sizeof(word)) {
		memcpy(&word, data + at, sizeof(word));
		address_note(scan, word);
	}
}

static bool segments_scan(const struct scan *scan, Elf *elf)
{
	size_t size;
	const uint8_t *file = (const uint8_t *)elf_rawfile(elf, &size);
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		if (!file || segment.p_offset > size || segment.p_filesz > size - segment.p_offset)
			return false;
		if (segment.p_flags & PF_X)
			code_scan(scan, file + segment.p_offset, segment.p_filesz, segment.p_vaddr);
		data_scan(scan, file + segment.p_offset, segment.p_filesz, segment.p_vaddr);
	}
	return true;
}

bool lsk_references_count(struct lsk_image *image)
{
	const struct lsk_extent *extents = image->symtab.extents.items;
	uint64_t last = extents[image->symtab.extents.count - 1].start;
	struct scan scan = { .low = extents[0].start, .span = last - extents[0].start + 1 };
	size_t bytes = scan.span / 8 + 1;
	g_autofree uint8_t *bits = NULL;
	GElf_Ehdr header;

	if (gelf_getclass(image->elf) != ELFCLASS64 || !gelf_getehdr(image->elf, &header) ||
	    !scan.span || scan.span > CODE_SPAN_MAX)
		return false;
	scan.fixed = header.e_type == ET_EXEC;
	scan.beyond = UINT64_MAX << g_bit_storage(LSK_MIN(last, UINT32_MAX)) >> 24;
	scan.starts = bits = lsk_alloc_table(4, bytes);
	scan.branched = bits + bytes;
	scan.branched_twice = bits + 2 * bytes;
	scan.taken = bits + 3 * bytes;
	lsk_vec_for_each(extent, &image->symtab.extents)
		bit_set(scan.starts, extent->start - scan.low);
	if (!segments_scan(&scan, image->elf))
		return false;
	lsk_vec_for_each(extent, &image->symtab.extents) {
		uint64_t bit = extent->start - scan.low;

		extent->branches_in =
			bit_test(scan.branched, bit) + bit_test(scan.branched_twice, bit);
		extent->address_taken = bit_test(scan.taken, bit);
	}
	return true;
}
