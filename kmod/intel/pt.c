// SPDX-License-Identifier: GPL-2.0
/*
 * The table of output regions has no INT or STOP mark, so the trace costs a measured core no
 * interrupt and never stops by itself. The reader follows it by its synchronisation points, and can
 * tell when the hardware has overwritten them. Each time slice of a task begins with such a point.
 */
#include "intel/pt.h"

#include <linux/bitfield.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "pmu/msr.h"
#include "claim/perf.h"

#define CTL_CYC		  BIT_ULL(1)
#define CTL_KERNEL	  BIT_ULL(2)
#define CTL_USER	  BIT_ULL(3)
#define CTL_TOPA	  BIT_ULL(8)
#define CTL_MTC		  BIT_ULL(9)
#define CTL_TSC		  BIT_ULL(10)
#define CTL_PLAIN_RETURNS BIT_ULL(11)
#define CTL_BRANCHES	  BIT_ULL(13)
#define CTL_MTC_PERIOD	  GENMASK_ULL(17, 14)
#define CTL_CYC_THRESHOLD GENMASK_ULL(22, 19)
#define CTL_PSB_PERIOD	  GENMASK_ULL(27, 24)
#define CTL_FILTER(range) BIT_ULL(32 + 4 * (range))

#define STATUS_FAILED GENMASK_ULL(5, 4)

#define MASK_ONES   GENMASK_ULL(6, 0)
#define MASK_ENTRY  GENMASK_ULL(31, 7)
#define MASK_OFFSET GENMASK_ULL(63, 32)

#define ENTRY_END   BIT_ULL(0)
#define ENTRY_ORDER GENMASK_ULL(9, 6)

/* One page of entries has room for these and the link back to the first. */
#define MAX_REGIONS 256
#define MAX_REGION  SZ_4M

#define PT_GFP (GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

#define PERF_PMU_NAME "intel_pt"

static const char *settings_check(const struct lsk_config *config, const struct lsk_caps *caps)
{
	const struct lsk_trace_config *trace = &config->trace;

	if (!(caps->flags & LSK_CAP_TRACE))
		return "this CPU has no Intel PT that lowskid can use";
	if (lsk_config_uses_lbr(config) && !(caps->flags & LSK_CAP_TRACE_LBR))
		return "this CPU cannot trace while its LBRs are on; leave one of them out";
	if (trace->nr_ranges > caps->trace_ranges)
		return "this CPU has fewer address ranges than that";
	if (!(caps->trace_sync_periods & BIT(trace->sync_period)) ||
	    ((trace->flags & LSK_TRACE_CRYSTAL) &&
	     !(caps->trace_crystal_periods & BIT(trace->crystal_period))) ||
	    ((trace->flags & LSK_TRACE_CYCLES) &&
	     !(caps->trace_cycle_thresholds & BIT(trace->cycle_threshold))))
		return "this CPU's trace does not have that timing or period";
	if (!(caps->flags & LSK_CAP_TRACE_SCATTER) && trace->bytes > MAX_REGION)
		return "this CPU's trace buffer is 4 MiB at most";
	return NULL;
}

static u64 control_make(const struct lsk_trace_config *trace)
{
	u64 control = CTL_TOPA | CTL_TSC | CTL_BRANCHES;
	unsigned int i;

	control |= FIELD_PREP(CTL_PSB_PERIOD, trace->sync_period);
	if (trace->flags & LSK_TRACE_USER)
		control |= CTL_USER;
	if (trace->flags & LSK_TRACE_KERNEL)
		control |= CTL_KERNEL;
	if (trace->flags & LSK_TRACE_CRYSTAL)
		control |= CTL_MTC | FIELD_PREP(CTL_MTC_PERIOD, trace->crystal_period);
	if (trace->flags & LSK_TRACE_CYCLES)
		control |= CTL_CYC | FIELD_PREP(CTL_CYC_THRESHOLD, trace->cycle_threshold);
	/* A decoder cannot pair a return with its call across code that it did not see. */
	for (i = 0; i < trace->nr_ranges; i++)
		control |= CTL_FILTER(i) | CTL_PLAIN_RETURNS;
	return control;
}

static int buffer_new(struct lsk_pt *pt, u32 bytes, u32 most_regions, int node)
{
	struct page *table = alloc_pages_node(node, PT_GFP, 0);
	u32 regions = min(bytes >> PAGE_SHIFT, most_regions);
	u32 i, page;

	if (!table)
		return -ENOMEM;
	pt->table = page_address(table);
	pt->pages = kvcalloc(bytes >> PAGE_SHIFT, sizeof(*pt->pages), GFP_KERNEL_ACCOUNT);
	if (!pt->pages)
		return -ENOMEM;

	pt->region_order = get_order(bytes / regions);
	for (i = 0; i < regions; i++) {
		struct page *first = alloc_pages_node(node, PT_GFP, pt->region_order);

		if (!first)
			return -ENOMEM;
		/* Only single pages can be mapped for the reader. */
		split_page(first, pt->region_order);
		for (page = 0; page < BIT(pt->region_order); page++)
			pt->pages[pt->nr_pages++] = first + page;
		pt->table[i] = page_to_phys(first) | FIELD_PREP(ENTRY_ORDER, pt->region_order);
		cond_resched();
	}
	pt->table[regions] = page_to_phys(table) | ENTRY_END;
	return 0;
}

int lsk_pt_init(struct lsk_pt *pt, const struct lsk_config *config, const struct lsk_caps *caps,
		unsigned int cpu, struct netlink_ext_ack *extack)
{
	const char *refusal;

	if (!config->trace.flags)
		return 0;
	refusal = settings_check(config, caps);
	if (refusal)
		return lsk_refuse(extack, -EOPNOTSUPP, refusal);
	pt->control = control_make(&config->trace);
	return buffer_new(pt, config->trace.bytes,
			  caps->flags & LSK_CAP_TRACE_SCATTER ? MAX_REGIONS : 1, cpu_to_node(cpu));
}

void lsk_pt_exit(struct lsk_pt *pt)
{
	while (pt->nr_pages)
		__free_page(pt->pages[--pt->nr_pages]);
	kvfree(pt->pages);
	free_page((unsigned long)pt->table);
}

static const u32 common_msrs[] = { LSK_MSR_PT_CONTROL, LSK_MSR_PT_STATUS, LSK_MSR_PT_OUTPUT_BASE,
				   LSK_MSR_PT_OUTPUT_MASK };

static unsigned int msr_count(const struct lsk_cpu *cpu)
{
	return ARRAY_SIZE(common_msrs) + 2 * cpu->config->trace.nr_ranges;
}

static u32 msr_at(unsigned int index)
{
	if (index < ARRAY_SIZE(common_msrs))
		return common_msrs[index];
	return LSK_MSR_PT_RANGES + index - ARRAY_SIZE(common_msrs);
}

/* A range in a program is moved to where that program is, as far as user space reaches. */
static bool ranges_load(struct lsk_cpu *cpu, unsigned long program)
{
	const struct lsk_trace_config *trace = &cpu->config->trace;
	unsigned int i;

	for (i = 0; i < trace->nr_ranges; i++) {
		const struct lsk_trace_range *range = &trace->ranges[i];
		u64 first = range->first, last = range->last;

		if (range->flags & LSK_RANGE_IN_PROGRAM) {
			first = min_t(u64, first + program, TASK_SIZE_MAX);
			last = min_t(u64, last + program, TASK_SIZE_MAX);
		}
		if (!lsk_msr_try_write(LSK_MSR_PT_RANGES + 2 * i, first) ||
		    !lsk_msr_try_write(LSK_MSR_PT_RANGES + 2 * i + 1, last))
			return false;
	}
	cpu->pt.program = program;
	return true;
}

static const char *cpu_program(struct lsk_cpu *cpu)
{
	static const char not_real[] = "PT's registers do not work as CPUID says";
	struct lsk_pt *pt = &cpu->pt;
	unsigned int i;

	for (i = 0; i < msr_count(cpu); i++) {
		if (!lsk_msr_try_read(msr_at(i), &pt->old_msrs[i]))
			return not_real;
	}
	if (pt->old_msrs[0] & LSK_PT_ENABLE)
		return "something else is tracing with Intel PT; end that trace first";

	pt->claimed = true;
	if (!lsk_msr_try_write(LSK_MSR_PT_CONTROL, pt->control) ||
	    !lsk_msr_try_write(LSK_MSR_PT_STATUS, 0) ||
	    !lsk_msr_try_write(LSK_MSR_PT_OUTPUT_BASE, virt_to_phys(pt->table)) ||
	    !lsk_msr_try_write(LSK_MSR_PT_OUTPUT_MASK, MASK_ONES))
		return not_real;
	return ranges_load(cpu, 0) ? NULL : "an address range is not canonical";
}

static void cpu_claim(void *data)
{
	struct lsk_capture *capture = data;
	struct lsk_cpu *cpu = capture->cpus[smp_processor_id()];

	cpu->pt.refusal = cpu_program(cpu);
}

/* perf skips the writes that it thinks needless, and would trace into pages that we have freed. */
static void cpu_restore(void *data)
{
	struct lsk_capture *capture = data;
	struct lsk_cpu *cpu = capture->cpus[smp_processor_id()];
	unsigned int i;

	for (i = 0; cpu->pt.claimed && i < msr_count(cpu); i++)
		lsk_msr_try_write(msr_at(i), cpu->pt.old_msrs[i]);
	cpu->pt.claimed = false;
}

/*
 * perf allows one PT event on a CPU, and none on tasks beside it. So one of ours, which is never
 * enabled, proves that perf is not tracing and makes its next attempt fail with EBUSY.
 */
static int perf_lock_out(struct lsk_pt *pt, u32 type, unsigned int cpu,
			 struct netlink_ext_ack *extack)
{
	struct perf_event_attr attr = { .type = type, .size = sizeof(attr), .disabled = 1 };
	struct perf_event *event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);

	if (event == ERR_PTR(-EBUSY))
		return lsk_refuse(extack, -EBUSY,
				  "perf is using Intel PT or the LBRs; end that first");
	if (event == ERR_PTR(-ENOMEM))
		return -ENOMEM;
	if (IS_ERR(event))
		return lsk_refuse(
			extack, -EBUSY,
			"cannot keep perf away from Intel PT, so this capture would not be safe");
	pt->lock = event;
	return 0;
}

/* perf does not know of our LBRs, and a trace that it started beside them would fault. */
static bool lock_is_needed(const struct lsk_capture *capture)
{
	const struct lsk_caps *caps =
		&capture->cpus[cpumask_first(&capture->config->cpus)]->pmu.caps;

	return capture->config->trace.flags ||
	       (lsk_config_uses_lbr(capture->config) && !(caps->flags & LSK_CAP_TRACE_LBR) &&
		boot_cpu_has(X86_FEATURE_INTEL_PT));
}

int lsk_pt_claim_init(struct lsk_capture *capture, struct netlink_ext_ack *extack)
{
	const struct lsk_config *config = capture->config;
	const char *refusal = NULL;
	unsigned int cpu;
	struct pmu *perf;
	int err = 0;

	if (!lock_is_needed(capture))
		return 0;
	perf = lsk_perf_pmu_find(PERF_PMU_NAME);
	if (IS_ERR(perf))
		return PTR_ERR(perf);
	for_each_cpu(cpu, &config->cpus) {
		if (perf && !err)
			err = perf_lock_out(&capture->cpus[cpu]->pt, perf->type, cpu, extack);
	}
	if (!err && config->trace.flags)
		on_each_cpu_mask(&config->cpus, cpu_claim, capture, true);
	for_each_cpu(cpu, &config->cpus)
		refusal = refusal ?: capture->cpus[cpu]->pt.refusal;
	if (refusal)
		err = lsk_refuse(extack, -EBUSY, refusal);
	if (err)
		lsk_pt_claim_exit(capture);
	return err;
}

void lsk_pt_claim_exit(struct lsk_capture *capture)
{
	unsigned int cpu;

	if (capture->config->trace.flags)
		on_each_cpu_mask(&capture->config->cpus, cpu_restore, capture, true);
	for_each_cpu(cpu, &capture->config->cpus) {
		struct lsk_pt *pt = &capture->cpus[cpu]->pt;

		if (pt->lock)
			perf_event_release_kernel(pt->lock);
		pt->lock = NULL;
	}
}

void lsk_pt_abandon(struct lsk_pt *pt)
{
	if (pt->claimed)
		lsk_msr_try_write(LSK_MSR_PT_CONTROL, pt->control);
}

static struct lsk_record_trace *record_reserve(struct lsk_cpu *cpu, u8 flags)
{
	struct lsk_record_trace *record;

	record = lsk_ring_reserve(&cpu->ring, LSK_RECORD_TRACE, flags, sizeof(*record),
				  cpu->pt.position);
	if (!record) {
		lsk_ring_lose(&cpu->ring, LSK_LOSS_TRACE, 1);
		return NULL;
	}
	record->pid = lower_32_bits(cpu->owner_ids);
	record->tid = upper_32_bits(cpu->owner_ids);
	record->settled = record->tsc;
	record->program = cpu->pt.program;
	return record;
}

static bool task_gets_trace(const struct lsk_cpu *cpu, const struct task_struct *task)
{
	/* Storing a trace takes more branches than the trace holds, so that would never end. */
	if (!cpu->config->nr_targets && task->signal->pids[PIDTYPE_TGID] == cpu->capture->opener)
		return false;
	return (cpu->pt.control & CTL_KERNEL) || !(task->flags & PF_KTHREAD);
}

void lsk_pt_start(struct lsk_cpu *cpu, const struct task_struct *task, u8 flags)
{
	struct lsk_record_trace *record;
	struct lsk_pt *pt = &cpu->pt;

	if (!task_gets_trace(cpu, task))
		return;
	/* The task is either the current one or not running, so its mm cannot go away. */
	if (cpu->config->trace.nr_ranges && task->mm && task->mm->start_code != pt->program)
		ranges_load(cpu, task->mm->start_code);
	record = record_reserve(cpu, flags | LSK_TRACE_STARTS);
	if (!record)
		return;

	/* With its count of bytes at 0, the hardware begins with a synchronisation point. */
	lsk_msr_write(LSK_MSR_PT_STATUS, 0);
	/* Checked, because some CPUs refuse from the moment that a hypervisor turns VMX on. */
	pt->on = lsk_msr_try_write(LSK_MSR_PT_CONTROL, pt->control | LSK_PT_ENABLE);
	record->settled = rdtsc_ordered();
	if (!pt->on) {
		record->head.flags &= ~LSK_TRACE_STARTS;
		lsk_ring_lose(&cpu->ring, LSK_LOSS_TRACE, 1);
	}
	lsk_ring_commit(&cpu->ring);
}

void lsk_pt_stop(struct lsk_cpu *cpu)
{
	struct lsk_pt *pt = &cpu->pt;
	bool whole;
	u64 mask;

	if (!pt->on)
		return;
	pt->on = false;
	/* Where VMX excludes tracing, turning it on has ended the trace, and this write faults. */
	whole = lsk_msr_try_write(LSK_MSR_PT_CONTROL, pt->control);
	/* The hardware's stores are weakly ordered. This puts them before the record. */
	wmb();

	mask = lsk_msr_read(LSK_MSR_PT_OUTPUT_MASK);
	pt->position = (FIELD_GET(MASK_ENTRY, mask) << (pt->region_order + PAGE_SHIFT)) +
		       FIELD_GET(MASK_OFFSET, mask);
	pt->position &= cpu->config->trace.bytes - 1;
	if (unlikely(!whole || (lsk_msr_read(LSK_MSR_PT_STATUS) & STATUS_FAILED)))
		lsk_ring_lose(&cpu->ring, LSK_LOSS_TRACE, 1);
	if (record_reserve(cpu, 0))
		lsk_ring_commit(&cpu->ring);
}
