// SPDX-License-Identifier: GPL-2.0
#include "format/hardware/pt_packets.h"

#include <assert.h>
#include <intel-pt.h>
#include <stdlib.h>

#include "base/memory.h"

static_assert(LSK_PT_PACKET_KINDS == ppt_ptw + 1, "libipt numbers its packets differently");

#define PSB_BYTES 16
/* Several times what the hardware writes, padding included. */
#define SYNC_MAX_BYTES 1024

/* The packets with which tracing begins again. */
#define MODE_EXEC     0x99
#define MODE_64_BIT   0x01
#define TIP_PGE_FULL  0xd1
#define RESTART_BYTES 11

static const uint8_t psb[PSB_BYTES] = { 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82,
					2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82 };

struct pt_config lsk_pt_config(const struct lsk_described_trace *trace, uint64_t program,
			       const uint8_t *bytes, size_t size)
{
	struct pt_config config = {
		.size = sizeof(config),
		.begin = (uint8_t *)bytes,
		.end = (uint8_t *)bytes + size,
		.cpu = { pcv_intel, trace->family, trace->model, trace->stepping },
		.cpuid_0x15_eax = trace->crystal_ticks,
		.cpuid_0x15_ebx = trace->tsc_ticks,
		.mtc_freq = trace->crystal_period,
		.nom_freq = trace->base_ratio,
	};
	struct pt_conf_addr_filter *filter = &config.addr_filter;
	uint64_t *const bounds[LSK_MAX_TRACE_RANGES][2] = {
		{ &filter->addr0_a, &filter->addr0_b },
		{ &filter->addr1_a, &filter->addr1_b },
		{ &filter->addr2_a, &filter->addr2_b },
		{ &filter->addr3_a, &filter->addr3_b },
	};

	pt_cpu_errata(&config.errata, &config.cpu);
	/* Harmless without the erratum, and libipt may be older than the CPU. */
	config.errata.bdm70 = 1;
	for (size_t i = 0; i < trace->nr_ranges; i++) {
		uint64_t base = trace->ranges[i].flags & LSK_RANGE_IN_PROGRAM ? program : 0;

		filter->config.addr_cfg |= 1ULL << 4 * i;
		*bounds[i][0] = base + trace->ranges[i].first;
		*bounds[i][1] = base + trace->ranges[i].last;
	}
	return config;
}

/* NULL if there are no bytes. */
static struct pt_packet_decoder *packets_open(const uint8_t *bytes, size_t size)
{
	const struct pt_config config = { sizeof(config), (uint8_t *)bytes,
					  .end = (uint8_t *)bytes + size };
	struct pt_packet_decoder *packets = size ? pt_pkt_alloc_decoder(&config) : NULL;

	if (packets)
		pt_pkt_sync_set(packets, 0);
	return packets;
}

static void sync_parse(const uint8_t *bytes, size_t size, struct lsk_pt_sync *sync)
{
	struct pt_packet_decoder *packets = packets_open(bytes, LSK_MIN(size, SYNC_MAX_BYTES));
	struct pt_packet packet;

	for (size_t at = 0; !sync->size && pt_pkt_next(packets, &packet, sizeof(packet)) > 0;) {
		if (packet.type == ppt_psb && at)
			break;
		at += packet.size;
		if (packet.type == ppt_tsc)
			sync->tsc = packet.payload.tsc.tsc;
		else if (packet.type == ppt_mode && packet.payload.mode.leaf == pt_mol_exec)
			sync->has_mode = true;
		else if (packet.type == ppt_psbend || packet.type == ppt_ovf)
			sync->size = at;
	}
	pt_pkt_free_decoder(packets);
}

bool lsk_pt_sync_find(const uint8_t *bytes, size_t size, struct lsk_pt_sync *sync)
{
	const uint8_t *at = size ? memmem(bytes, size, psb, PSB_BYTES) : NULL;
	const uint8_t *end = bytes + size;

	if (!at)
		return false;
	/* The packet before may happen to end in the same two bytes. */
	while (end - at >= PSB_BYTES + 2 && memcmp(at + PSB_BYTES, psb, 2) == 0)
		at += 2;
	*sync = (struct lsk_pt_sync){ .offset = at - bytes };
	sync_parse(at, end - at, sync);
	return true;
}

void lsk_pt_packets_count(const uint8_t *bytes, size_t size, uint64_t counts[LSK_PT_PACKET_KINDS])
{
	struct pt_packet_decoder *packets = packets_open(bytes, size);
	struct pt_packet packet;

	for (size_t at = 0; packets && at < size;) {
		if (pt_pkt_next(packets, &packet, sizeof(packet)) > 0 &&
		    packet.type < LSK_PT_PACKET_KINDS) {
			counts[packet.type]++;
			at += packet.size;
		} else {
			counts[ppt_invalid]++;
			pt_pkt_sync_set(packets, ++at);
		}
	}
	pt_pkt_free_decoder(packets);
}

const char *lsk_pt_packet_name(unsigned int kind)
{
	static const char *const names[LSK_PT_PACKET_KINDS] = {
		[ppt_pad] = "PAD",	   [ppt_psb] = "PSB",	[ppt_psbend] = "PSBEND",
		[ppt_fup] = "FUP",	   [ppt_tip] = "TIP",	[ppt_tip_pge] = "TIP.PGE",
		[ppt_tip_pgd] = "TIP.PGD", [ppt_tnt_8] = "TNT", [ppt_tnt_64] = "TNT",
		[ppt_mode] = "MODE",	   [ppt_pip] = "PIP",	[ppt_vmcs] = "VMCS",
		[ppt_cbr] = "CBR",	   [ppt_tsc] = "TSC",	[ppt_tma] = "TMA",
		[ppt_mtc] = "MTC",	   [ppt_cyc] = "CYC",	[ppt_stop] = "TraceSTOP",
		[ppt_ovf] = "OVF",	   [ppt_mnt] = "MNT",	[ppt_exstop] = "EXSTOP",
		[ppt_mwait] = "MWAIT",	   [ppt_pwre] = "PWRE", [ppt_pwrx] = "PWRX",
		[ppt_ptw] = "PTWRITE",
	};

	return names[kind] ?: "invalid";
}

static uint64_t address_expand(uint64_t last, const struct pt_packet_ip *packet)
{
	switch (packet->ipc) {
	case pt_ipc_update_16:
		return last >> 16 << 16 | packet->ip;
	case pt_ipc_update_32:
		return last >> 32 << 32 | packet->ip;
	case pt_ipc_update_48:
		return last >> 48 << 48 | packet->ip;
	case pt_ipc_sext_48:
		return (int64_t)(packet->ip << 16) >> 16;
	case pt_ipc_full:
		return packet->ip;
	default:
		return last;
	}
}

static bool packet_is_among(const struct pt_packet *packet, uint32_t kinds)
{
	return packet->type < LSK_PT_PACKET_KINDS && (kinds >> packet->type & 1);
}

uint8_t *lsk_pt_skip(const uint8_t *bytes, size_t *size, size_t offset, size_t *kept,
		     bool (*usable)(void *context, uint64_t address), void *context)
{
	const uint32_t arrivals = 1U << ppt_tip | 1U << ppt_tip_pge;
	const uint32_t addressed = arrivals | 1U << ppt_tip_pgd | 1U << ppt_fup;
	const uint32_t state = 1U << ppt_psb | 1U << ppt_psbend | 1U << ppt_cbr | 1U << ppt_tsc |
			       1U << ppt_tma | 1U << ppt_mtc | 1U << ppt_cyc;
	struct pt_packet_decoder *packets = packets_open(bytes, *size);
	uint8_t *shorter = lsk_alloc(*size + RESTART_BYTES), *end = shorter;
	struct pt_packet packet;
	uint64_t address = 0;
	bool found = false;
	size_t at = 0;

	for (; !found && pt_pkt_next(packets, &packet, sizeof(packet)) > 0; at += packet.size) {
		if (packet.type == ppt_psb && at)
			break;
		if (packet.type == ppt_ovf)
			address = 0;
		if (packet_is_among(&packet, addressed))
			address = address_expand(address, &packet.payload.ip);
		if (packet_is_among(&packet, state))
			end = mempcpy(end, bytes + at, packet.size);
		found = at >= offset && packet_is_among(&packet, arrivals) &&
			packet.payload.ip.ipc != pt_ipc_suppressed && usable(context, address);
	}
	pt_pkt_free_decoder(packets);
	if (!found) {
		free(shorter);
		return NULL;
	}

	end = mempcpy(end, (const uint8_t[]){ MODE_EXEC, MODE_64_BIT, TIP_PGE_FULL }, 3);
	end = mempcpy(end, &address, sizeof(address));
	*kept = end - shorter;
	memcpy(end, bytes + at, *size - at);
	*size = *kept + *size - at;
	return shorter;
}
