// SPDX-License-Identifier: GPL-2.0
/* Routes an MSR access to its facility, and stops the run where silicon would raise #GP. */

#include <inttypes.h>
#include <stdarg.h>
#include <unistd.h>

#include "model.h"

#define MAX_FAULTS 100

/* Where PMUs keep their MSRs. QEMU would read one that this CPU lacks as 0, and say nothing. */
static const struct {
	uint32_t first, last;
} pmu_ranges[] = {
	{ 0x0c1, 0x0cc },	    /* counters */
	{ 0x186, 0x191 },	    /* event selects */
	{ 0x1a6, 0x1a7 },	    /* offcore responses */
	{ 0x1c8, 0x1c9 },	    /* LBR control */
	{ 0x309, 0x329 },	    /* fixed counters, metrics */
	{ 0x38d, 0x392 },	    /* global control */
	{ 0x3e0, 0x3e3 },	    /* off-module responses */
	{ 0x3f1, 0x3f7 },	    /* PEBS */
	{ 0x4c1, 0x4d0 },	    /* full-width counters */
	{ 0x560, 0x58f },	    /* Processor Trace */
	{ 0x680, 0x69f },	    /* LBR sources */
	{ 0x6c0, 0x6df },	    /* LBR targets */
	{ 0xdc0, 0xdff },	    /* LBR information */
	{ 0x1200, 0x123f },	    /* architectural LBR information */
	{ 0x1328, 0x1329 },	    /* snoop responses */
	{ 0x14ce, 0x14cf },	    /* architectural LBR control */
	{ 0x1500, 0x163f },	    /* architectural LBR addresses */
	{ 0x1900, 0x19ff },	    /* version 6 aliases */
	{ 0xc000010e, 0xc000010f }, /* AMD LBR control */
	{ 0xc0000300, 0xc0000302 }, /* AMD global control */
	{ 0xc0010200, 0xc001020b }, /* AMD counters */
	{ 0xc0010300, 0xc001031f }, /* AMD LBRs */
	{ 0xc0011030, 0xc001103f }, /* IBS */
};

/* Fails the run. It returns only under keep-going, and the caller then does the least it can. */
void lsk_fault(const struct lsk_cpu *cpu, const char *format, ...)
{
	static int reported; /* under the lock of stderr */
	va_list arguments;

	flockfile(stderr);
	fprintf(stderr, "model: CPU %u at %#" PRIx64 ": ", cpu->index, cpu->pc);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	fflush(stderr);
	if (!lsk_options.keep_going || ++reported == MAX_FAULTS)
		_exit(1);
	funlockfile(stderr);
}

/* A bit for each of the run that this CPU has. */
static uint64_t msr_present(const struct lsk_cpu *cpu, const struct lsk_msr *msr)
{
	if (msr->among)
		return msr->among(cpu->profile);
	return BIT(msr->count ? msr->count(cpu->profile) : 1) - 1;
}

static unsigned int msr_stride(const struct lsk_msr *msr)
{
	return msr->stride ?: 1;
}

static unsigned int msr_index(const struct lsk_msr *msr, uint32_t number)
{
	return (number - msr->number) / msr_stride(msr);
}

static const struct lsk_msr *msr_find(const struct lsk_cpu *cpu, uint32_t number)
{
	for (const struct lsk_msr *const *table = cpu->profile->facilities; *table; table++)
		for (const struct lsk_msr *msr = *table; msr->name; msr++)
			if (msr_index(msr, number) < 64 &&
			    msr_present(cpu, msr) & BIT(msr_index(msr, number)) &&
			    (number - msr->number) % msr_stride(msr) == 0)
				return msr;
	return NULL;
}

bool lsk_msr_modelled(const struct lsk_cpu *cpu, uint32_t number)
{
	if (msr_find(cpu, number))
		return true;
	for (size_t i = 0; !lsk_options.msr_probes && i < ARRAY_SIZE(pmu_ranges); i++)
		if (number >= pmu_ranges[i].first && number <= pmu_ranges[i].last)
			lsk_fault(cpu, "MSR %#x is absent on %s", number, cpu->profile->name);
	return false;
}

static uint64_t *msr_storage(struct lsk_cpu *cpu, const struct lsk_msr *msr)
{
	return (uint64_t *)((char *)cpu + msr->offset);
}

uint64_t lsk_msr_read(struct lsk_cpu *cpu, uint32_t number)
{
	const struct lsk_msr *msr = msr_find(cpu, number);
	unsigned int index = msr_index(msr, number);

	if (msr->read)
		return msr->read(cpu, index);
	return msr->offset ? msr_storage(cpu, msr)[index] : 0;
}

void lsk_msr_write(struct lsk_cpu *cpu, uint32_t number, uint64_t value)
{
	const struct lsk_msr *msr = msr_find(cpu, number);
	uint64_t reserved = value & ~(msr->bits | (msr->bits_of ? msr->bits_of(cpu->profile) : 0));
	unsigned int index = msr_index(msr, number);

	if (msr->read_only) {
		lsk_fault(cpu, "write to %s (MSR %#x), which is read-only", msr->name, number);
		return;
	}
	if (reserved) {
		lsk_fault(cpu, "write of %#" PRIx64 " to %s (MSR %#x) sets reserved bits %#" PRIx64,
			  value, msr->name, number, reserved);
		return;
	}

	if (msr->write)
		msr->write(cpu, index, value);
	else
		msr_storage(cpu, msr)[index] = value;
	if (msr->reconfigures) {
		lsk_counters_configure(cpu);
		lsk_core_wake(cpu);
	}
}

static void msr_print(struct lsk_cpu *cpu, const struct lsk_msr *msr, uint64_t shown, FILE *out)
{
	for_each_set_bit(i, msr_present(cpu, msr)) {
		fprintf(out, "cpu%u %s", cpu->index, msr->name);
		if (msr_present(cpu, msr) > 1)
			fprintf(out, "%" PRIu64, i);
		fprintf(out, " 0x%" PRIx64 "\n",
			lsk_msr_read(cpu, msr->number + i * msr_stride(msr)) & shown);
	}
}

/* Lists the MSRs that hold settings or, with all, every one that holds anything. */
void lsk_msr_list(struct lsk_cpu *cpu, bool all, FILE *out)
{
	for (const struct lsk_msr *const *table = cpu->profile->facilities; *table; table++)
		for (const struct lsk_msr *msr = *table; msr->name; msr++)
			if ((msr->offset || msr->read) && (all || !msr->changes))
				msr_print(cpu, msr, all ? ~0ULL : ~msr->results, out);
	fprintf(out, "cpu%u LVTPC 0x%x\n", cpu->index, lsk_pmi_lvt(cpu));
	fprintf(out, "cpu%u ARMED 0x%" PRIx64 "\n", cpu->index, lsk_counters_armed(cpu));
}
