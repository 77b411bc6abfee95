// SPDX-License-Identifier: GPL-2.0
/* General and fixed counters, and the global MSRs that govern them. */

#include <inttypes.h>

#include "model.h"

#define EVTSEL_USR	BIT(16)
#define EVTSEL_OS	BIT(17)
#define EVTSEL_INT	BIT(20)
#define EVTSEL_ANY	BIT(21)
#define EVTSEL_EN	BIT(22)
#define EVTSEL_ADAPTIVE BIT(34)
#define EVTSEL_EQUAL	BIT(36)
#define EVTSEL_UMASK2	BITS(47, 40)
#define EVTSEL_EVENT	(BITS(15, 0) | BIT(18) | BITS(31, 23))

#define EVTSEL_UMASK BITS(15, 8)

#define AMD_EVENT_HIGH BITS(35, 32)
#define AMD_GUEST_HOST BITS(41, 40)
#define AMD_MERGE      (AMD_EVENT_HIGH | 0xff)

#define MOST_FLOPS 16 /* of one instruction */

/* For fixed counter 0; the others follow 4 bits apart. */
#define FIXED_OS       BIT(0)
#define FIXED_USR      BIT(1)
#define FIXED_ANY      BIT(2)
#define FIXED_PMI      BIT(3)
#define FIXED_ADAPTIVE BIT(32)

#define STATUS_OTHERS (BIT(55) | BITS(63, 58))

#define MISC_FAST_STRINGS BIT(0)
#define MISC_PERFMON	  BIT(7)
#define MISC_NO_BTS	  BIT(11)
#define MISC_NO_PEBS	  BIT(12)
#define MISC_READ_ONLY	  (MISC_PERFMON | MISC_NO_BTS | MISC_NO_PEBS)

#define RDPMC_METRICS BIT(29)
#define RDPMC_FIXED   BIT(30)

/* The core always runs at its nominal frequency, so reference cycles are core cycles. */
static const struct lsk_event fixed_events[] = {
	{ .signals = BIT(LSK_INSTRUCTIONS) },	   { .signals = LSK_SET_SLOTS, .cycles = 1 },
	{ .signals = LSK_SET_SLOTS, .cycles = 1 }, { .signals = LSK_SET_SLOTS },
	{ .signals = LSK_SET_ATOM_BAD },	   { .signals = LSK_SET_ATOM_FRONT },
	{ .signals = BIT(LSK_RETIRING) },
};

static const struct lsk_event no_event;

uint64_t lsk_counters_present(const struct lsk_profile *profile)
{
	return (BIT(profile->general) - 1) | profile->fixed << LSK_FIXED;
}

void lsk_counters_reset(struct lsk_cpu *cpu)
{
	cpu->counters.global_ctrl = BIT(cpu->profile->general) - 1;
	cpu->counters.misc_enable = MISC_FAST_STRINGS | MISC_PERFMON | MISC_NO_BTS;
	if (cpu->profile->pebs_groups)
		cpu->counters.misc_enable |= MISC_NO_PEBS;
}

static uint64_t events_in(const struct lsk_counter *counter, uint64_t sum)
{
	if (lsk_options.count_error)
		sum = sum * (100 + lsk_options.count_error) / 100;
	return counter->divisor == 1 ? sum : sum / counter->divisor;
}

static struct lsk_counter *counter_update(struct lsk_cpu *cpu, unsigned int index)
{
	struct lsk_counter *counter = &cpu->counters.at[index];

	if (cpu->counters.running & BIT(index)) {
		uint64_t sum = lsk_core_sum(cpu, counter->signals, counter->rings);

		counter->value += events_in(counter, sum) - events_in(counter, counter->seen);
		counter->seen = sum;
	}
	return counter;
}

static bool event_fits(const struct lsk_cpu *cpu, const struct lsk_event *event, unsigned int index)
{
	if (!(event->counters & BIT(index)))
		return false;
	if (event->flags & LSK_EVENT_MERGED)
		return (cpu->counters.evtsel[index + 1] & (AMD_MERGE | EVTSEL_EN)) ==
		       (AMD_MERGE | EVTSEL_EN);
	if (!(cpu->pebs.counters & BIT(index)))
		return !(event->flags & LSK_EVENT_LOAD_LATENCY);
	if (LSK_PEBS_FORMAT(cpu->profile) >= 4)
		return index || !(event->flags & LSK_EVENT_NOT_PRECISE_ON_0);

	/* Before format 4, the upper half of PEBS_ENABLE turns on load latency. */
	if (event->flags & LSK_EVENT_LOAD_LATENCY)
		return cpu->pebs.enable & BIT(32 + index);
	return event->flags & LSK_EVENT_PRECISE;
}

/* As on silicon, an unknown or misplaced event is no fault: it just does not count. */
static const struct lsk_event *event_find(const struct lsk_cpu *cpu, unsigned int index)
{
	uint64_t config = cpu->counters.evtsel[index] &
			  (EVTSEL_EVENT |
			   (cpu->profile->amd ? AMD_EVENT_HIGH : EVTSEL_EQUAL | EVTSEL_UMASK2));

	for (const struct lsk_event *const *table = cpu->profile->events; *table; table++)
		for (const struct lsk_event *event = *table; event->name; event++)
			if (event->config ==
			    (event->flags & LSK_EVENT_ARITHMETIC ? config & ~EVTSEL_UMASK : config))
				return event_fits(cpu, event, index) ? event : &no_event;
	return &no_event;
}

static void counter_configure(struct lsk_cpu *cpu, unsigned int index)
{
	struct lsk_counter *counter = &cpu->counters.at[index];
	const struct lsk_event *event;

	if (index < LSK_FIXED) {
		uint64_t evtsel = cpu->counters.evtsel[index];

		counter->rings = 0;
		if (!(evtsel & EVTSEL_EN))
			return;
		event = event_find(cpu, index);
		counter->rings = lsk_rings_make(evtsel & EVTSEL_USR, evtsel & EVTSEL_OS);
		counter->interrupts = evtsel & EVTSEL_INT;
		counter->adaptive = evtsel & EVTSEL_ADAPTIVE;
	} else {
		uint64_t control = cpu->counters.fixed_ctrl >> 4 * (index - LSK_FIXED);

		event = &fixed_events[index - LSK_FIXED];
		counter->rings = lsk_rings_make(control & FIXED_USR, control & FIXED_OS);
		counter->interrupts = control & FIXED_PMI;
		counter->adaptive = control & FIXED_ADAPTIVE;
	}
	counter->signals = lsk_extra_signals(cpu, event);
	if (event->flags & LSK_EVENT_ARITHMETIC)
		counter->signals &=
			(cpu->counters.evtsel[index] & EVTSEL_UMASK) >> 8 << LSK_FP_SCALAR_DOUBLE;
	counter->divisor = event->cycles ? event->cycles * cpu->width : 1;
	counter->flags = event->flags;
	counter->seen = lsk_core_sum(cpu, counter->signals, counter->rings);
}

/* Closes the books under the old settings and takes up those now in the MSRs. */
void lsk_counters_configure(struct lsk_cpu *cpu)
{
	struct lsk_counters *counters = &cpu->counters;
	uint64_t enabled = counters->global_ctrl & lsk_counters_present(cpu->profile);

	for_each_set_bit(index, counters->running)
		counter_update(cpu, index);
	counters->running = 0;
	if (counters->status & LSK_STATUS_COUNTERS_FROZEN)
		enabled = 0;

	for_each_set_bit(index, enabled) {
		counter_configure(cpu, index);
		if (counters->at[index].rings)
			counters->running |= BIT(index);
	}
	lsk_metrics_configure(cpu);
}

/* A number of slots in which no counter can overflow, while the CPU stays in this ring. */
uint64_t lsk_counters_headroom(struct lsk_cpu *cpu)
{
	uint64_t least = UINT64_MAX;

	for_each_set_bit(index, cpu->counters.running) {
		struct lsk_counter *counter = &cpu->counters.at[index];
		uint64_t slots;

		if (!(counter->rings & BIT(cpu->ring)))
			continue;
		if (counter_update(cpu, index)->value > LSK_COUNTER_MASK)
			return 0;

		/* Halved, since one slot can raise two signals, such as a load and a store. */
		slots = (LSK_COUNTER_MASK - counter->value) * counter->divisor / 2;
		if (counter->signals & BIT(LSK_FLOPS))
			slots /= MOST_FLOPS;
		if (slots < least)
			least = slots;
	}
	return least;
}

/* One that reloads itself does not report its overflow. Returns the rest of those that overflowed. */
static uint64_t automatic_reload(struct lsk_cpu *cpu, uint64_t overflowed)
{
	uint64_t reported = overflowed;

	for_each_set_bit(index, cpu->profile->reloadable) {
		if (!(cpu->counters.cfg_b[index] & overflowed))
			continue;
		counter_update(cpu, index)->value = lsk_counters_reload_value(cpu, index);
		reported &= ~(cpu->counters.cfg_b[index] & BIT(index));
	}
	return reported;
}

/* Acts on the overflows that the instruction at this point caused. */
void lsk_counters_check(struct lsk_cpu *cpu, const struct lsk_point *point)
{
	uint64_t precise = 0, plain = 0;
	bool interrupt = false;

	cpu->pc = point->pc;
	for_each_set_bit(index, cpu->counters.running) {
		struct lsk_counter *counter = &cpu->counters.at[index];

		if (!(counter->rings & BIT(cpu->ring)) ||
		    counter_update(cpu, index)->value <= LSK_COUNTER_MASK)
			continue;
		if (cpu->pebs.counters & BIT(index)) {
			precise |= BIT(index);
			continue;
		}
		counter->value &= LSK_COUNTER_MASK;
		plain |= BIT(index);
		cpu->stats[LSK_STAT_OVERFLOWS]++;
	}
	for_each_set_bit(index, plain ? automatic_reload(cpu, plain) : 0) {
		cpu->counters.status |= BIT(index);
		interrupt |= cpu->counters.at[index].interrupts;
	}

	/* One long stall can span several periods. */
	while (precise)
		precise = lsk_pebs_record(cpu, precise, point);
	if (interrupt)
		lsk_pmi_request(cpu);
}

/* The counters that are running towards an interrupt. */
uint64_t lsk_counters_armed(struct lsk_cpu *cpu)
{
	uint64_t armed = 0;

	for_each_set_bit(index, cpu->counters.running) {
		const struct lsk_counter *counter = counter_update(cpu, index);

		if (counter->interrupts && counter->value & BIT(47))
			armed |= BIT(index);
	}
	return armed;
}

/* Whether one of these general counters is counting this event now, in this ring. */
bool lsk_counters_counting(const struct lsk_cpu *cpu, uint32_t config, uint64_t among)
{
	for_each_set_bit(index, cpu->counters.running & among)
		if ((cpu->counters.evtsel[index] & EVTSEL_EVENT) == config &&
		    cpu->counters.at[index].rings & BIT(cpu->ring))
			return true;
	return false;
}

uint64_t lsk_counters_read(struct lsk_cpu *cpu, unsigned int index)
{
	return counter_update(cpu, index)->value & LSK_COUNTER_MASK;
}

static void general_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	counter_update(cpu, index)->value = value;
	/* Without a status register, only the counter tells of an overflow. */
	if (cpu->profile->amd == 1)
		cpu->counters.status &= ~BIT(index);
}

static void narrow_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	uint64_t stored = (int64_t)(int32_t)value & LSK_COUNTER_MASK;

	if (value >> 32 && stored != (value & LSK_COUNTER_MASK))
		lsk_fault(cpu, "PMC%u takes 32 bits, so it would make %#" PRIx64 " into %#" PRIx64,
			  index, value, stored);
	general_write(cpu, index, stored);
}

static uint64_t fixed_read(struct lsk_cpu *cpu, unsigned int index)
{
	return lsk_counters_read(cpu, LSK_FIXED + index);
}

static void fixed_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	general_write(cpu, LSK_FIXED + index, value);
	if (LSK_FIXED + index == LSK_SLOTS)
		cpu->metrics.sampling = value & BIT(47);
}

uint64_t lsk_counters_rdpmc(struct lsk_cpu *cpu, uint32_t selector)
{
	if (selector < cpu->profile->general)
		return lsk_counters_read(cpu, selector);
	if (selector - RDPMC_FIXED < LSK_COUNTERS - LSK_FIXED &&
	    cpu->profile->fixed & BIT(selector - RDPMC_FIXED))
		return fixed_read(cpu, selector - RDPMC_FIXED);
	if (selector == RDPMC_METRICS && cpu->profile->metrics)
		return lsk_metrics_rdpmc(cpu);
	lsk_fault(cpu, "RDPMC of counter %#x, which is absent on %s", selector, cpu->profile->name);
	return 0;
}

static void status_clear(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	cpu->counters.status &= ~value;
}

static void status_set(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	cpu->counters.status |= value;
}

static uint64_t in_use_read(struct lsk_cpu *cpu, unsigned int unused)
{
	bool interrupts = cpu->pebs.enable;
	uint64_t used = 0;

	for (unsigned int i = 0; i < cpu->profile->general; i++) {
		if (cpu->counters.evtsel[i] & BITS(7, 0))
			used |= BIT(i);
		interrupts |= !!(cpu->counters.evtsel[i] & EVTSEL_INT);
	}
	for_each_set_bit(i, cpu->profile->fixed) {
		uint64_t control = cpu->counters.fixed_ctrl >> 4 * i;

		if (control & (FIXED_OS | FIXED_USR))
			used |= BIT(LSK_FIXED + i);
		interrupts |= !!(control & FIXED_PMI);
	}
	return interrupts ? used | BIT(63) : used;
}

static uint64_t capabilities_read(struct lsk_cpu *cpu, unsigned int index)
{
	return cpu->profile->capabilities;
}

static void misc_enable_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	cpu->counters.misc_enable &= MISC_READ_ONLY;
	cpu->counters.misc_enable |= value & ~MISC_READ_ONLY;
}

static unsigned int general_count(const struct lsk_profile *profile)
{
	return profile->general;
}

static uint64_t fixed_present(const struct lsk_profile *profile)
{
	return profile->fixed;
}

static uint64_t global_bits(const struct lsk_profile *profile)
{
	return lsk_counters_present(profile) | (profile->metrics ? LSK_GLOBAL_METRICS : 0);
}

static uint64_t status_bits(const struct lsk_profile *profile)
{
	return global_bits(profile) | (profile->pebs_groups ? LSK_STATUS_ARCH_PEBS : 0);
}

static uint64_t evtsel_bits(const struct lsk_profile *profile)
{
	uint64_t bits = BITS(31, 0);

	if (!profile->any_thread)
		bits &= ~EVTSEL_ANY;
	if (profile->capabilities & LSK_CAPABILITY_ADAPTIVE)
		bits |= EVTSEL_ADAPTIVE;
	if (profile->umask2)
		bits |= EVTSEL_EQUAL | EVTSEL_UMASK2;
	return bits;
}

static uint64_t fixed_ctrl_bits(const struct lsk_profile *profile)
{
	uint64_t each = FIXED_OS | FIXED_USR | FIXED_PMI, bits = 0;

	if (profile->any_thread)
		each |= FIXED_ANY;
	if (profile->capabilities & LSK_CAPABILITY_ADAPTIVE)
		each |= FIXED_ADAPTIVE;
	for_each_set_bit(i, profile->fixed)
		bits |= each << 4 * i;
	return bits;
}

/* clang-format off */
const struct lsk_msr lsk_counters_msrs[] = {
	{ "GLOBAL_CTRL", 0x38f, LSK_STORED_IN(counters.global_ctrl), .reconfigures = true,
	  .bits_of = global_bits },
	{ "GLOBAL_STATUS", 0x38e, LSK_STORED_IN(counters.status), .changes = true,
	  .read_only = true },
	{ "GLOBAL_STATUS_RESET", 0x390, .write = status_clear, .reconfigures = true,
	  .bits = STATUS_OTHERS, .bits_of = status_bits },
	{ "GLOBAL_STATUS_SET", 0x391, .write = status_set, .reconfigures = true,
	  .bits = STATUS_OTHERS & ~BIT(63), .bits_of = status_bits },
	{ "GLOBAL_INUSE", 0x392, .read = in_use_read, .changes = true, .read_only = true },
	{ "EVTSEL", 0x186, LSK_STORED_IN(counters.evtsel), .count = general_count,
	  .reconfigures = true, .bits_of = evtsel_bits },
	{ "FIXED_CTR_CTRL", 0x38d, LSK_STORED_IN(counters.fixed_ctrl), .reconfigures = true,
	  .bits_of = fixed_ctrl_bits },
	{ "PMC", 0x0c1, .count = general_count, .read = lsk_counters_read, .write = narrow_write,
	  .changes = true, .reconfigures = true, .bits = ~0ULL },
	{ "A_PMC", 0x4c1, .count = general_count, .read = lsk_counters_read, .write = general_write,
	  .changes = true, .reconfigures = true, .bits = LSK_COUNTER_MASK },
	{ "FIXED_CTR", 0x309, .among = fixed_present, .read = fixed_read, .write = fixed_write,
	  .changes = true, .reconfigures = true, .bits = LSK_COUNTER_MASK },
	{ "PERF_CAPABILITIES", 0x345, .read = capabilities_read, .read_only = true },
	{ "MISC_ENABLE", 0x1a0, LSK_STORED_IN(counters.misc_enable), .write = misc_enable_write,
	  .bits = ~0ULL },
	{ 0 }
};

/* Version 6 has the same registers at second addresses. */
const struct lsk_msr lsk_counters_v6_msrs[] = {
	{ "V6_PMC", 0x1900, .stride = 4, .count = general_count, .read = lsk_counters_read,
	  .write = general_write, .changes = true, .reconfigures = true, .bits = LSK_COUNTER_MASK },
	{ "V6_EVTSEL", 0x1901, .stride = 4, LSK_STORED_IN(counters.evtsel),
	  .count = general_count, .reconfigures = true, .bits_of = evtsel_bits },
	{ "V6_FIXED_CTR", 0x1980, .stride = 4, .among = fixed_present, .read = fixed_read,
	  .write = fixed_write, .changes = true, .reconfigures = true, .bits = LSK_COUNTER_MASK },
	{ 0 }
};

#define AMD_EVTSEL_BITS ((BITS(31, 0) & ~BIT(19) & ~EVTSEL_ANY) | AMD_EVENT_HIGH | AMD_GUEST_HOST)

const struct lsk_msr lsk_counters_amd_msrs[] = {
	{ "EVTSEL", 0xc0010200, .stride = 2, LSK_STORED_IN(counters.evtsel),
	  .count = general_count, .reconfigures = true, .bits = AMD_EVTSEL_BITS },
	{ "PMC", 0xc0010201, .stride = 2, .count = general_count, .read = lsk_counters_read,
	  .write = general_write, .changes = true, .reconfigures = true, .bits = LSK_COUNTER_MASK },
	{ 0 }
};

const struct lsk_msr lsk_counters_amd_v2_msrs[] = {
	{ "GLOBAL_STATUS", 0xc0000300, LSK_STORED_IN(counters.status), .changes = true,
	  .read_only = true },
	{ "GLOBAL_CTRL", 0xc0000301, LSK_STORED_IN(counters.global_ctrl), .reconfigures = true,
	  .bits_of = global_bits },
	/* Linux writes all ones here. */
	{ "GLOBAL_STATUS_RESET", 0xc0000302, .write = status_clear, .reconfigures = true,
	  .bits = ~0ULL },
	{ 0 }
};
/* clang-format on */
