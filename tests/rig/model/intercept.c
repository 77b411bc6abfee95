// SPDX-License-Identifier: GPL-2.0
/* The instructions through which the guest sees its PMU. */

#include "model.h"

#define CR4_PCE BIT(8)

enum lsk_intercept lsk_intercept_classify(const uint8_t *bytes, size_t length)
{
	/* Newer kernels pad WRMSR with a segment prefix. */
	if (length == 3 && (bytes[0] == 0x2e || bytes[0] == 0x3e)) {
		bytes++;
		length--;
	}
	if (length != 2 || bytes[0] != 0x0f)
		return LSK_INTERCEPT_NONE;

	switch (bytes[1]) {
	case 0x30:
		return LSK_INTERCEPT_WRMSR;
	case 0x31:
		return LSK_INTERCEPT_RDTSC;
	case 0x32:
		return LSK_INTERCEPT_RDMSR;
	case 0x33:
		return LSK_INTERCEPT_RDPMC;
	case 0xa2:
		return LSK_INTERCEPT_CPUID;
	default:
		return LSK_INTERCEPT_NONE;
	}
}

static bool guest_privileged(void)
{
	return !(lsk_register_read(LSK_CS) & 3);
}

static uint64_t pair_read(void)
{
	return lsk_register_read(LSK_RDX) << 32 | (uint32_t)lsk_register_read(LSK_RAX);
}

static void pair_write(uint64_t value)
{
	lsk_register_write(LSK_RAX, (uint32_t)value);
	lsk_register_write(LSK_RDX, value >> 32);
}

/* Lets QEMU run the instruction, and has lsk_intercept_finish() called before the next. */
static enum lsk_outcome sequel_ask(struct lsk_cpu *cpu, enum lsk_sequel sequel)
{
	cpu->sequel = sequel;
	cpu->gates->blocks = 1;
	return LSK_OUTCOME_RUN;
}

static enum lsk_outcome cpuid_run(struct lsk_cpu *cpu)
{
	uint32_t leaf = lsk_register_read(LSK_RAX);

	if (leaf == LSK_CONTROL_LEAF)
		return lsk_control_serve(cpu, lsk_register_read(LSK_RBX));

	for (cpu->leaf = 0; leaf && cpu->leaf < LSK_MAX_LEAVES; cpu->leaf++) {
		const struct lsk_leaf *row = &cpu->profile->leaves[cpu->leaf];

		if (row->leaf == leaf &&
		    (!row->indexed || row->subleaf == (uint32_t)lsk_register_read(LSK_RCX)))
			return sequel_ask(cpu, LSK_SEQUEL_CPUID);
	}
	return LSK_OUTCOME_RUN;
}

static enum lsk_outcome msr_run(struct lsk_cpu *cpu, bool writes)
{
	uint32_t number = lsk_register_read(LSK_RCX);

	if (!guest_privileged())
		return LSK_OUTCOME_RUN;
	cpu->stats[LSK_STAT_MSR_ACCESSES]++;
	if (!lsk_msr_modelled(cpu, number))
		return LSK_OUTCOME_RUN;
	cpu->stats[LSK_STAT_PMU_MSR_ACCESSES]++;

	if (!writes) {
		pair_write(lsk_msr_read(cpu, number));
		return LSK_OUTCOME_DONE;
	}
	lsk_msr_write(cpu, number, pair_read());
	if (lsk_core_needed(cpu) && !lsk_guest_instrument())
		return LSK_OUTCOME_RETRY;
	return LSK_OUTCOME_DONE;
}

static enum lsk_outcome rdpmc_run(struct lsk_cpu *cpu)
{
	/* QEMU raises the #GP. */
	if (!guest_privileged() && !(lsk_register_read(LSK_CR4) & CR4_PCE))
		return LSK_OUTCOME_RUN;

	cpu->stats[LSK_STAT_RDPMCS]++;
	pair_write(lsk_counters_rdpmc(cpu, lsk_register_read(LSK_RCX)));
	return LSK_OUTCOME_DONE;
}

enum lsk_outcome lsk_intercept_run(struct lsk_cpu *cpu, enum lsk_intercept intercept)
{
	switch (intercept) {
	case LSK_INTERCEPT_CPUID:
		return cpuid_run(cpu);
	case LSK_INTERCEPT_RDTSC:
		return lsk_tsc_sample_wanted(cpu) ? sequel_ask(cpu, LSK_SEQUEL_RDTSC) :
						    LSK_OUTCOME_RUN;
	case LSK_INTERCEPT_RDMSR:
	case LSK_INTERCEPT_WRMSR:
		return msr_run(cpu, intercept == LSK_INTERCEPT_WRMSR);
	case LSK_INTERCEPT_RDPMC:
		return rdpmc_run(cpu);
	default:
		return LSK_OUTCOME_RUN;
	}
}

static void register_amend(enum lsk_register name, uint32_t bits)
{
	lsk_register_write(name, lsk_register_read(name) | bits);
}

/* An interrupt may have come in between, but it leaves these registers as they were. */
void lsk_intercept_finish(struct lsk_cpu *cpu)
{
	if (cpu->sequel == LSK_SEQUEL_CPUID) {
		const struct lsk_leaf *leaf = &cpu->profile->leaves[cpu->leaf];

		register_amend(LSK_RAX, leaf->eax);
		register_amend(LSK_RBX, leaf->ebx);
		register_amend(LSK_RCX, leaf->ecx);
		register_amend(LSK_RDX, leaf->edx);
	} else if (cpu->sequel == LSK_SEQUEL_RDTSC) {
		lsk_tsc_sample(pair_read());
	}
	cpu->sequel = LSK_SEQUEL_NONE;
}
