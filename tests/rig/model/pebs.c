// SPDX-License-Identifier: GPL-2.0
/* Adaptive PEBS, format 4: records written through the DS area into the guest's memory. */

#include <inttypes.h>

#include "model.h"

#define GROUP_MEMORY	BIT(0)
#define GROUP_REGISTERS BIT(1)
#define GROUP_XMM	BIT(2)
#define GROUP_LBRS	BIT(3)
#define LBR_COUNT_SHIFT 24
#define SIZE_SHIFT	48

#define MAX_RECORD_WORDS (4 + 4 + 18 + 32 + 3 * LSK_MAX_LBRS)
#define STORE_HIT_L1	 BIT(0)

struct lsk_debug_store {
	uint64_t bts[4];
	uint64_t base, index, maximum, threshold;
	uint64_t general_reload[8];
	uint64_t fixed_reload[4];
};

/* What an interrupt pushes, after the error code if there is one. */
struct lsk_frame {
	uint64_t rip, cs, rflags, rsp;
};

static bool store_read(struct lsk_cpu *cpu, struct lsk_debug_store *store)
{
	if (!lsk_memory_read(cpu->pebs.ds_area, store, sizeof(*store))) {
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

	if (cpu->pebs.checked || !(cpu->pebs.enable & cpu->counters.running))
		return;
	if (store_read(cpu, &store) && !lsk_memory_read(store.base, &byte, 1))
		buffer_fault(cpu, store.base);
	cpu->pebs.checked = true;
}

static uint64_t *memory_put(const struct lsk_cpu *cpu, uint64_t *word, uint64_t signals,
			    const struct lsk_point *point)
{
	static const uint8_t sources[LSK_LEVELS] = { 0x1, 0x3, 0x4, 0xa };
	bool loads =
		signals & (LSK_SET_LOADS | BIT(LSK_LOAD_SLOW)) && cpu->load.insn == point->insn;
	bool stores = signals & LSK_SET_STORES && cpu->store.insn == point->insn;

	if (loads) {
		word[0] = cpu->load.address + lsk_options.pebs_address_error;
		/* Only the load-latency event fills in the rest. */
		if (signals & BIT(LSK_LOAD_SLOW)) {
			word[1] = sources[cpu->load.level];
			word[2] = cpu->load.latency;
		}
	} else if (stores) {
		word[0] = cpu->store.address + lsk_options.pebs_address_error;
		word[1] = cpu->store.level == LSK_L1 ? STORE_HIT_L1 : 0;
	}
	return word + 4;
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

static uint64_t *registers_put(uint64_t *word, const struct lsk_point *point)
{
	uint64_t *general = word + 2;

	word[0] = lsk_register_read(LSK_RFLAGS);
	word[1] = point->next_pc;
	for (int name = LSK_RAX; name <= LSK_R15; name++)
		general[name] = lsk_register_read(name);
	if (point->interrupted)
		frame_undo(point, &word[0], &general[LSK_RSP]);
	return general + LSK_R15 + 1;
}

static uint64_t *xmm_put(uint64_t *word)
{
	for (int name = LSK_XMM0; name < LSK_REGISTERS; name++, word += 2)
		lsk_register_read_wide(name, word);
	return word;
}

/* Fills a zeroed record, and returns its size in bytes. */
static size_t record_build(const struct lsk_cpu *cpu, uint64_t *record, uint64_t counters,
			   const struct lsk_point *point)
{
	uint64_t groups = 0, signals = 0;
	uint64_t *word = record + 4;
	size_t size;

	for_each_set_bit(index, counters) {
		signals |= cpu->counters.at[index].signals;
		if (cpu->counters.at[index].adaptive)
			groups = cpu->pebs.data_cfg;
	}
	if (groups & GROUP_MEMORY)
		word = memory_put(cpu, word, signals, point);
	if (groups & GROUP_REGISTERS)
		word = registers_put(word, point);
	if (groups & GROUP_XMM)
		word = xmm_put(word);
	if (groups & GROUP_LBRS)
		word += lsk_lbr_copy(cpu, word, (groups >> LBR_COUNT_SHIFT) + 1);

	size = (word - record) * sizeof(*word);
	record[0] = size << SIZE_SHIFT | groups;
	record[1] = point->pc + lsk_options.pebs_ip_error;
	record[2] = counters;
	record[3] = lsk_tsc_now() + lsk_options.pebs_tsc_error;
	return size;
}

/* Keeps the events past the overflow, and returns the counters that they overflow again. */
static uint64_t counters_reload(struct lsk_cpu *cpu, uint64_t counters,
				const struct lsk_debug_store *store)
{
	uint64_t again = 0;

	for_each_set_bit(index, counters) {
		struct lsk_counter *counter = &cpu->counters.at[index];
		bool fixed = index >= LSK_FIXED;
		const char *kind = fixed ? "fixed" : "general";
		unsigned int number = index % LSK_FIXED;
		uint64_t reload = (fixed ? store->fixed_reload : store->general_reload)[number];

		if (counter->interrupts)
			lsk_fault(cpu, "%s counter %u has both PEBS and its own interrupt enabled",
				  kind, number);
		if (reload > LSK_COUNTER_MASK)
			lsk_fault(cpu,
				  "the reload value %#" PRIx64 " of %s counter %u exceeds 48 bits",
				  reload, kind, number);
		counter->value += (reload & LSK_COUNTER_MASK) - (LSK_COUNTER_MASK + 1);
		if (counter->value > LSK_COUNTER_MASK)
			again |= BIT(index);
		cpu->stats[LSK_STAT_OVERFLOWS]++;
	}
	return again;
}

/* Writes one record for these overflowed counters, and returns those that need another. */
uint64_t lsk_pebs_record(struct lsk_cpu *cpu, uint64_t counters, const struct lsk_point *point)
{
	uint64_t record[MAX_RECORD_WORDS] = { 0 };
	size_t size = record_build(cpu, record, counters, point);
	struct lsk_debug_store store;
	uint64_t again;
	bool full;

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

static void ds_area_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	if (!lsk_address_canonical(value))
		lsk_fault(cpu, "DS_AREA is set to %#" PRIx64 ", which is not canonical", value);
	if (value != cpu->pebs.ds_area && cpu->pebs.enable & cpu->counters.running)
		lsk_fault(cpu, "DS_AREA is changed while a PEBS counter is running");
	cpu->pebs.ds_area = value;
	cpu->pebs.checked = false;
}

static uint64_t data_cfg_bits(const struct lsk_profile *profile)
{
	return (uint64_t)(profile->lbrs - 1) << LBR_COUNT_SHIFT;
}

/* clang-format off */
const struct lsk_msr lsk_pebs_msrs[] = {
	{ "PEBS_ENABLE", 0x3f1, LSK_STORED_IN(pebs.enable), .reconfigures = true,
	  .bits_of = lsk_counters_present },
	{ "PEBS_DATA_CFG", 0x3f2, LSK_STORED_IN(pebs.data_cfg),
	  .bits = GROUP_MEMORY | GROUP_REGISTERS | GROUP_XMM | GROUP_LBRS,
	  .bits_of = data_cfg_bits },
	{ "DS_AREA", 0x600, LSK_STORED_IN(pebs.ds_area), .write = ds_area_write, .bits = ~0ULL },
	{ 0 }
};
/* clang-format on */
