// SPDX-License-Identifier: GPL-2.0
/*
 * The core: retires what the guest executes and tallies the signals.
 *
 * An instruction has retired once the next one starts, which also gives a branch its target. For
 * speed, instructions retire a block at a time and counters are looked at only when the fuel, the
 * slots in which none can overflow, runs out. From there the core steps by single instructions, so
 * that an overflow is seen at the very instruction that caused it, with that moment's registers.
 */

#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "model.h"

#define LINE_SHIFT  6
#define SPACE_SHIFT 41 /* the first bit above a user address's line number */
#define PAGE_OFFSET BITS(11, 0)

/* Also how soon a CPU notices that another has ended a span. */
#define MAX_FUEL 1000000

/* The parts of LSK_WRONG_CYCLES. */
#define WRONG_UOPS     (LSK_WRONG_CYCLES - WRONG_RECOVERY - WRONG_RESTEER)
#define WRONG_RECOVERY 4
#define WRONG_RESTEER  2

/* In slots. The dropped ones are a part of the resteer. */
#define WRONG_DROPPED 1
#define TAKEN_BUBBLE  1
#define REP_LINE_UOPS 2

/* How many misses are in flight at once where the next address is known early. */
#define OVERLAP 8

static const uint32_t latency[LSK_LEVELS] = { 5, 14, 60, 200, 100 };

struct lsk_cpu *lsk_core_new(unsigned int index, const struct lsk_profile *profile)
{
	struct lsk_cpu *cpu = calloc(1, sizeof(*cpu));

	if (!cpu)
		abort();
	cpu->index = index;
	cpu->profile = profile;
	cpu->width = profile->width;
	cpu->lbr.depth = profile->lbrs;
	cpu->ring = LSK_KERNEL;
	cpu->tally = cpu->tallies[LSK_KERNEL];
	lsk_counters_reset(cpu);
	lsk_pmi_reset(cpu);
	lsk_lbr_wipe(cpu);
	return cpu;
}

/* The total so far of a set of signals, in a set of rings. */
uint64_t lsk_core_sum(const struct lsk_cpu *cpu, uint64_t signals, unsigned int rings)
{
	uint64_t sum = 0;

	for (; signals; signals &= signals - 1) {
		int signal = __builtin_ctzll(signals);

		if (rings & BIT(LSK_USER))
			sum += cpu->tallies[LSK_USER][signal];
		if (rings & BIT(LSK_KERNEL))
			sum += cpu->tallies[LSK_KERNEL][signal];
	}
	return sum;
}

uint64_t lsk_core_kernel_instructions(const struct lsk_cpu *cpu)
{
	return lsk_core_sum(cpu, BIT(LSK_INSTRUCTIONS) | BIT(LSK_REP_EXTRA), BIT(LSK_KERNEL));
}

bool lsk_core_needed(const struct lsk_cpu *cpu)
{
	return cpu->counters.running || cpu->lbr.branches || (cpu->pt.control & LSK_PT_ON) ||
	       lsk_ibs_running(cpu) || cpu->pmi.pending || cpu->pmi.empty_next ||
	       lsk_options.miss_ns || lsk_options.stack_log || lsk_control_spanning();
}

/* Has this CPU think again at its next block. */
void lsk_core_wake(struct lsk_cpu *cpu)
{
	cpu->fuel = 0;
	cpu->gates->blocks = 1;
}

void lsk_core_wake_all(void)
{
	/* Orders the reason for waking before the gates; pairs with core_rests(). */
	atomic_thread_fence(memory_order_seq_cst);
	for (unsigned int i = 0; i < lsk_cpu_count; i++)
		lsk_cpus[i]->gates->blocks = 1;
}

/* Stops following the guest if nothing needs it. */
static bool core_rests(struct lsk_cpu *cpu)
{
	if (lsk_core_needed(cpu))
		return false;

	/* Closes the gate before looking again, or a span that begins now could be missed. */
	cpu->gates->blocks = 0;
	atomic_thread_fence(memory_order_seq_cst);
	if (lsk_core_needed(cpu)) {
		cpu->gates->blocks = 1;
		return false;
	}
	cpu->gates->steps = 0;
	cpu->block = NULL;
	cpu->fuel = 0;
	return true;
}

static inline uint32_t slots_before(const struct lsk_cpu *cpu, const struct lsk_insn *insn)
{
	return insn->before.uops + insn->before.stall * cpu->width;
}

/* The fixed cost of the rest of the block is paid in advance; stalls are paid as they come. */
static void core_refuel(struct lsk_cpu *cpu)
{
	const struct lsk_insn *end = &cpu->block->insns[cpu->block->count];
	uint64_t until_pmi = lsk_pmi_advance(cpu);
	uint64_t until_tag = lsk_ibs_headroom(cpu);
	uint64_t fuel = lsk_counters_headroom(cpu);

	if (fuel > until_tag)
		fuel = until_tag;
	if (fuel > until_pmi)
		fuel = until_pmi;
	if (fuel > MAX_FUEL)
		fuel = MAX_FUEL;
	cpu->fuel = (int64_t)fuel - (slots_before(cpu, end) - slots_before(cpu, cpu->unretired));
	cpu->gates->steps = cpu->fuel <= 0;
}

static inline void slots_charge(struct lsk_cpu *cpu, enum lsk_signal signal, uint64_t slots)
{
	cpu->tally[signal] += slots;
	cpu->clock += slots;
	cpu->fuel -= slots;
}

static inline uint64_t line_of(const struct lsk_cpu *cpu, uint64_t address)
{
	return address >> LINE_SHIFT ^ (lsk_ring_of(address) == LSK_USER ? cpu->space : 0);
}

static uint64_t nanoseconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* The cycles for which the front end waits for a line of code. */
uint32_t lsk_core_fetch_stall(enum lsk_level level)
{
	return latency[level] - latency[LSK_L1];
}

static void miss_charge(struct lsk_cpu *cpu, enum lsk_signal signal, enum lsk_level level,
			unsigned int overlap)
{
	slots_charge(cpu, signal, (latency[level] - latency[LSK_L1]) * cpu->width / overlap);
	if (cpu->fuel <= 0)
		cpu->gates->steps = 1;

	/* The guest's time is the host's, so a miss takes none unless the host waits. */
	if (level == LSK_DRAM && lsk_options.miss_ns) {
		uint64_t end = nanoseconds_now() + lsk_options.miss_ns / overlap;

		while (nanoseconds_now() < end)
			;
	}
}

/* Only an instruction's first load is an event: QEMU splits wide ones. */
void lsk_core_load(struct lsk_cpu *cpu, const struct lsk_insn *insn, uint64_t address)
{
	uint64_t line = line_of(cpu, address);
	enum lsk_level level = lsk_cache_access(&cpu->caches, cpu->caches.data, line);

	if (cpu->load.insn == insn)
		return;
	if (lsk_options.hitm && lsk_cache_snoop(cpu->index, line))
		level = LSK_HITM;
	cpu->load = (struct lsk_access){ insn, address, level, latency[level], 0 };
	cpu->tally[LSK_LOAD_L1 + level]++;
	cpu->tally[LSK_LOAD_SLOW] += latency[level] > cpu->extra.latency_threshold;
	if (level != LSK_L1) {
		/* A prefetcher would be ahead of a sequential stream. */
		unsigned int overlap = line == cpu->missed_line + 1 ? OVERLAP : 1;

		miss_charge(cpu, level == LSK_HITM ? LSK_WAIT_L3 : LSK_WAIT_L1 + level, level,
			    overlap);
		cpu->load.stall = (latency[level] - latency[LSK_L1]) / overlap;
		cpu->missed_line = line;
	}
}

void lsk_core_store(struct lsk_cpu *cpu, const struct lsk_insn *insn, uint64_t address)
{
	uint64_t line = line_of(cpu, address);
	enum lsk_level level = lsk_cache_access(&cpu->caches, cpu->caches.data, line);

	if (cpu->store.insn == insn)
		return;
	if (lsk_options.hitm)
		lsk_cache_own(cpu->index, line);
	cpu->store = (struct lsk_access){ insn, address, level, latency[level], 0 };
	cpu->tally[LSK_STORE_L1 + level]++;
	cpu->tally[LSK_WRITE_BACK] += lsk_cache_soil(&cpu->caches, line);
	if (level != LSK_L1)
		miss_charge(cpu, LSK_WAIT_STORE, level, OVERLAP);
}

/* One element of a REP instruction, which works by whole lines and raises no load or store event. */
void lsk_core_repeat(struct lsk_cpu *cpu, uint64_t address, unsigned int bytes)
{
	enum lsk_level level;

	cpu->rep_bytes += bytes;
	if (address % BIT(LINE_SHIFT) >= bytes)
		return;
	slots_charge(cpu, LSK_RETIRING, REP_LINE_UOPS);
	cpu->tally[LSK_UOPS_MICROCODE] += REP_LINE_UOPS;
	level = lsk_cache_access(&cpu->caches, cpu->caches.data, line_of(cpu, address));
	if (level != LSK_L1)
		miss_charge(cpu, LSK_WAIT_STORE, level, OVERLAP);
}

static inline void code_fetch(struct lsk_cpu *cpu, uint64_t pc, unsigned int bytes)
{
	for (uint64_t at = pc & ~(BIT(LINE_SHIFT) - 1); at < pc + bytes; at += BIT(LINE_SHIFT)) {
		uint64_t line = line_of(cpu, at);
		enum lsk_level level;

		if (line == cpu->code_line)
			continue;
		cpu->code_line = line;
		level = lsk_cache_access(&cpu->caches, cpu->caches.code, line);
		cpu->tally[LSK_FETCH_L1 + level]++;
		cpu->fetch_level = level;
		if (level != LSK_L1)
			miss_charge(cpu, LSK_FRONT_ICACHE, level, 1);
	}
}

static void shadow_follow(struct lsk_cpu *cpu, const struct lsk_point *point)
{
	enum lsk_kind kind = point->insn->kind;
	bool calls = kind == LSK_KIND_CALL || kind == LSK_KIND_CALL_INDIRECT;

	if (cpu->ring == LSK_KERNEL && calls)
		lsk_shadow_call_in_kernel(cpu, cpu->store.address);
	else if (cpu->ring == LSK_USER && calls)
		lsk_shadow_call(cpu, cpu->store.address, point->pc + point->insn->length);
	else if (cpu->ring == LSK_USER && kind == LSK_KIND_RETURN)
		lsk_shadow_return(cpu, cpu->load.address);
}

static inline void branch_retire(struct lsk_cpu *cpu, const struct lsk_point *point)
{
	static const uint8_t signals[] = {
		[LSK_KIND_COND] = LSK_COND_TAKEN,
		[LSK_KIND_JUMP] = LSK_JUMP,
		[LSK_KIND_JUMP_INDIRECT] = LSK_JUMP_INDIRECT,
		[LSK_KIND_CALL] = LSK_CALL,
		[LSK_KIND_CALL_INDIRECT] = LSK_CALL_INDIRECT,
		[LSK_KIND_RETURN] = LSK_RETURN,
		[LSK_KIND_FAR] = LSK_FAR,
		[LSK_KIND_INT] = LSK_FAR,
	};
	uint64_t fallthrough = point->pc + point->insn->length;
	enum lsk_signal branch = signals[point->insn->kind];
	bool wrong;

	if (branch == LSK_COND_TAKEN && point->next_pc == fallthrough)
		branch = LSK_COND_NOT_TAKEN;
	cpu->tally[branch]++;
	if (lsk_options.stack_log)
		shadow_follow(cpu, point);
	if (lsk_pt_triggered(&cpu->pt))
		lsk_pt_retire(cpu, branch, point);

	wrong = lsk_predictor_wrong(&cpu->predictor, branch, point->pc, fallthrough,
				    point->next_pc);
	cpu->mispredicted = wrong;
	if (wrong) {
		cpu->tally[LSK_WRONG(branch)]++;
		if (branch == LSK_COND_TAKEN)
			cpu->tally[point->next_pc > point->pc ? LSK_WRONG_FORWARD :
								LSK_WRONG_BACKWARD]++;
		slots_charge(cpu, LSK_BAD_UOPS, WRONG_UOPS * cpu->width);
		slots_charge(cpu, LSK_BAD_RECOVERY, WRONG_RECOVERY * cpu->width);
		slots_charge(cpu, LSK_FRONT_RESTEER, WRONG_RESTEER * cpu->width - WRONG_DROPPED);
		slots_charge(cpu, LSK_FRONT_DROPPED, WRONG_DROPPED);
	}
	if (branch == LSK_COND_NOT_TAKEN)
		return;
	slots_charge(cpu, LSK_FRONT_TAKEN, TAKEN_BUBBLE);
	if (cpu->lbr.branches)
		lsk_lbr_record(cpu, branch, point->pc, point->next_pc, wrong);
}

static void stalls_retire(struct lsk_cpu *cpu, const struct lsk_cost *from,
			  const struct lsk_cost *to)
{
	uint32_t stall = (to->stall - from->stall) * cpu->width;
	uint32_t divider = (to->divider - from->divider) * cpu->width;

	cpu->tally[LSK_CORE_EXECUTE] += stall - divider;
	cpu->tally[LSK_CORE_DIVIDER] += divider;
	cpu->tally[LSK_UOPS_FEW] += to->few - from->few;
	cpu->tally[LSK_UOPS_MICROCODE] += to->microcode - from->microcode;
	cpu->clock += stall;
}

static void arithmetic_retire(struct lsk_cpu *cpu, const struct lsk_cost *from,
			      const struct lsk_cost *to)
{
	for (size_t i = 0; i < ARRAY_SIZE(to->arithmetic); i++)
		cpu->tally[LSK_FP_SCALAR_DOUBLE + i] += to->arithmetic[i] - from->arithmetic[i];
	cpu->tally[LSK_FLOPS] += to->flops - from->flops;
}

static void point_check(struct lsk_cpu *cpu, const struct lsk_point *point)
{
	lsk_counters_check(cpu, point);
	if (lsk_ibs_running(cpu))
		lsk_ibs_check(cpu, point);
}

/* Retires the block's instructions before end. */
static inline void range_retire(struct lsk_cpu *cpu, const struct lsk_insn *end)
{
	const struct lsk_insn *first = cpu->unretired;
	uint32_t uops = end->before.uops - first->before.uops;

	cpu->tally[LSK_INSTRUCTIONS] += end - first;
	cpu->tally[LSK_RETIRING] += uops;
	cpu->clock += uops;
	cpu->unretired = end;
	if (end->before.stall != first->before.stall)
		stalls_retire(cpu, &first->before, &end->before);
	if (end->before.flops != first->before.flops)
		arithmetic_retire(cpu, &first->before, &end->before);
}

/* Ends the block at the instruction that started last, with execution going on at next_pc. */
static inline void block_leave(struct lsk_cpu *cpu, uint64_t next_pc, bool interrupted)
{
	const struct lsk_insn *last = cpu->gates->started;
	struct lsk_point point = { last, cpu->block_pc + last->offset, next_pc, interrupted };
	bool branches = last->kind >= LSK_KIND_COND;

	/* It starts again after a fault, as a REP instruction does after any pause. */
	if (next_pc == point.pc && (!branches || cpu->faulted)) {
		range_retire(cpu, last);
	} else {
		range_retire(cpu, last + 1);
		if (branches) {
			branch_retire(cpu, &point);
		} else if (last->kind == LSK_KIND_REP && cpu->rep_bytes) {
			cpu->tally[LSK_REP_EXTRA] += (cpu->rep_bytes - 1) / 8;
			cpu->rep_bytes = 0;
		} else if (lsk_pt_triggered(&cpu->pt)) {
			lsk_pt_retire(cpu, LSK_SIGNALS, &point);
		}
	}
	if (cpu->fuel <= 0)
		point_check(cpu, &point);
}

/*
 * Reading RIP is slow, and after most blocks the guest can only be at one of two places. A block
 * always runs at the same offset in a page, which tells them apart.
 */
static inline uint64_t next_pc_find(const struct lsk_cpu *cpu, const struct lsk_block *next)
{
	const struct lsk_insn *last = cpu->gates->started;
	uint64_t fallthrough = cpu->block_pc + last[1].offset;
	uint64_t target = fallthrough + last->displacement;
	bool falls = (fallthrough & PAGE_OFFSET) == next->page_offset;
	bool jumps = (target & PAGE_OFFSET) == next->page_offset;

	switch (last->kind) {
	case LSK_KIND_PLAIN:
	case LSK_KIND_REP:
		if (falls)
			return fallthrough;
		break;
	case LSK_KIND_COND:
		if (falls != jumps)
			return falls ? fallthrough : target;
		break;
	case LSK_KIND_JUMP:
	case LSK_KIND_CALL:
		if (jumps)
			return target;
		break;
	case LSK_KIND_RETURN:
		if (cpu->return_pc)
			return cpu->return_pc;
		break;
	default:
		break;
	}
	return lsk_register_read(LSK_RIP);
}

static void ring_enter(struct lsk_cpu *cpu, uint64_t pc)
{
	cpu->ring = lsk_ring_of(pc);
	cpu->tally = cpu->tallies[cpu->ring];
	cpu->fuel = 0;
	if (cpu->ring == LSK_USER) {
		cpu->space = lsk_register_read(LSK_CR3) >> 12 << SPACE_SHIFT;
		cpu->pc = pc;
		lsk_pebs_user_check(cpu);
	}
	if (lsk_options.stack_log)
		lsk_shadow_enter(cpu);
}

void lsk_core_enter(struct lsk_cpu *cpu, const struct lsk_block *block)
{
	const struct lsk_insn *end = &block->insns[block->count];
	uint64_t pc;

	if (cpu->block) {
		pc = next_pc_find(cpu, block);
		block_leave(cpu, pc, false);
	} else if (core_rests(cpu)) {
		return;
	} else {
		pc = lsk_register_read(LSK_RIP);
	}
	if (lsk_ring_of(pc) != cpu->ring)
		ring_enter(cpu, pc);
	if (cpu->in_tick)
		lsk_tick_check(cpu);

	cpu->block = block;
	cpu->block_pc = pc;
	cpu->unretired = block->insns;
	cpu->load.insn = NULL;
	cpu->store.insn = NULL;
	code_fetch(cpu, pc, end->offset);
	cpu->fuel -= slots_before(cpu, end);
	if (cpu->fuel <= 0 && !core_rests(cpu))
		core_refuel(cpu);
}

/* This instruction is about to start, so all before it have retired. */
void lsk_core_reach(struct lsk_cpu *cpu, const struct lsk_insn *insn)
{
	struct lsk_point point = { 0 };

	if (!cpu->block)
		return;
	range_retire(cpu, insn);
	if (cpu->fuel > 0)
		return;

	point.insn = insn->offset ? insn - 1 : insn;
	point.pc = cpu->block_pc + point.insn->offset;
	point.next_pc = cpu->block_pc + insn->offset;
	point_check(cpu, &point);
	core_refuel(cpu);
}

/* An interrupt or exception has taken the guest to a handler. */
void lsk_core_interrupt(struct lsk_cpu *cpu, uint64_t from, uint64_t to)
{
	bool asked = false; /* by an INT instruction, which retires as a branch */

	if (cpu->block) {
		const struct lsk_insn *last = cpu->gates->started;

		asked = last->kind == LSK_KIND_INT && from == cpu->block_pc + last->offset;
		if (asked) {
			block_leave(cpu, to, true);
		} else {
			block_leave(cpu, from, true);
			lsk_lbr_record(cpu, LSK_FAR, from, to, false);
		}
		cpu->block = NULL;
		cpu->fuel = 0;
	}
	if (!asked && lsk_pt_triggered(&cpu->pt))
		lsk_pt_interrupt(cpu, from, to);
	cpu->faulted = false;
	lsk_tick_interrupt(cpu, to);
	lsk_pmi_observe(cpu, to);
}
