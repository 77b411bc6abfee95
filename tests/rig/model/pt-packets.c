// SPDX-License-Identifier: GPL-2.0
/*
 * Intel PT's packets. The core runs at the TSC's rate and the crystal at a hundredth of it. Timing
 * packets are written only when another packet needs them, as if the rest had been dropped.
 */

#include <string.h>

#include "model.h"

#define CTL_CYC		  BIT(1)
#define CTL_KERNEL	  BIT(2)
#define CTL_USER	  BIT(3)
#define CTL_MTC		  BIT(9)
#define CTL_TSC		  BIT(10)
#define CTL_PLAIN_RETURNS BIT(11)
#define CTL_BRANCHES	  BIT(13)

#define STATUS_BYTES_SHIFT 32
#define STATUS_BYTES	   BITS(48, STATUS_BYTES_SHIFT)

/* First bytes, and after EXTENDED the second. */
#define EXTENDED 0x02
#define TIP_PGD	 0x01
#define TIP	 0x0d
#define TIP_PGE	 0x11
#define TSC	 0x19
#define FUP	 0x1d
#define MTC	 0x59
#define MODE	 0x99
#define CBR	 0x03
#define PSBEND	 0x23
#define PIP	 0x43
#define TMA	 0x73
#define PSB	 0x82
#define OVF	 0xf3

#define MODE_64_BIT    0x01
#define SHORT_TNT_BITS 6
#define MTC_VALUES     256

/* More than the packets of any one branch. */
#define FLUSH_ROOM 128

#define OVERFLOW_BRANCHES 50

static void bytes_put(struct lsk_pt *pt, uint64_t value, size_t size)
{
	memcpy(pt->bytes + pt->held, &value, size);
	pt->held += size;
	pt->since_psb += size;
	pt->since_overflow += size;
}

static void extended_put(struct lsk_pt *pt, uint8_t opcode)
{
	bytes_put(pt, opcode << 8 | EXTENDED, 2);
}

static void tnt_flush(struct lsk_pt *pt)
{
	if (pt->nr_tnt)
		bytes_put(pt, (BIT(pt->nr_tnt) | pt->tnt) << 1, 1);
	pt->nr_tnt = 0;
	pt->tnt = 0;
}

static void cyc_put(struct lsk_pt *pt, uint64_t now)
{
	uint64_t cycles = now - pt->cyc_time;

	if (!(pt->control & CTL_CYC) || now <= pt->cyc_time ||
	    cycles < BIT(LSK_PT_CYC_THRESHOLD(pt->control)) / 2)
		return;
	pt->cyc_time = now;
	bytes_put(pt, (cycles & 0x1f) << 3 | (cycles > 0x1f) << 2 | 0x3, 1);
	for (cycles >>= 5; cycles; cycles >>= 7)
		bytes_put(pt, (cycles & 0x7f) << 1 | (cycles > 0x7f), 1);
}

static uint64_t mtc_length(const struct lsk_pt *pt)
{
	return (uint64_t)LSK_CRYSTAL_RATIO << LSK_PT_MTC_PERIOD(pt->control);
}

static void clocks_put(struct lsk_pt *pt, uint64_t now)
{
	cyc_put(pt, now);
	if (pt->control & CTL_TSC) {
		bytes_put(pt, now << 8 | TSC, 8);
		if (pt->control & CTL_MTC) {
			extended_put(pt, TMA);
			bytes_put(pt, now / LSK_CRYSTAL_RATIO & 0xffff, 3);
			bytes_put(pt, now % LSK_CRYSTAL_RATIO, 2);
		}
	}
	extended_put(pt, CBR);
	bytes_put(pt, LSK_PT_BUS_RATIO, 2);
	pt->next_mtc = (now / mtc_length(pt) + 1) * mtc_length(pt);
}

/* After so long that the MTC would wrap, the core has slept, and wakes with the whole time. */
static uint64_t time_pass(struct lsk_pt *pt)
{
	uint64_t now = lsk_tsc_now(), last;

	if (!(pt->control & CTL_MTC) || now < pt->next_mtc)
		return now;
	tnt_flush(pt);
	if (now - pt->next_mtc >= MTC_VALUES / 2 * mtc_length(pt)) {
		clocks_put(pt, now);
		return now;
	}
	last = now / mtc_length(pt);
	cyc_put(pt, last * mtc_length(pt));
	bytes_put(pt, last % MTC_VALUES << 8 | MTC, 2);
	pt->next_mtc = (last + 1) * mtc_length(pt);
	return now;
}

static void tnt_add(struct lsk_pt *pt, bool taken)
{
	uint64_t now = time_pass(pt);

	if (!pt->nr_tnt)
		cyc_put(pt, now);
	taken ^= lsk_option_strikes(lsk_options.pt_error, &pt->error);
	pt->tnt = pt->tnt << 1 | taken;
	if (++pt->nr_tnt == SHORT_TNT_BITS)
		tnt_flush(pt);
}

/* Only the bytes that differ from the last address. 0 is no address. */
static void ip_put(struct lsk_pt *pt, uint8_t opcode, uint64_t ip)
{
	unsigned int pairs = 3;

	if (!ip)
		pairs = 0;
	else if (ip >> 16 == pt->last_ip >> 16)
		pairs = 1;
	else if (ip >> 32 == pt->last_ip >> 32)
		pairs = 2;
	bytes_put(pt, pairs << 5 | opcode, 1);
	bytes_put(pt, ip, 2 * pairs);
	if (ip)
		pt->last_ip = ip;
}

static void timed_begin(struct lsk_pt *pt)
{
	uint64_t now = time_pass(pt);

	tnt_flush(pt);
	cyc_put(pt, now);
}

static void pip_put(struct lsk_pt *pt)
{
	if (!(pt->control & CTL_KERNEL))
		return;
	extended_put(pt, PIP);
	bytes_put(pt, lsk_register_read(LSK_CR3) >> 12 << 8, 6);
}

static void history_forget(struct lsk_pt *pt)
{
	pt->last_ip = 0;
	pt->nr_calls = 0;
}

/* @ip is the next instruction, or 0 if that is not traced. */
static void psb_put(struct lsk_pt *pt, uint64_t ip)
{
	tnt_flush(pt);
	history_forget(pt);
	pt->since_psb = 0;
	for (int i = 0; i < 8; i++)
		extended_put(pt, PSB);
	if (ip) {
		bytes_put(pt, MODE_64_BIT << 8 | MODE, 2);
		ip_put(pt, FUP, ip);
	}
	pip_put(pt);
	clocks_put(pt, lsk_tsc_now());
	extended_put(pt, PSBEND);
}

static bool ring_is_traced(const struct lsk_pt *pt, uint64_t ip)
{
	return pt->control & (lsk_ring_of(ip) == LSK_USER ? CTL_USER : CTL_KERNEL);
}

static bool address_is_traced(const struct lsk_pt *pt, uint64_t ip)
{
	bool filtered = false;

	if (!(pt->control & CTL_BRANCHES) || !ring_is_traced(pt, ip))
		return false;
	for (unsigned int range = 0; range < LSK_PT_RANGES; range++) {
		if (LSK_PT_RANGE_USE(pt->control, range) != LSK_PT_RANGE_FILTERS)
			continue;
		if (ip >= pt->bounds[2 * range] && ip <= pt->bounds[2 * range + 1])
			return true;
		filtered = true;
	}
	return !filtered;
}

static void tracing_enter(struct lsk_pt *pt, uint64_t ip)
{
	timed_begin(pt);
	bytes_put(pt, MODE_64_BIT << 8 | MODE, 2);
	ip_put(pt, TIP_PGE, ip);
	pt->tracing = true;
}

/* An address in a ring that is not traced stays hidden. */
static void target_put(struct lsk_pt *pt, uint64_t to)
{
	pt->tracing = address_is_traced(pt, to);
	ip_put(pt, pt->tracing ? TIP : TIP_PGD, ring_is_traced(pt, to) ? to : 0);
}

void lsk_pt_begin(struct lsk_cpu *cpu)
{
	struct lsk_pt *pt = &cpu->pt;
	bool traced = address_is_traced(pt, cpu->next_pc);

	pt->since_psb = (pt->status & STATUS_BYTES) >> STATUS_BYTES_SHIFT;
	pt->cyc_time = lsk_tsc_now();
	pt->dropping = 0;
	pt->tracing = false;
	history_forget(pt);
	if (pt->since_psb)
		clocks_put(pt, pt->cyc_time);
	else
		psb_put(pt, traced && cpu->profile->early_fup ? cpu->pc : 0);
	if (traced)
		tracing_enter(pt, cpu->next_pc);
}

void lsk_pt_end(struct lsk_cpu *cpu)
{
	struct lsk_pt *pt = &cpu->pt;

	tnt_flush(pt);
	if (pt->dropping) {
		extended_put(pt, OVF);
	} else if (pt->tracing) {
		timed_begin(pt);
		ip_put(pt, FUP, cpu->pc);
		ip_put(pt, TIP_PGD, 0);
	}
	lsk_pt_flush(cpu);
	pt->status &= ~STATUS_BYTES;
	pt->status |= pt->since_psb << STATUS_BYTES_SHIFT & STATUS_BYTES;
	lsk_branch_log_flush();
}

/* Whether the packets of this branch are lost, as when they come faster than memory takes them. */
static bool overflow_drops(struct lsk_pt *pt, uint64_t to)
{
	if (!pt->dropping) {
		if (!lsk_options.pt_overflow ||
		    pt->since_overflow < (uint64_t)lsk_options.pt_overflow)
			return false;
		tnt_flush(pt);
		pt->dropping = OVERFLOW_BRANCHES;
	}
	if (--pt->dropping)
		return true;

	history_forget(pt);
	pt->since_overflow = 0;
	pt->tracing = address_is_traced(pt, to);
	extended_put(pt, OVF);
	if (pt->tracing)
		ip_put(pt, FUP, to);
	return true;
}

static void call_push(struct lsk_pt *pt, uint64_t return_address)
{
	pt->calls[++pt->top_call % ARRAY_SIZE(pt->calls)] = return_address;
	if (pt->nr_calls < ARRAY_SIZE(pt->calls))
		pt->nr_calls++;
}

/* After a return to anywhere else, the hardware trusts none of the calls before it. */
static bool return_is_expected(struct lsk_pt *pt, uint64_t to)
{
	if (!pt->nr_calls || (pt->control & CTL_PLAIN_RETURNS) ||
	    pt->calls[pt->top_call % ARRAY_SIZE(pt->calls)] != to) {
		pt->nr_calls = 0;
		return false;
	}
	pt->nr_calls--;
	pt->top_call--;
	return true;
}

static void branch_put(struct lsk_pt *pt, enum lsk_signal branch, const struct lsk_point *point)
{
	uint64_t fallthrough = point->pc + point->insn->length, to = point->next_pc;
	bool stays = address_is_traced(pt, to);

	if (branch == LSK_CALL_INDIRECT || (branch == LSK_CALL && to != fallthrough))
		call_push(pt, fallthrough);

	if (branch == LSK_COND_NOT_TAKEN) {
		tnt_add(pt, false);
	} else if (stays && (branch == LSK_COND_TAKEN ||
			     (branch == LSK_RETURN && return_is_expected(pt, to)))) {
		tnt_add(pt, true);
	} else if (!stays || (branch != LSK_JUMP && branch != LSK_CALL)) {
		timed_begin(pt);
		target_put(pt, to);
	}
}

static void packets_finish(struct lsk_cpu *cpu, uint64_t next_pc)
{
	struct lsk_pt *pt = &cpu->pt;

	if (pt->since_psb >= 2048ULL << LSK_PT_PSB_PERIOD(pt->control))
		psb_put(pt, pt->tracing ? next_pc : 0);
	if (pt->held >= sizeof(pt->bytes) - FLUSH_ROOM)
		lsk_pt_flush(cpu);
}

static void transfer_log(const struct lsk_cpu *cpu, uint64_t from, uint64_t to)
{
	bool shows_from = address_is_traced(&cpu->pt, from);

	if (lsk_options.branch_log && (shows_from || address_is_traced(&cpu->pt, to)))
		lsk_branch_log(cpu, shows_from ? from : 0, ring_is_traced(&cpu->pt, to) ? to : 0);
}

/* An instruction has ended its block, by a branch of this kind or, for LSK_SIGNALS, by none. */
void lsk_pt_retire(struct lsk_cpu *cpu, enum lsk_signal branch, const struct lsk_point *point)
{
	struct lsk_pt *pt = &cpu->pt;

	if (branch == LSK_SIGNALS) {
		if (point->insn->sets_space && pt->tracing && !pt->dropping) {
			timed_begin(pt);
			pip_put(pt);
			packets_finish(cpu, point->next_pc);
		}
		return;
	}
	if (branch != LSK_COND_NOT_TAKEN)
		transfer_log(cpu, point->pc, point->next_pc);
	if (overflow_drops(pt, point->next_pc))
		return;
	if (pt->tracing)
		branch_put(pt, branch, point);
	else if (branch != LSK_COND_NOT_TAKEN && address_is_traced(pt, point->next_pc))
		tracing_enter(pt, point->next_pc);
	packets_finish(cpu, point->next_pc);
}

void lsk_pt_interrupt(struct lsk_cpu *cpu, uint64_t from, uint64_t to)
{
	struct lsk_pt *pt = &cpu->pt;

	transfer_log(cpu, from, to);
	if (overflow_drops(pt, to))
		return;
	if (pt->tracing) {
		timed_begin(pt);
		ip_put(pt, FUP, from);
		target_put(pt, to);
	} else if (address_is_traced(pt, to)) {
		tracing_enter(pt, to);
	}
	packets_finish(cpu, to);
}
