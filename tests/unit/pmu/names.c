// SPDX-License-Identifier: GPL-2.0
/* The events that people use have a name on every CPU, with no libpfm4 and no vendor's list. */
#include "support/c/unit.h"

#include <string.h>

#include "pmu/schedule.h"

/* One of the names must count. Vendors rename events from core to core. */
struct need {
	const char *names;
	const char *excused; /* The models for which the vendor has published no such event. */
};

static const struct need everywhere[] = {
	{ .names = "cycles" },
	{ .names = "instructions" },
	{ .names = "branches" },
	{ .names = "branch-misses" },
	{ .names = "branch-loads" },
	{ .names = "branch-load-misses" },
	{ .names = "cache-references" },
	{ .names = "cache-misses" },
	{ .names = "L1-dcache-loads" },
	{ .names = "L1-dcache-load-misses", .excused = "nvl-e" },
	{ .names = "L1-icache-load-misses" },
	{ .names = "dTLB-loads" },
	{ .names = "dTLB-load-misses" },
	{ .names = "iTLB-load-misses" },
	{ 0 },
};

static const struct need on_intel[] = {
	{ .names = "ref-cycles" },
	{ .names = "bus-cycles" },
	{ .names = "L1-dcache-stores" },
	{ .names = "dTLB-stores" },
	{ .names = "dTLB-store-misses" },
	{ .names = "LLC-loads" },
	{ .names = "LLC-load-misses" },
	{ .names = "LLC-stores" },
	{ .names = "LLC-store-misses" },
	{ .names = "mem-loads" },
	{ .names = "mem-stores" },
	{ .names = "MEM_LOAD_RETIRED.L1_HIT MEM_LOAD_UOPS_RETIRED.L1_HIT", .excused = "nvl-e" },
	{ .names = "MEM_LOAD_RETIRED.L1_MISS MEM_LOAD_UOPS_RETIRED.L1_MISS", .excused = "nvl-e" },
	{ .names = "MEM_LOAD_RETIRED.L2_MISS MEM_LOAD_UOPS_RETIRED.L2_MISS", .excused = "nvl-e" },
	{ .names = "MEM_LOAD_RETIRED.L3_HIT MEM_LOAD_UOPS_RETIRED.L3_HIT "
		   "MEM_LOAD_L2_MISS_RETIRED.L3_HIT_SAME_CBB",
	  .excused = "nvl-e dmr" },
	{ .names = "BR_INST_RETIRED.COND BR_INST_RETIRED.CONDITIONAL BR_INST_RETIRED.COND_TAKEN" },
	{ .names = "BR_INST_RETIRED.NEAR_CALL", .excused = "nvl-e" },
	{ .names = "BR_INST_RETIRED.NEAR_RETURN", .excused = "nvl-e" },
	{ .names = "BR_INST_RETIRED.NEAR_TAKEN", .excused = "nvl-e" },
	{ .names = "BR_MISP_RETIRED.COND BR_MISP_RETIRED.CONDITIONAL BR_MISP_RETIRED.COND_TAKEN",
	  .excused = "nvl-e" },
	{ .names = "CYCLE_ACTIVITY.STALLS_TOTAL CYCLE_ACTIVITY.CYCLES_NO_EXECUTE "
		   "TOPDOWN_BE_BOUND.ALL" },
	{ .names = "MACHINE_CLEARS.COUNT MACHINE_CLEARS.ANY MACHINE_CLEARS.SMC" },
	{ .names = "MACHINE_CLEARS.MEMORY_ORDERING" },
	{ .names = "UOPS_ISSUED.ANY" },
	{ .names = "UOPS_RETIRED.SLOTS UOPS_RETIRED.RETIRE_SLOTS TOPDOWN_RETIRING.ALL" },
	/* Haswell, Gracemont and Arctic Wolf have only the last three. */
	{ .names =
		  "FP_ARITH_INST_RETIRED.SCALAR_DOUBLE FP_ARITH_OPS_RETIRED.SCALAR_DOUBLE "
		  "FP_FLOPS_RETIRED.ALL AVX_INSTS.ALL UOPS_RETIRED.FPDIV FP_VINT_UOPS_EXECUTED.ALL" },
	{ 0 },
};

static const struct need on_amd[] = {
	{ .names = "ref-cycles", .excused = "zen2 zen3" },
	{ .names = "stalled-cycles-frontend" },
	{ .names = "L1-icache-loads" },
	{ .names = "iTLB-loads" },
	{ .names = "ls_dmnd_fills_from_sys.local_l2 ls_dmnd_fills_from_sys.lcl_l2 "
		   "ls_refills_from_sys.ls_mabresp_lcl_l2" },
	{ .names = "ls_dmnd_fills_from_sys.local_ccx ls_dmnd_fills_from_sys.int_cache "
		   "ls_refills_from_sys.ls_mabresp_lcl_cache" },
	{ .names = "ls_dmnd_fills_from_sys.dram_io_near ls_dmnd_fills_from_sys.mem_io_local "
		   "ls_refills_from_sys.ls_mabresp_lcl_dram" },
	{ .names = "ex_ret_cond" },
	{ .names = "ex_ret_brn_tkn" },
	{ .names = "ex_ret_near_ret_mispred" },
	{ .names = "ex_ret_brn_ind_misp" },
	{ .names = "ic_cache_fill_l2" },
	{ .names = "ex_ret_brn_resync resyncs_or_nc_redirects bp_redirects.resync "
		   "bp_fe_redir.resync" },
	{ .names = "de_src_op_disp.all de_dis_uops_from_decoder "
		   "de_dis_cops_from_decoder.disp_op_type.any_integer_dispatch" },
	{ .names = "ex_ret_ops" },
	{ .names = "fp_ret_sse_avx_ops.all" },
	{ 0 },
};

static bool counts_unaided(const struct lsk_model *model, const char *name)
{
	const struct lsk_model without_library = {
		.title = model->title, .base = model, .caps = model->caps, .pfm = "-"
	};
	struct lsk_evlist list = {
		.cores = { .kinds = { { model->caps, &without_library, "" } }, .count = 1 },
	};
	struct lsk_schedule schedule = { 0 };
	bool counts = !lsk_evlist_parse(&list, name) && !lsk_schedule_build(&schedule, &list);

	lsk_schedule_free(&schedule);
	lsk_evlist_free(&list);
	return counts;
}

static void needs_check(const struct lsk_model *model, const struct need *needs)
{
	for (const struct need *need = needs; need->names; need++) {
		g_auto(GStrv) names = g_strsplit(need->names, " ", 0);
		g_auto(GStrv) excused = g_strsplit(need->excused ?: "", " ", 0);
		bool is_met = false;

		for (char **name = names; *name && !is_met; name++)
			is_met = counts_unaided(model, *name);
		if (is_met == g_strv_contains((const char *const *)excused, model->name))
			fail_msg("%s %s %s", model->name, is_met ? "needs no excuse for" : "lacks",
				 need->names);
	}
}

static void every_cpu_has_the_usual_events(void **state)
{
	const struct lsk_model *model;

	assert_non_null(lsk_model_at(0));
	for (size_t i = 0; (model = lsk_model_at(i)); i++) {
		if (!model->cpus.count)
			continue;
		needs_check(model, everywhere);
		needs_check(model, model->caps.vendor == LSK_VENDOR_AMD ? on_amd : on_intel);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_cpu_has_the_usual_events),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
