// SPDX-License-Identifier: GPL-2.0
/*
 * The performance-monitoring interrupt. QEMU's local APIC has an LVTPC that nothing drives, so the
 * model reads it and sends the message that it describes. QEMU takes an interrupt only between
 * blocks, which gives a PMI its skid.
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

uint32_t lsk_pmi_lvt(void)
{
	return lsk_device_read(APIC_LVTPC);
}

static void message_send(uint32_t message)
{
	lsk_device_write(APIC_BASE | lsk_device_read(APIC_ID) >> 24 << 12, message);
}

static uint64_t instructions_now(const struct lsk_cpu *cpu)
{
	return lsk_core_sum(cpu, BIT(LSK_INSTRUCTIONS), BIT(LSK_USER) | BIT(LSK_KERNEL));
}

/* A request made while another waits is merged with it. */
void lsk_pmi_request(struct lsk_cpu *cpu)
{
	lsk_lbr_freeze(cpu);
	if (cpu->counters.debugctl & LSK_DEBUGCTL_FREEZE_COUNTERS) {
		cpu->counters.status |= LSK_STATUS_COUNTERS_FROZEN;
		lsk_counters_configure(cpu);
	}
	if (!cpu->pmi.pending) {
		cpu->pmi.pending = true;
		cpu->pmi.due = instructions_now(cpu) + lsk_options.pmi_delay;
	}
}

/* Sends a PMI that is due, or else returns the instructions until one is. */
uint64_t lsk_pmi_advance(struct lsk_cpu *cpu)
{
	struct lsk_pmi *pmi = &cpu->pmi;
	uint32_t lvt;

	if (pmi->empty_next) {
		pmi->empty_next = false;
		message_send(LVT_NMI);
	}
	if (!pmi->pending)
		return UINT64_MAX;
	if (instructions_now(cpu) < pmi->due)
		return pmi->due - instructions_now(cpu);

	pmi->pending = false;
	lvt = lsk_pmi_lvt();
	if (!(lvt & LVT_MASKED) && !lsk_option_strikes(lsk_options.pmi_loss, &pmi->loss)) {
		lsk_device_write(APIC_LVTPC, lvt | LVT_MASKED);
		message_send(lvt & LVT_MESSAGE);
		pmi->in_flight = true;
	}
	return UINT64_MAX;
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
	sources = __builtin_popcountll(cpu->counters.status &
				       (plain | LSK_STATUS_PEBS | LSK_STATUS_PT));
	if (lsk_options.nmi_empty == LSK_EMPTY_ALWAYS ||
	    (lsk_options.nmi_empty == LSK_EMPTY_AFTER_MERGED && sources > 1)) {
		pmi->empty_next = true;
		lsk_core_wake(cpu);
	}
	if (lsk_options.status_noise)
		cpu->counters.status |= STATUS_NOISE;
}
