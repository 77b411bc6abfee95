// SPDX-License-Identifier: GPL-2.0
/*
 * The performance-monitoring interrupt. QEMU's local APIC has an LVTPC that nothing drives, so the
 * model reads it and sends the message that it describes. QEMU takes an interrupt only between
 * blocks, which gives a PMI its skid.
 *
 * AMD's CPUs run in x2APIC mode, where the entries are MSRs that the model can keep itself. That
 * is the only way to add the extended ones.
 */

#include "model.h"

#define APIC_BASE  0xfee00000
#define APIC_ID	   (APIC_BASE + 0x020)
#define APIC_LVTPC (APIC_BASE + 0x340)

#define LVT_MESSAGE BITS(10, 0)
#define LVT_NMI	    0x400
#define LVT_MASKED  BIT(16)

/* Linux keeps its IDT at a fixed address, mapped in user page tables too. */
#define NMI_GATE (0xfffffe0000000000 + 2 * 16)

#define STATUS_NOISE (LSK_STATUS_LBR_FROZEN | BIT(60) | BIT(63))

enum lsk_empty {
	LSK_EMPTY_NEVER,
	LSK_EMPTY_AFTER_MERGED,
	LSK_EMPTY_ALWAYS,
};

struct lsk_idt_gate {
	uint16_t low, selector, flags, middle;
	uint32_t high;
};

void lsk_pmi_reset(struct lsk_cpu *cpu)
{
	cpu->pmi.lvt = LVT_MASKED;
	for (size_t i = 0; i < ARRAY_SIZE(cpu->pmi.extended_lvt); i++)
		cpu->pmi.extended_lvt[i] = LVT_MASKED;
}

uint32_t lsk_pmi_lvt(const struct lsk_cpu *cpu)
{
	return cpu->profile->amd ? cpu->pmi.lvt : lsk_device_read(APIC_LVTPC);
}

static void message_send(const struct lsk_cpu *cpu, uint32_t message)
{
	uint32_t id = cpu->profile->amd ? cpu->index : lsk_device_read(APIC_ID) >> 24;

	lsk_device_write(APIC_BASE | id << 12, message);
}

static uint64_t instructions_now(const struct lsk_cpu *cpu)
{
	return lsk_core_sum(cpu, BIT(LSK_INSTRUCTIONS), BIT(LSK_USER) | BIT(LSK_KERNEL));
}

/* A request made while another waits is merged with it. */
void lsk_pmi_raise(struct lsk_cpu *cpu, enum lsk_source source)
{
	if (!cpu->pmi.pending)
		cpu->pmi.due = instructions_now(cpu) + lsk_options.pmi_delay;
	cpu->pmi.pending |= source;
}

void lsk_pmi_request(struct lsk_cpu *cpu)
{
	lsk_lbr_freeze(cpu);
	if (cpu->counters.debugctl & LSK_DEBUGCTL_FREEZE_COUNTERS) {
		cpu->counters.status |= LSK_STATUS_COUNTERS_FROZEN;
		lsk_counters_configure(cpu);
	}
	lsk_pmi_raise(cpu, LSK_SOURCE_COUNTERS);
}

static bool entry_deliver(struct lsk_cpu *cpu, uint32_t lvt)
{
	if (lvt & LVT_MASKED || lsk_option_strikes(lsk_options.pmi_loss, &cpu->pmi.loss))
		return false;
	message_send(cpu, lvt & LVT_MESSAGE);
	cpu->pmi.in_flight = true;
	return true;
}

static void pending_deliver(struct lsk_cpu *cpu)
{
	struct lsk_pmi *pmi = &cpu->pmi;
	uint32_t lvt = lsk_pmi_lvt(cpu);

	if (pmi->pending & LSK_SOURCE_IBS)
		entry_deliver(cpu, pmi->extended_lvt[0]);
	/* The entry masks itself, except in version 2 of AMD's PMU. */
	if (pmi->pending & LSK_SOURCE_COUNTERS && entry_deliver(cpu, lvt)) {
		if (!cpu->profile->amd)
			lsk_device_write(APIC_LVTPC, lvt | LVT_MASKED);
		else if (cpu->profile->amd == 1)
			pmi->lvt |= LVT_MASKED;
	}
	pmi->pending = 0;
}

/* Sends the interrupts that are due, and returns the instructions until the next one is. */
uint64_t lsk_pmi_advance(struct lsk_cpu *cpu)
{
	struct lsk_pmi *pmi = &cpu->pmi;
	uint64_t now, wait = UINT64_MAX;

	if (!pmi->empty_next && !pmi->pending)
		return wait;
	now = instructions_now(cpu);
	if (pmi->empty_next && now < pmi->empty_due) {
		wait = pmi->empty_due - now;
	} else if (pmi->empty_next) {
		pmi->empty_next = false;
		message_send(cpu, LVT_NMI);
	}
	if (pmi->pending && now >= pmi->due)
		pending_deliver(cpu);
	return pmi->pending && pmi->due - now < wait ? pmi->due - now : wait;
}

static bool handler_is_nmi(struct lsk_pmi *pmi, uint64_t handler)
{
	struct lsk_idt_gate gate;

	if (!pmi->handler && lsk_memory_read(NMI_GATE, &gate, sizeof(gate)))
		pmi->handler = (uint64_t)gate.high << 32 | (uint64_t)gate.middle << 16 | gate.low;
	return handler == pmi->handler;
}

/* The guest has just entered the handler of some interrupt or exception. */
void lsk_pmi_observe(struct lsk_cpu *cpu, uint64_t handler)
{
	uint64_t plain = lsk_counters_present(cpu->profile) & ~cpu->pebs.counters;
	struct lsk_pmi *pmi = &cpu->pmi;
	int sources;

	if (!(cpu->counters.running || pmi->in_flight || lsk_control_spanning()) ||
	    !handler_is_nmi(pmi, handler))
		return;
	cpu->stats[LSK_STAT_NMIS]++;
	if (!pmi->in_flight)
		return;
	pmi->in_flight = false;

	/* One handler serves all the sources, so the second one's own NMI finds nothing to do. */
	sources =
		__builtin_popcountll(cpu->counters.status & (plain | LSK_STATUS_PEBS |
							     LSK_STATUS_ARCH_PEBS | LSK_STATUS_PT));
	if (lsk_options.nmi_empty == LSK_EMPTY_ALWAYS ||
	    (lsk_options.nmi_empty == LSK_EMPTY_AFTER_MERGED && sources > 1)) {
		pmi->empty_next = true;
		pmi->empty_due = instructions_now(cpu) + lsk_options.nmi_late;
		lsk_core_wake(cpu);
	}
	if (lsk_options.status_noise)
		cpu->counters.status |= STATUS_NOISE;
}

static unsigned int extended_count(const struct lsk_profile *profile)
{
	return 4;
}

/* clang-format off */
const struct lsk_msr lsk_pmi_amd_msrs[] = {
	{ "X2APIC_LVTPC", 0x834, LSK_STORED_IN(pmi.lvt), .changes = true,
	  .bits = LVT_MESSAGE | LVT_MASKED },
	{ "EXTENDED_LVT", 0x850, LSK_STORED_IN(pmi.extended_lvt), .count = extended_count,
	  .bits = LVT_MESSAGE | LVT_MASKED },
	{ 0 }
};
/* clang-format on */
