/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A PMU for QEMU, in three layers:
 *
 *	qemu.c		follows the guest, and is the only file to call QEMU
 *	core/		turns what it executes into signals
 *	the facilities	turn signals into counts, records and interrupts
 *
 * A struct lsk_cpu belongs to its vCPU's thread; others only read its tallies.
 */
#ifndef LSK_MODEL_H
#define LSK_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <glib.h>

#include "control.h"
#include "events/events.h"
#include "signals.h"

#define LSK_MAX_GENERAL	 10
#define LSK_FIXED	 32 /* Fixed counter n is counter LSK_FIXED + n, as in the global MSRs. */
#define LSK_COUNTERS	 (LSK_FIXED + 7)
#define LSK_COUNTER_MASK BITS(47, 0)
#define LSK_SLOTS	 (LSK_FIXED + 3)
#define LSK_MAX_LBRS	 32
#define LSK_MAX_LEAVES	 16
#define LSK_BUCKETS	 4 /* of Top-Down level 1; level 2 has as many again */

#define LSK_GLOBAL_METRICS	   BIT(48)
#define LSK_STATUS_ARCH_PEBS	   BIT(54)
#define LSK_STATUS_PT		   BIT(55)
#define LSK_STATUS_LBR_FROZEN	   BIT(58)
#define LSK_STATUS_COUNTERS_FROZEN BIT(59)
#define LSK_STATUS_PEBS		   BIT(62)

#define LSK_DEBUGCTL_FREEZE_LBRS     BIT(11)
#define LSK_DEBUGCTL_FREEZE_COUNTERS BIT(12)

/* Those of every CPU: the LBR enable, single-step on branches and the three freezes. */
#define LSK_DEBUGCTL_BITS (BITS(1, 0) | BITS(12, 11) | BIT(14))

#define LSK_PEBS_FORMAT(profile)      ((profile)->capabilities >> 8 & 0xf)
#define LSK_CAPABILITY_ADAPTIVE	      BIT(14)
#define LSK_CAPABILITY_RETIRE_LATENCY BIT(17)

#define LSK_IBS_LATENCY_FILTER BIT(12)
#define LSK_IBS_SECOND_CONTROL BIT(13)

#define LSK_CRYSTAL_RATIO 100 /* TSC ticks in one of the crystal's */

#define LSK_PT_BUS_RATIO	      24
#define LSK_PT_RANGES		      2
#define LSK_PT_RANGE_FILTERS	      1
#define LSK_PT_ON		      BIT(0)
#define LSK_PT_MTC_PERIOD(control)    ((control) >> 14 & 0xf)
#define LSK_PT_CYC_THRESHOLD(control) ((control) >> 19 & 0xf)
#define LSK_PT_PSB_PERIOD(control)    ((control) >> 24 & 0xf)
#define LSK_PT_RANGE_USE(control, n)  ((control) >> (32 + 4 * (n)) & 0xf)
#define LSK_PT_STATUS_ERROR	      BIT(4)
#define LSK_PT_STATUS_STOPPED	      BIT(5)

/* What a mispredicted branch costs. */
#define LSK_WRONG_CYCLES 16

#define for_each_set_bit(index, set)                                                      \
	for (uint64_t rest = (set), index; rest && (index = __builtin_ctzll(rest), true); \
	     rest &= rest - 1)

enum lsk_ring {
	LSK_USER,
	LSK_KERNEL,
	LSK_RINGS
};

/* In the order of a PEBS record. */
enum lsk_register {
	LSK_RAX,
	LSK_RCX,
	LSK_RDX,
	LSK_RBX,
	LSK_RSP,
	LSK_R15 = 15,
	LSK_RIP,
	LSK_RFLAGS,
	LSK_CS,
	LSK_CR3,
	LSK_CR4,
	LSK_XMM0,
	LSK_REGISTERS = LSK_XMM0 + 16
};

/* ---- CPUs: profiles.c ---- */

#define LSK_SUBLEAF(n) .indexed = true, .subleaf = (n)

/* Bits to set in QEMU's answer to a CPUID leaf. */
struct lsk_leaf {
	uint32_t leaf;
	bool indexed;
	uint32_t subleaf;
	uint32_t eax, ebx, ecx, edx;
};

/* How the records of the latency events describe an access. */
struct lsk_sources {
	uint8_t codes[LSK_LEVELS];
	uint16_t locked;
};

struct lsk_profile {
	const char *name;
	const struct lsk_profile *odd; /* on a hybrid part, the core of CPUs 1, 3 and so on */
	struct lsk_leaf leaves[LSK_MAX_LEAVES];
	unsigned int amd;   /* the version of AMD's PMU, or 0 for Intel's */
	unsigned int width; /* issue slots in a cycle */
	unsigned int general, lbrs;
	uint64_t fixed;	      /* a bit for each */
	uint64_t reloadable;  /* the counters that have CFG_B */
	uint64_t pebs_groups; /* of architectural PEBS, as in CFG_C; 0 without it */
	uint32_t ibs;	      /* CPUID's word for it */
	unsigned int metrics; /* bytes of PERF_METRICS */
	uint64_t capabilities;
	uint64_t offcore_bits[2], frontend_bits; /* 0 where the MSR is absent */
	uint64_t pdist;				 /* the counters whose PEBS has a least period */
	bool any_thread, umask2, snoop_msrs, split_latency, needs_aux;
	bool lbr_excludes_pt;
	bool early_fup; /* erratum BDM70: a trace's first PSB has an address */
	const struct lsk_sources *sources;
	const struct lsk_event *const *events;	 /* ends with NULL */
	const struct lsk_msr *const *facilities; /* ends with NULL */
};

const struct lsk_profile *lsk_profile_find(const char *name);
const struct lsk_profile *lsk_profile_core(const struct lsk_profile *profile, unsigned int cpu);

/* ---- Guest code: core/decode.c ---- */

enum lsk_kind {
	LSK_KIND_PLAIN,
	LSK_KIND_REP,
	/* The rest are branches. */
	LSK_KIND_COND,
	LSK_KIND_JUMP,
	LSK_KIND_JUMP_INDIRECT,
	LSK_KIND_CALL,
	LSK_KIND_CALL_INDIRECT,
	LSK_KIND_RETURN,
	LSK_KIND_FAR,
	LSK_KIND_INT,
};

/* What instructions cost when nothing misses. A block has at most 512, so the sums fit. */
struct lsk_cost {
	uint16_t uops, few, microcode; /* the last two are parts of the first */
	uint16_t stall, divider;       /* cycles; the second is a part of the first */
	uint16_t arithmetic[LSK_FLOPS - LSK_FP_SCALAR_DOUBLE], flops;
};

struct lsk_insn {
	int32_t displacement; /* of a direct branch */
	uint16_t offset;      /* from the start of the block */
	uint8_t length;
	uint8_t kind;
	bool locked;
	bool sets_space;	/* it writes CR3 */
	struct lsk_cost before; /* of the block's earlier instructions: a range is a subtraction */
};

/* QEMU may run one block at many addresses. insns[count] holds the block's totals. */
struct lsk_block {
	uint16_t count;
	uint16_t page_offset;
	struct lsk_insn insns[];
};

void lsk_insn_decode(struct lsk_insn *insn, const uint8_t *bytes, size_t length);
unsigned int lsk_insn_element_size(const uint8_t *bytes, size_t length, bool *writes);

/* ---- The state of a CPU ---- */

#define LSK_WAYS    4
#define LSK_L1_SETS 128	 /* 32 KiB */
#define LSK_L2_SETS 1024 /* 256 KiB */
#define LSK_L3_SETS 8192 /* 2 MiB */

/* Each set holds line numbers, the most recently used first. */
struct lsk_caches {
	uint64_t data[LSK_L1_SETS][LSK_WAYS];
	uint64_t code[LSK_L1_SETS][LSK_WAYS];
	uint64_t l2[LSK_L2_SETS][LSK_WAYS];
	uint64_t l3[LSK_L3_SETS][LSK_WAYS];
	uint64_t dirty[LSK_L2_SETS * LSK_WAYS]; /* lines that are yet to be written back */
};

struct lsk_predictor {
	uint32_t history;
	uint8_t depth;
	uint8_t directions[16384];
	uint64_t targets[1024];
	uint64_t returns[32];
};

struct lsk_access {
	const struct lsk_insn *insn;
	uint64_t address;
	enum lsk_level level;
	uint32_t latency, stall; /* cycles */
};

struct lsk_counter {
	uint64_t value; /* bit 48 and up: an overflow not yet acted on */
	uint64_t signals;
	uint64_t seen; /* the signals' sum when value was last brought up to date */
	uint32_t divisor;
	uint32_t flags; /* of its event */
	uint8_t rings;
	bool interrupts, adaptive;
};

struct lsk_counters {
	uint64_t evtsel[LSK_MAX_GENERAL];
	uint64_t cfg_b[LSK_COUNTERS], cfg_c[LSK_COUNTERS];
	uint64_t fixed_ctrl, global_ctrl, status, debugctl, misc_enable;
	uint64_t running;
	struct lsk_counter at[LSK_COUNTERS];
};

struct lsk_extra {
	uint64_t offcore[2], snoop[2], latency_threshold, frontend;
};

struct lsk_metrics {
	uint64_t slots[2 * LSK_BUCKETS], seen[2 * LSK_BUCKETS];
	uint8_t rings;
	bool sampling; /* SLOTS was loaded with a period */
};

struct lsk_pebs {
	uint64_t enable, data_cfg, ds_area;
	uint64_t base, index; /* of architectural PEBS */
	uint64_t counters;    /* those that PEBS_ENABLE or their CFG_C makes precise */
	bool checked;	      /* the DS area has been seen through the user page tables */
	int64_t loss;
};

struct lsk_lbr {
	uint64_t control;  /* LBR_SELECT or LBR_CTL */
	uint64_t branches; /* the signals that are recorded; none while the LBRs are off */
	uint8_t rings;
	bool call_stack, architectural;
	uint64_t depth, tos, amd_config;
	uint64_t from[LSK_MAX_LBRS], to[LSK_MAX_LBRS], info[LSK_MAX_LBRS];
	uint64_t last_cycle;
};

struct lsk_pt {
	uint64_t control, status, output_base, output_mask, bounds[2 * LSK_PT_RANGES];
	bool tracing; /* the manual's PacketEn */
	uint8_t tnt, nr_tnt;
	uint64_t last_ip, cyc_time, next_mtc;
	uint64_t since_psb, since_overflow; /* bytes */
	uint64_t calls[64];
	unsigned int top_call, nr_calls;
	unsigned int dropping; /* branches until an overflow ends */
	int64_t error;
	size_t held;
	uint8_t bytes[384];
};

struct lsk_ibs_unit {
	uint64_t control, control2, ip;
	uint64_t count, seen; /* towards the next tag, and the signals' sum when that was true */
};

struct lsk_ibs {
	struct lsk_ibs_unit op, fetch;
	uint64_t data[3], address, target;
	uint64_t random;
};

struct lsk_shadow {
	uint64_t key, *page; /* the last that was used */
	uint64_t entry_sp;   /* the user's, at the system call in progress */
	uint64_t entry_stack, stack;
	GString *line;
};

enum lsk_source {
	LSK_SOURCE_COUNTERS = 1 << 0,
	LSK_SOURCE_IBS = 1 << 1,
};

struct lsk_pmi {
	unsigned int pending; /* enum lsk_source */
	bool in_flight, empty_next;
	uint64_t due, empty_due;       /* in instructions */
	uint64_t lvt, extended_lvt[4]; /* on AMD */
	uint64_t handler;
	int64_t loss;
};

/* The words that translated code reads and writes. */
struct lsk_gates {
	uint64_t blocks;		/* call the model at every block */
	uint64_t steps;			/* and at every instruction */
	const struct lsk_insn *started; /* the instruction that began last */
};

enum lsk_sequel {
	LSK_SEQUEL_NONE,
	LSK_SEQUEL_CPUID,
	LSK_SEQUEL_RDTSC,
};

struct lsk_cpu {
	struct lsk_gates *gates;
	const struct lsk_block *block;	  /* NULL while the guest is not being followed */
	const struct lsk_insn *unretired; /* its first instruction that has not retired */
	uint64_t block_pc;
	uint64_t return_pc; /* what the last RET popped, or 0 if unknown */
	uint64_t *tally;    /* tallies[ring] */
	enum lsk_ring ring;
	uint32_t width; /* the profile's */
	int64_t fuel;	/* slots that can pass before anything could overflow */
	uint64_t clock; /* in slots */
	uint64_t space; /* tells one process's user addresses from another's */
	uint64_t code_line, missed_line, rep_bytes;
	struct lsk_access load, store;
	enum lsk_level fetch_level; /* of the last line of code */
	bool faulted;
	bool mispredicted; /* the last branch */

	/* An instruction that QEMU ran, whose result the model has still to see. */
	enum lsk_sequel sequel;
	unsigned int leaf;
	uint32_t rdtscs;

	unsigned int index;
	uint64_t pc;	  /* for the message of a fault */
	uint64_t next_pc; /* after an intercepted instruction */
	const struct lsk_profile *profile;
	uint64_t tallies[LSK_RINGS][LSK_SIGNALS];
	uint64_t stats[LSK_STATS];
	uint64_t tick_start; /* in kernel instructions */
	bool in_tick;

	struct lsk_counters counters;
	struct lsk_extra extra;
	struct lsk_metrics metrics;
	struct lsk_pebs pebs;
	struct lsk_lbr lbr;
	struct lsk_pt pt;
	struct lsk_ibs ibs;
	struct lsk_pmi pmi;
	struct lsk_shadow shadow;
	struct lsk_predictor predictor;
	struct lsk_caches caches;
};

/* The moment just after an instruction. */
struct lsk_point {
	const struct lsk_insn *insn;
	uint64_t pc, next_pc;
	bool interrupted; /* the registers are already those of a handler */
};

static inline bool lsk_address_canonical(uint64_t address)
{
	return (int64_t)(address << 16) >> 16 == (int64_t)address;
}

static inline enum lsk_ring lsk_ring_of(uint64_t address)
{
	return address >> 63 ? LSK_KERNEL : LSK_USER;
}

static inline unsigned int lsk_rings_make(bool user, bool kernel)
{
	return user << LSK_USER | kernel << LSK_KERNEL;
}

/* ---- qemu.c ---- */

extern struct lsk_cpu *lsk_cpus[LSK_MAX_CPUS];
extern unsigned int lsk_cpu_count;

uint64_t lsk_register_read(enum lsk_register name);
void lsk_register_read_wide(enum lsk_register name, uint64_t value[2]);
void lsk_register_write(enum lsk_register name, uint64_t value);
bool lsk_memory_read(uint64_t address, void *data, size_t size);
bool lsk_memory_write(uint64_t address, const void *data, size_t size);
void lsk_physical_read(uint64_t physical, void *data, size_t size);
void lsk_physical_write(uint64_t physical, const void *data, size_t size);
uint32_t lsk_device_read(uint64_t physical);
void lsk_device_write(uint64_t physical, uint32_t value);
bool lsk_guest_instrument(void);

/* ---- core/ ---- */

struct lsk_cpu *lsk_core_new(unsigned int index, const struct lsk_profile *profile);
bool lsk_core_needed(const struct lsk_cpu *cpu);
void lsk_core_wake(struct lsk_cpu *cpu);
void lsk_core_wake_all(void);
void lsk_core_enter(struct lsk_cpu *cpu, const struct lsk_block *block);
void lsk_core_reach(struct lsk_cpu *cpu, const struct lsk_insn *insn);
void lsk_core_interrupt(struct lsk_cpu *cpu, uint64_t from, uint64_t to);
void lsk_core_load(struct lsk_cpu *cpu, const struct lsk_insn *insn, uint64_t address);
void lsk_core_store(struct lsk_cpu *cpu, const struct lsk_insn *insn, uint64_t address);
void lsk_core_repeat(struct lsk_cpu *cpu, uint64_t address, unsigned int bytes);
uint64_t lsk_core_sum(const struct lsk_cpu *cpu, uint64_t signals, unsigned int rings);
uint64_t lsk_core_kernel_instructions(const struct lsk_cpu *cpu);
uint32_t lsk_core_fetch_stall(enum lsk_level level);

enum lsk_level lsk_cache_access(struct lsk_caches *caches, uint64_t l1[][LSK_WAYS], uint64_t line);
bool lsk_cache_soil(struct lsk_caches *caches, uint64_t line);
void lsk_cache_own(unsigned int cpu, uint64_t line);
bool lsk_cache_snoop(unsigned int cpu, uint64_t line);
bool lsk_predictor_wrong(struct lsk_predictor *predictor, enum lsk_signal branch, uint64_t pc,
			 uint64_t fallthrough, uint64_t target);

/* ---- msr.c ---- */

/* A run of MSRs. Plain storage needs no read or write hook. */
struct lsk_msr {
	const char *name;
	uint32_t number;
	uint32_t stride; /* from one to the next; 0 is 1 */
	bool changes;	 /* by itself, so that it says nothing about a restore */
	bool read_only;
	bool reconfigures; /* a write may start, stop or change a counter */
	size_t offset;	   /* of the first one's uint64_t in struct lsk_cpu */
	unsigned int (*count)(const struct lsk_profile *profile); /* NULL: just one */
	uint64_t (*among)(const struct lsk_profile *profile); /* or a bit for each that exists */
	uint64_t results; /* bits that the hardware sets, and that are no settings */
	uint64_t bits;	  /* those that may be set */
	uint64_t (*bits_of)(const struct lsk_profile *profile); /* the same, by CPU */
	uint64_t (*read)(struct lsk_cpu *cpu, unsigned int index);
	void (*write)(struct lsk_cpu *cpu, unsigned int index, uint64_t value);
};

#define LSK_STORED_IN(member) .offset = offsetof(struct lsk_cpu, member)

bool lsk_msr_modelled(const struct lsk_cpu *cpu, uint32_t number);
uint64_t lsk_msr_read(struct lsk_cpu *cpu, uint32_t number);
void lsk_msr_write(struct lsk_cpu *cpu, uint32_t number, uint64_t value);
void lsk_msr_list(struct lsk_cpu *cpu, bool all, FILE *out);
void lsk_fault(const struct lsk_cpu *cpu, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* ---- The facilities ---- */

extern const struct lsk_msr lsk_counters_msrs[], lsk_counters_v6_msrs[], lsk_counters_cfg_msrs[],
	lsk_pebs_arch_msrs[], lsk_extra_msrs[], lsk_metrics_msrs[], lsk_pebs_msrs[],
	lsk_pebs_adaptive_msrs[], lsk_lbr_legacy_msrs[], lsk_lbr_arch_msrs[], lsk_pt_msrs[],
	lsk_counters_amd_msrs[], lsk_counters_amd_v2_msrs[], lsk_ibs_msrs[], lsk_lbr_amd_msrs[],
	lsk_pmi_amd_msrs[];

uint64_t lsk_counters_present(const struct lsk_profile *profile);
void lsk_counters_reset(struct lsk_cpu *cpu);
void lsk_counters_configure(struct lsk_cpu *cpu);
uint64_t lsk_counters_headroom(struct lsk_cpu *cpu);
void lsk_counters_check(struct lsk_cpu *cpu, const struct lsk_point *point);
uint64_t lsk_counters_rdpmc(struct lsk_cpu *cpu, uint32_t selector);
uint64_t lsk_counters_read(struct lsk_cpu *cpu, unsigned int index);
uint64_t lsk_counters_reload_value(const struct lsk_cpu *cpu, unsigned int index);
uint64_t lsk_counters_armed(struct lsk_cpu *cpu);
bool lsk_counters_counting(const struct lsk_cpu *cpu, uint32_t config, uint64_t among);

uint64_t lsk_extra_signals(const struct lsk_cpu *cpu, const struct lsk_event *event);

void lsk_metrics_configure(struct lsk_cpu *cpu);
uint64_t lsk_metrics_rdpmc(struct lsk_cpu *cpu);

/* More than an architectural record with every group, in two fragments and with padding. */
#define LSK_PEBS_MAX_WORDS 256

/* What a record says of an access. */
struct lsk_pebs_memory {
	uint64_t address, source, latency;
};

uint64_t lsk_pebs_record(struct lsk_cpu *cpu, uint64_t counters, const struct lsk_point *point);
void lsk_pebs_user_check(struct lsk_cpu *cpu);
struct lsk_pebs_memory lsk_pebs_memory_get(const struct lsk_cpu *cpu, uint64_t counters,
					   const struct lsk_point *point);
void lsk_pebs_registers_get(const struct lsk_point *point, uint64_t *rflags, uint64_t *general);
size_t lsk_pebs_format3_build(const struct lsk_cpu *cpu, uint64_t *record, uint64_t counters,
			      const struct lsk_point *point);
size_t lsk_pebs_adaptive_build(struct lsk_cpu *cpu, uint64_t *record, uint64_t counters,
			       const struct lsk_point *point);
bool lsk_pebs_arch_store(struct lsk_cpu *cpu, uint64_t counters, const struct lsk_point *point);

/* Groups that adaptive and architectural records share. Each returns its end. */
uint64_t *lsk_pebs_registers_put(uint64_t *word, const struct lsk_point *point);
uint64_t *lsk_pebs_xmm_put(uint64_t *word);
uint64_t *lsk_pebs_counters_put(uint64_t *word, struct lsk_cpu *cpu, uint64_t counters,
				bool metrics);
uint64_t lsk_pebs_retire_latency(const struct lsk_cpu *cpu, uint64_t counters,
				 const struct lsk_insn *insn);

void lsk_lbr_record(struct lsk_cpu *cpu, enum lsk_signal branch, uint64_t from, uint64_t to,
		    bool wrong);
size_t lsk_lbr_copy(const struct lsk_cpu *cpu, uint64_t *words, unsigned int entries);
void lsk_lbr_freeze(struct lsk_cpu *cpu);
void lsk_lbr_wipe(struct lsk_cpu *cpu);
uint64_t lsk_lbr_address_check(struct lsk_cpu *cpu, uint64_t address);
unsigned int lsk_lbr_count(const struct lsk_profile *profile);
void lsk_lbr_select_apply(struct lsk_lbr *lbr, bool enabled);
uint64_t lsk_lbr_arch_info(enum lsk_signal branch);

void lsk_pt_flush(struct lsk_cpu *cpu);
void lsk_pt_begin(struct lsk_cpu *cpu);
void lsk_pt_end(struct lsk_cpu *cpu);
void lsk_pt_retire(struct lsk_cpu *cpu, enum lsk_signal branch, const struct lsk_point *point);
void lsk_pt_interrupt(struct lsk_cpu *cpu, uint64_t from, uint64_t to);

static inline bool lsk_pt_triggered(const struct lsk_pt *pt)
{
	return (pt->control & LSK_PT_ON) &&
	       !(pt->status & (LSK_PT_STATUS_ERROR | LSK_PT_STATUS_STOPPED));
}

extern const char *lsk_branch_log_dir;

void lsk_branch_log(const struct lsk_cpu *cpu, uint64_t from, uint64_t to);
void lsk_branch_log_flush(void);

void lsk_shadow_call(struct lsk_cpu *cpu, uint64_t address, uint64_t return_address);
void lsk_shadow_return(struct lsk_cpu *cpu, uint64_t address);
void lsk_shadow_store(struct lsk_cpu *cpu, uint64_t address, uint64_t word);
void lsk_shadow_enter(struct lsk_cpu *cpu);
void lsk_shadow_call_in_kernel(struct lsk_cpu *cpu, uint64_t address);
void lsk_shadow_log(struct lsk_cpu *cpu, const struct lsk_point *point);

bool lsk_ibs_running(const struct lsk_cpu *cpu);
uint64_t lsk_ibs_headroom(struct lsk_cpu *cpu);
void lsk_ibs_check(struct lsk_cpu *cpu, const struct lsk_point *point);

void lsk_pmi_reset(struct lsk_cpu *cpu);
void lsk_pmi_raise(struct lsk_cpu *cpu, enum lsk_source source);
void lsk_pmi_request(struct lsk_cpu *cpu);
uint64_t lsk_pmi_advance(struct lsk_cpu *cpu);
void lsk_pmi_observe(struct lsk_cpu *cpu, uint64_t handler);
uint32_t lsk_pmi_lvt(const struct lsk_cpu *cpu);

/* ---- intercept.c, core/tsc.c, control.c ---- */

enum lsk_intercept {
	LSK_INTERCEPT_NONE,
	LSK_INTERCEPT_CPUID,
	LSK_INTERCEPT_RDTSC,
	LSK_INTERCEPT_RDMSR,
	LSK_INTERCEPT_WRMSR,
	LSK_INTERCEPT_RDPMC,
};

enum lsk_outcome {
	LSK_OUTCOME_RUN,   /* QEMU executes the instruction */
	LSK_OUTCOME_DONE,  /* the model has executed it */
	LSK_OUTCOME_RETRY, /* start it again, once the guest is instrumented */
};

enum lsk_intercept lsk_intercept_classify(const uint8_t *bytes, size_t length);
enum lsk_outcome lsk_intercept_run(struct lsk_cpu *cpu, enum lsk_intercept intercept);
void lsk_intercept_finish(struct lsk_cpu *cpu);

bool lsk_tsc_sample_wanted(struct lsk_cpu *cpu);
void lsk_tsc_sample(uint64_t guest);
uint64_t lsk_tsc_now(void);

enum lsk_outcome lsk_control_serve(struct lsk_cpu *cpu, uint64_t address);
bool lsk_control_spanning(void);

/* ---- core/ticks.c ---- */

void lsk_tick_interrupt(struct lsk_cpu *cpu, uint64_t handler);
/* Before each block of a tick. */
void lsk_tick_check(struct lsk_cpu *cpu);

/* ---- options.c ---- */

struct lsk_options {
	int64_t count_error, metrics_error, lbr_error;
	int64_t pebs_ip_error, pebs_tsc_error, pebs_address_error;
	int64_t pebs_loss, pmi_loss, ibs_ip_error;
	int64_t pmi_delay, nmi_empty, nmi_late, status_noise, lbr_wipe, lbr_tos;
	int64_t pt_error, pt_overflow;
	int64_t miss_ns, hitm, msr_probes, keep_going, branch_log, stack_log, tick_handler;
};

extern struct lsk_options lsk_options;

bool lsk_option_set(const char *assignment, FILE *complaints);
bool lsk_option_strikes(int64_t percent, int64_t *carry);

#endif
