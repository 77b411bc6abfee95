// SPDX-License-Identifier: GPL-2.0
#include "symbols/unwind/skid.h"

#include "symbols/unwind/callers.h"
#include "symbols/unwind/snapshot.h"

#define MAX_CALL_BYTES 15
/* The search for a way through the code gives up after this many. */
#define MAX_INSTRUCTIONS 512

/* For code that cannot be read, or has too many ways. */
static bool site_may_lead(const struct lsk_site *from, const struct lsk_site *to)
{
	return from->function == to->function &&
	       (from->function->extent || from->frame.address <= to->frame.address);
}

/* Whether control can pass between the two by conditional branches alone, which are not recorded. */
static bool site_leads(const struct lsk_site *from, const struct lsk_site *to)
{
	const struct lsk_image *image = from->function->binary->image;
	uint64_t waiting[MAX_INSTRUCTIONS + 1] = { from->frame.address };
	struct lsk_map seen = { 0 };
	size_t count = 1;
	bool leads = false;

	if (from->function->binary != to->function->binary)
		return false;
	while (count && !leads) {
		uint64_t address = waiting[--count];
		struct lsk_instruction instruction;

		leads = address == to->frame.address;
		if (leads || lsk_map_insert(&seen, address)->number++)
			continue;
		if (!image || seen.count > MAX_INSTRUCTIONS ||
		    !lsk_code_decode(image, address, &instruction)) {
			leads = site_may_lead(from, to);
			break;
		}
		if (instruction.control == LSK_CONTROL_CONDITIONAL)
			waiting[count++] = instruction.target;
		if (instruction.control == LSK_CONTROL_NONE ||
		    instruction.control == LSK_CONTROL_CONDITIONAL ||
		    instruction.control == LSK_CONTROL_SYSTEM)
			waiting[count++] = address + instruction.length;
	}
	lsk_map_free(&seen);
	return leads;
}

/* How many branches were recorded since the instruction last ran, or SIZE_MAX. */
static size_t branches_since(struct lsk_unwinder *unwinder, const struct lsk_space *space,
			     const struct lsk_sample *sample, uint64_t now)
{
	const struct lsk_site *tagged =
		lsk_unwinder_mapped_site(unwinder, space, sample->ip, false);

	/* The tagged instruction has retired. If it is a recorded branch, it is there. */
	if (sample->nr_branches && sample->branches[0].from == sample->ip)
		return 1;
	for (size_t i = 0; tagged && i <= sample->nr_branches; i++) {
		uint64_t last = i ? sample->branches[i - 1].from : now;
		uint64_t first = i < sample->nr_branches ? sample->branches[i].to : sample->ip;
		const struct lsk_site *end = lsk_unwinder_mapped_site(unwinder, space, last, false);
		const struct lsk_site *start =
			lsk_unwinder_mapped_site(unwinder, space, first, false);

		if (end && site_leads(tagged, end) && (!start || site_leads(start, tagged)))
			return i;
	}
	return SIZE_MAX;
}

void lsk_skid_undo(struct lsk_unwinder *unwinder, const struct lsk_space *space,
		   const struct lsk_sample *sample, lsk_unwound_vec *frames)
{
	size_t count = frames->count ?
			       branches_since(unwinder, space, sample, frames->items[0].ip) :
			       SIZE_MAX;
	struct lsk_unwound *all;

	if (count == SIZE_MAX)
		return;
	all = lsk_vec_reserve(frames, frames->count + count);
	for (const struct lsk_branch *branch = sample->branches; count--; branch++) {
		struct lsk_site *site =
			lsk_unwinder_mapped_site(unwinder, space, branch->from, false);

		if (site && lsk_site_is_return(site)) {
			memmove(all + 1, all, frames->count++ * sizeof(*all));
			all[1].ip = branch->to;
		} else if (site && frames->count > 1 && lsk_site_may_call(site) &&
			   all[1].ip - branch->from - 1 < MAX_CALL_BYTES) {
			memmove(all, all + 1, --frames->count * sizeof(*all));
		}
	}
	all[0].ip = sample->ip;
}
