// SPDX-License-Identifier: GPL-2.0
/* What PEBS does in any format, and the DS area, through which all but the architectural one write. */

#include <inttypes.h>

#include "model.h"

#define STORE_HIT_L1 BIT(0)

/* Golden Cove finds a load's source only while this event counts, on one of these counters. */
#define AUX_EVENT    0x8203
#define AUX_COUNTERS 0x0f

/* The cycles by which a whole instruction outlasts its access. */
#define PIPELINE_LATENCY 4

#define PDIST_LEAST_PERIOD 128

struct lsk_debug_store {
	uint64_t bts[4];
	uint64_t base, index, maximum, threshold;
	uint64_t reloads[32 + LSK_COUNTERS - LSK_FIXED];
};

/* What an interrupt pushes, after the error code if there is one. */
struct lsk_frame {
	uint64_t rip, cs, rflags, rsp;
};

static uint64_t capable_counters(const struct lsk_profile *profile)
{
	bool extended = profile->capabilities & LSK_CAPABILITY_ADAPTIVE;

	return extended ? lsk_counters_present(profile) : BIT(profile->general) - 1;
}

/* Format 5 moves the fixed counters' values up, to make room for 32 general counters. */
static unsigned int reload_index(const struct lsk_profile *profile, unsigned int counter)
{
	if (counter < LSK_FIXED)
		return counter;
	return counter - LSK_FIXED + (LSK_PEBS_FORMAT(profile) < 5 ? 8 : 32);
}

static bool store_read(struct lsk_cpu *cpu, struct lsk_debug_store *store)
{
	unsigned int last = 63 - __builtin_clzll(capable_counters(cpu->profile));
	size_t size = offsetof(struct lsk_debug_store, reloads) +
		      (reload_index(cpu->profile, last) + 1) * sizeof(*store->reloads);

	if (!lsk_memory_read(cpu->pebs.ds_area, store, size)) {
		lsk_fault(cpu, "the DS area at %#" PRIx64 " is not mapped in the live page tables",
			  cpu->pebs.ds_area);
		return false;
	}
	if (store->index < store->base || store->index > store->maximum) {
		lsk_fault(cpu, "the PEBS index %#" PRIx64 " is outside its buffer", store->index);
		return false;
	}
	return true;
}

static void buffer_fault(struct lsk_cpu *cpu, uint64_t address)
{
	lsk_fault(cpu, "the PEBS buffer at %#" PRIx64 " is not mapped in the live page tables",
		  address);
}

/*
 * Called on entry to user mode. Even a counter of kernel events needs its memory in the user page
 * tables, since the entry code runs on them; waiting for a record there would find that by luck.
 */
void lsk_pebs_user_check(struct lsk_cpu *cpu)
{
	struct lsk_debug_store store;
	uint8_t byte;

	if (cpu->pebs.checked || cpu->profile->pebs_groups ||
	    !(cpu->pebs.counters & cpu->counters.running))
		return;
	if (store_read(cpu, &store) && !lsk_memory_read(store.base, &byte, 1))
		buffer_fault(cpu, store.base);
	cpu->pebs.checked = true;
}

static void access_describe(const struct lsk_profile *profile, const struct lsk_access *access,
			    struct lsk_pebs_memory *memory)
{
	memory->source = profile->sources->codes[access->level];
	if (access->insn->locked)
		memory->source |= profile->sources->locked;
	memory->latency = access->latency;
	if (profile->split_latency)
		memory->latency = memory->latency << 32 | (access->latency + PIPELINE_LATENCY);
}

/* Every load or store event gives the address, but only the latency events give the rest. */
struct lsk_pebs_memory lsk_pebs_memory_get(const struct lsk_cpu *cpu, uint64_t counters,
					   const struct lsk_point *point)
{
	struct lsk_pebs_memory memory = { 0 };
	uint64_t signals = 0, flags = 0;

	for_each_set_bit(index, counters) {
		signals |= cpu->counters.at[index].signals;
		flags |= cpu->counters.at[index].flags;
	}

	if (signals & (LSK_SET_LOADS | BIT(LSK_LOAD_SLOW)) && cpu->load.insn == point->insn) {
		memory.address = cpu->load.address + lsk_options.pebs_address_error;
		if (flags & LSK_EVENT_LOAD_LATENCY)
			access_describe(cpu->profile, &cpu->load, &memory);
		if (cpu->profile->needs_aux && !lsk_counters_counting(cpu, AUX_EVENT, AUX_COUNTERS))
			memory.source = 0;
	} else if (signals & LSK_SET_STORES && cpu->store.insn == point->insn) {
		memory.address = cpu->store.address + lsk_options.pebs_address_error;
		if (flags & LSK_EVENT_STORE_LATENCY)
			access_describe(cpu->profile, &cpu->store, &memory);
		else if (cpu->store.level == LSK_L1)
			memory.source = STORE_HIT_L1;
	}
	return memory;
}

/* The model hears of an interrupt only once it is delivered, so it looks in the frame. */
static void frame_undo(const struct lsk_point *point, uint64_t *rflags, uint64_t *rsp)
{
	for (int skipped = 0; skipped <= 8; skipped += 8) {
		struct lsk_frame frame;

		if (lsk_memory_read(*rsp + skipped, &frame, sizeof(frame)) &&
		    frame.rip == point->next_pc) {
			*rflags = frame.rflags;
			*rsp = frame.rsp;
			return;
		}
	}
}

/* Fills in 16 general registers, in the order of enum lsk_register. */
void lsk_pebs_registers_get(const struct lsk_point *point, uint64_t *rflags, uint64_t *general)
{
	*rflags = lsk_register_read(LSK_RFLAGS);
	for (int name = LSK_RAX; name <= LSK_R15; name++)
		general[name] = lsk_register_read(name);
	if (point->interrupted)
		frame_undo(point, rflags, &general[LSK_RSP]);
}

/*
 * Keeps the events past the overflow, and returns the counters that they overflow again. Without a
 * store, the values are in CFG_C.
 */
static uint64_t counters_reload(struct lsk_cpu *cpu, uint64_t counters,
				const struct lsk_debug_store *store)
{
	uint64_t again = 0;

	for_each_set_bit(index, counters) {
		struct lsk_counter *counter = &cpu->counters.at[index];
		const char *kind = index >= LSK_FIXED ? "fixed" : "general";
		unsigned int number = index % LSK_FIXED;
		uint64_t reload = store ? store->reloads[reload_index(cpu->profile, index)] :
					  lsk_counters_reload_value(cpu, index);
		uint64_t period = LSK_COUNTER_MASK + 1 - (reload & LSK_COUNTER_MASK);

		if (counter->interrupts)
			lsk_fault(cpu, "%s counter %u has both PEBS and its own interrupt enabled",
				  kind, number);
		if (reload > LSK_COUNTER_MASK)
			lsk_fault(cpu,
				  "the reload value %#" PRIx64 " of %s counter %u exceeds 48 bits",
				  reload, kind, number);
		if (cpu->profile->pdist & BIT(index) && period < PDIST_LEAST_PERIOD)
			lsk_fault(cpu,
				  "%s counter %u has PDist, so its period of %" PRIu64
				  " is under the least, %d",
				  kind, number, period, PDIST_LEAST_PERIOD);
		counter->value -= period;
		if (counter->value > LSK_COUNTER_MASK)
			again |= BIT(index);
		cpu->stats[LSK_STAT_OVERFLOWS]++;
	}
	return again;
}

static uint64_t ds_record(struct lsk_cpu *cpu, uint64_t counters, const struct lsk_point *point)
{
	uint64_t record[LSK_PEBS_MAX_WORDS] = { 0 };
	struct lsk_debug_store store;
	uint64_t again;
	size_t size;
	bool full;

	size = LSK_PEBS_FORMAT(cpu->profile) < 4 ?
		       lsk_pebs_format3_build(cpu, record, counters, point) :
		       lsk_pebs_adaptive_build(cpu, record, counters, point);
	if (!store_read(cpu, &store)) {
		counters_reload(cpu, counters, &(struct lsk_debug_store){ 0 });
		return 0;
	}
	again = counters_reload(cpu, counters, &store);
	full = store.maximum - store.index < size;
	if (full || lsk_option_strikes(lsk_options.pebs_loss, &cpu->pebs.loss)) {
		cpu->stats[LSK_STAT_PEBS_DROPPED]++;
	} else {
		if (!lsk_memory_write(store.index, record, size))
			buffer_fault(cpu, store.index);
		store.index += size;
		lsk_memory_write(cpu->pebs.ds_area + offsetof(struct lsk_debug_store, index),
				 &store.index, sizeof(store.index));
		cpu->stats[LSK_STAT_PEBS_WRITTEN]++;
	}

	/* A threshold past the last record that fits is never reached, so the buffer stays full. */
	if (store.index >= store.threshold) {
		/* Silicon may show the counters' own bits too, which are no plain samples. */
		cpu->counters.status |= LSK_STATUS_PEBS | counters;
		lsk_pmi_request(cpu);
	}
	return again;
}

/* Writes one record for these overflowed counters, and returns those that need another. */
uint64_t lsk_pebs_record(struct lsk_cpu *cpu, uint64_t counters, const struct lsk_point *point)
{
	if (lsk_options.stack_log)
		lsk_shadow_log(cpu, point);
	if (!cpu->profile->pebs_groups)
		return ds_record(cpu, counters, point);

	if (lsk_pebs_arch_store(cpu, counters, point)) {
		cpu->counters.status |= LSK_STATUS_ARCH_PEBS | counters;
		lsk_pmi_request(cpu);
	}
	return counters_reload(cpu, counters, NULL);
}

static void ds_area_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	if (!lsk_address_canonical(value))
		lsk_fault(cpu, "DS_AREA is set to %#" PRIx64 ", which is not canonical", value);
	if (value != cpu->pebs.ds_area && cpu->pebs.counters & cpu->counters.running)
		lsk_fault(cpu, "DS_AREA is changed while a PEBS counter is running");
	cpu->pebs.ds_area = value;
	cpu->pebs.checked = false;
}

static void enable_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	cpu->pebs.enable = value;
	cpu->pebs.counters = value & capable_counters(cpu->profile);
}

static uint64_t enable_bits(const struct lsk_profile *profile)
{
	uint64_t bits = capable_counters(profile);

	return LSK_PEBS_FORMAT(profile) < 4 ? bits | bits << 32 : bits;
}

/* clang-format off */
const struct lsk_msr lsk_pebs_msrs[] = {
	{ "PEBS_ENABLE", 0x3f1, LSK_STORED_IN(pebs.enable), .write = enable_write,
	  .reconfigures = true, .bits_of = enable_bits },
	{ "DS_AREA", 0x600, LSK_STORED_IN(pebs.ds_area), .write = ds_area_write, .bits = ~0ULL },
	{ 0 }
};
/* clang-format on */
