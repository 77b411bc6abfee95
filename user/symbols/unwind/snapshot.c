// SPDX-License-Identifier: GPL-2.0
#include "symbols/unwind/snapshot.h"

#include "symbols/unwind/callers.h"

#define WORD		sizeof(uint64_t)
#define MAX_INSTRUCTION 15

bool lsk_snapshot_unwind(struct lsk_unwinder *unwinder, const struct lsk_space *space,
			 struct lsk_cfi_cursor cursor, size_t most, lsk_unwound_vec *frames)
{
	bool has_caller = true;

	frames->count = 0;
	while (has_caller && frames->count < most) {
		uint64_t ip = cursor.registers[LSK_REG_IP];
		struct lsk_site *site =
			lsk_unwinder_mapped_site(unwinder, space, ip, !cursor.interrupted);
		const struct lsk_cfi_row *row = site ? lsk_site_row(site) : NULL;

		/* Whatever else the stack holds is the program's data, and must go no further. */
		if (!site && frames->count)
			break;
		has_caller = !cursor.snapshot->i386 && lsk_cfi_step(&cursor, row);
		lsk_vec_push(frames,
			     (struct lsk_unwound){ ip, lsk_cfi_stack_pointer(&cursor), site });
		if (lsk_cfi_is_outermost(row))
			return true;
		if (has_caller && site && site->function->binary->image &&
		    site->function->binary->image->is_go)
			cursor.interrupted = lsk_site_interrupts(site);
	}
	return false;
}

struct lsk_cfi_cursor lsk_retired_cursor(const struct lsk_sample *sample,
					 const struct lsk_user_snapshot *memory)
{
	struct lsk_cfi_cursor cursor = { memory, (1U << LSK_REGS) - 1, .interrupted = true };

	memcpy(cursor.registers, sample->registers, sizeof(cursor.registers));
	/* A system call leaves the stack as it is. */
	if (lsk_address_is_kernel(cursor.registers[LSK_REG_IP]))
		cursor.registers[LSK_REG_IP] = sample->ip;
	return cursor;
}

/* The bytes of the operand that begins with a ModRM byte. @code has two at least. */
static size_t operand_length(const uint8_t *code)
{
	unsigned int mod = code[0] >> 6, rm = code[0] & 7;
	bool has_sib = mod != 3 && rm == 4;

	if (mod == 2 || (!mod && (has_sib ? code[1] & 7 : rm) == 5))
		return 1 + has_sib + sizeof(int32_t);
	return 1 + has_sib + (mod == 1);
}

/* 0 if it is no call. Every build must be able to tell, so this does without the disassembler. */
static size_t call_length(const struct lsk_site *site)
{
	const struct lsk_image *image = site->function->binary->image;
	size_t size = 0, at = 0;
	const uint8_t *code = image ? lsk_image_code(image, site->frame.address, &size) : NULL;

	while (code && at < LSK_MIN(size, MAX_INSTRUCTION) && code[at] &&
	       (code[at] >> 4 == 4 || strchr("\x2e\x3e\x64\x65\x66\x67\xf2", code[at])))
		at++;
	if (!code || at + 3 > size)
		return 0;
	if (code[at] == 0xe8)
		return at + 1 + sizeof(int32_t);
	return code[at] == 0xff && (code[at + 1] >> 3 & 7) == 2 ?
		       at + 1 + operand_length(code + at + 1) :
		       0;
}

bool lsk_site_may_call(const struct lsk_site *site)
{
	return !site->function->binary->image || call_length(site);
}

uint64_t lsk_call_return_address(const struct lsk_site *site, uint64_t address)
{
	return address + (call_length(site) ?: 1);
}

void lsk_retired_undo(struct lsk_unwinder *unwinder, const struct lsk_space *space, uint64_t ip,
		      lsk_unwound_vec *frames)
{
	struct lsk_site *site = lsk_unwinder_mapped_site(unwinder, space, ip, false);
	struct lsk_unwound *all = lsk_vec_reserve(frames, frames->count + 1);

	if (site && lsk_site_may_call(site) && frames->count > 1 &&
	    all[1].ip - ip - 1 < MAX_INSTRUCTION &&
	    (all[0].ip - ip > MAX_INSTRUCTION || call_length(site)))
		memmove(all, all + 1, --frames->count * sizeof(*all));
	else if (site && lsk_site_is_return(site))
		memmove(all + 1, all, frames->count++ * sizeof(*all));
	all[0] = (struct lsk_unwound){ ip, .site = site };
}

/* Linux gives a PEBS record's registers, but with the address of the instruction that left them. */
static bool linux_pebs_unwind(struct lsk_unwinder *unwinder, const struct lsk_space *space,
			      struct lsk_cfi_cursor cursor, size_t most)
{
	uint64_t ip = cursor.registers[LSK_REG_IP];
	const struct lsk_site *site = lsk_unwinder_mapped_site(unwinder, space, ip, false);
	struct lsk_instruction instruction;

	if (!site || !site->function->binary->image ||
	    !lsk_code_decode(site->function->binary->image, site->frame.address, &instruction))
		return false;
	if (instruction.control == LSK_CONTROL_NONE)
		cursor.registers[LSK_REG_IP] += instruction.length;
	else if (instruction.control == LSK_CONTROL_CALL)
		cursor.registers[LSK_REG_SP] += WORD;
	else
		return false;
	if (!lsk_snapshot_unwind(unwinder, space, cursor, most, &unwinder->frames))
		return false;
	unwinder->frames.items[0].ip = ip;
	return true;
}

/* That stack pointer is above the return address, so only a branch record can tell the caller. */
static void linux_return_unwind(struct lsk_unwinder *unwinder, const struct lsk_space *space,
				const struct lsk_sample *sample, struct lsk_cfi_cursor cursor,
				size_t most)
{
	if (sample->nr_branches && sample->branches[0].from == sample->ip) {
		cursor.registers[LSK_REG_IP] = sample->branches[0].to;
		lsk_snapshot_unwind(unwinder, space, cursor, most, &unwinder->frames);
	}
	lsk_retired_undo(unwinder, space, sample->ip, &unwinder->frames);
}

void lsk_sample_unwind(struct lsk_unwinder *unwinder, const struct lsk_space *space,
		       const struct lsk_sample *sample, size_t most)
{
	bool is_precise = sample->exact && !lsk_address_is_kernel(sample->ip);
	bool by_module = strcmp(unwinder->description->driver, "module") == 0;
	lsk_unwound_vec *frames = &unwinder->frames;
	struct lsk_cfi_cursor cursor;

	frames->count = 0;
	if (!lsk_cfi_begin(&cursor, sample->snapshot))
		return;
	/* Unless the skid has overwritten it, the stack still fits the registers of the record. */
	if (is_precise && by_module && sample->registers &&
	    lsk_snapshot_unwind(unwinder, space, lsk_retired_cursor(sample, sample->snapshot), most,
				frames)) {
		lsk_retired_undo(unwinder, space, sample->ip, frames);
		return;
	}
	if (is_precise && !by_module && cursor.registers[LSK_REG_IP] == sample->ip) {
		struct lsk_site *site =
			lsk_unwinder_mapped_site(unwinder, space, sample->ip, false);

		/* In others' files the registers may as well be the interrupt's. */
		if (site && lsk_site_is_return(site) && !sample->ibs_op &&
		    unwinder->description->call_graph == LSK_CALL_GRAPH_UNWIND) {
			linux_return_unwind(unwinder, space, sample, cursor, most);
			return;
		}
		if (linux_pebs_unwind(unwinder, space, cursor, most))
			return;
	}
	lsk_snapshot_unwind(unwinder, space, cursor, most, frames);
}

void lsk_sample_read_snapshot(struct lsk_unwinder *unwinder, const struct lsk_space *space,
			      struct lsk_sample *sample)
{
	uint64_t *addresses;

	lsk_sample_unwind(unwinder, space, sample, LSK_UNWOUND_MAX);
	if (!unwinder->frames.count)
		return;
	addresses = lsk_vec_reserve(&unwinder->addresses, unwinder->frames.count);
	for (size_t i = 0; i < unwinder->frames.count; i++)
		addresses[i] = unwinder->frames.items[i].ip;
	sample->user_stack = addresses;
	sample->nr_user_stack = unwinder->frames.count;
}
