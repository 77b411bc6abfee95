// SPDX-License-Identifier: GPL-2.0
#include "support/c/unit.h"

#include <math.h>
#include <string.h>

#include "commands/stat/stat.h"
#include "commands/topdown/plan.h"

#define TSC_KHZ 1000000
#define SECOND	1000000000ULL
#define CYCLES	1e9

#define assert_near(a, b) assert_true(fabs((a) - (b)) < 1e-3)

static struct lsk_topdown_plan plan;
static struct lsk_readouts readouts;
static struct lsk_topdown topdown;

static int teardown(void **state)
{
	lsk_topdown_free(&topdown);
	lsk_topdown_plan_free(&plan);
	return 0;
}

static struct lsk_formula *letter_bind(void *context, const char *name)
{
	return strlen(name) == 1 ? lsk_formula_variable(*name) : NULL;
}

static double letter_read(void *context, size_t variable, bool is_last_resort)
{
	return variable == 'a' ? 6 : variable == 'b' ? 2 : NAN;
}

static void formulas_follow_the_usual_rules(void **state)
{
	static const struct {
		const char *text;
		double value;
	} cases[] = {
		{ "a - b - 1", 3 },
		{ "a / b / 2 + 1 * 3", 4.5 },
		{ "-(a + b) * 2", -16 },
		{ "1 if a < b else 2 if a > = 7 else 3", 3 },
		{ "a + 1 if b > 1 & a > 9 | b <= 2 else x", 7 },
		{ "min(a, max(b, 1e0))", 2 },
		{ "either(x * 2, b)", 2 },
		{ "a / (b - 2)", 0 },
	};
	static const char *const bad[] = { "", "a +", "(a", "a b", "min(a)", "a if b", "long" };

	for (size_t i = 0; i < LSK_ARRAY_SIZE(cases); i++) {
		struct lsk_formula *formula = lsk_formula_parse(cases[i].text, letter_bind, NULL);

		assert_non_null(formula);
		assert_true(lsk_formula_evaluate(formula, letter_read, NULL) == cases[i].value);
		lsk_formula_free(formula);
	}
	for (size_t i = 0; i < LSK_ARRAY_SIZE(bad); i++)
		assert_null(lsk_formula_parse(bad[i], letter_bind, NULL));
}

static void plan_make(const char *cpu, int level, bool smt)
{
	struct lsk_cores cores;

	teardown(NULL);
	assert_int_equal(lsk_cores_of_name(&cores, cpu), 0);
	cores.smt = smt;
	if (lsk_topdown_plan_init(&plan, &cores, level, "u", true))
		fail_msg("%s: %s", cpu, lsk_error_message());
}

static void node_check(const struct lsk_method *method, const struct lsk_method_node *node)
{
	const struct lsk_model *model = method->core.model;
	const struct lsk_entry *locate = lsk_model_entry(model, LSK_ENTRY_LOCATE, node->leaf);
	struct lsk_evlist list = { .cores = { .kinds = { method->core }, .count = 1 } };
	const char *text = locate ? locate->text : "cycles";
	char *event = lsk_format("%.*s:P", (int)strcspn(text, " "), text);

	if (!node->formula || !isfinite(node->threshold) ||
	    !lsk_model_entry(model, LSK_ENTRY_ABOUT, node->leaf) || lsk_evlist_parse(&list, event))
		fail_msg("%s: %s is incomplete (%s)", model->name, node->name, lsk_error_message());
	lsk_evlist_free(&list);
	free(event);
}

static void every_model_can_be_measured(void **state)
{
	const struct lsk_model *model;

	assert_non_null(lsk_model_at(0));
	for (size_t i = 0; (model = lsk_model_at(i)); i++) {
		int depth = model->caps.vendor == LSK_VENDOR_AMD ? 2 : 3;

		if (!strcmp(model->name, "nvl-e"))
			depth = 1;
		if (!strcmp(model->name, "zen2") || !strcmp(model->name, "zen3"))
			continue;
		for (int smt = 0; model->cpus.count && smt < 2; smt++) {
			plan_make(model->name, 3, smt);
			assert_non_null(plan.cores[0].method.slots);
			assert_int_equal(plan.cores[0].method.depth, depth);
			lsk_vec_for_each(node, &plan.cores[0].method.nodes)
				node_check(&plan.cores[0].method, node);
		}
		if (model->cpus.count) {
			plan_make(model->name, 1, false);
			assert_int_equal(plan.schedule.sets, 0);
		}
	}
}

static void a_formulas_inputs_count_together(void **state)
{
	static const char *const cpus[] = { "icx", "spr", "adl", "gnr" };

	for (size_t i = 0; i < LSK_ARRAY_SIZE(cpus); i++) {
		plan_make(cpus[i], 3, false);
		assert_true(plan.schedule.sets > 1);
		lsk_vec_for_each(node, &plan.cores[0].method.nodes) {
			uint64_t sets = plan.cores[0].sets[node - plan.cores[0].method.nodes.items];

			/* On Ice Lake it needs more of counters 0 to 3 than there are. */
			if (!sets && strcmp(node->leaf, "L2_Bound") != 0)
				fail_msg("%s: %s is measured apart", cpus[i], node->name);
		}
	}
}

/* A second of a steady workload, in which each set had an equal turn. */
static void readouts_simulate(void)
{
	readouts = (struct lsk_readouts){ &plan.schedule, &plan.list, .tsc_khz = TSC_KHZ };
	lsk_vec_for_each(counter, &plan.schedule.counters) {
		struct lsk_counter_value *value =
			&readouts.values[counter - plan.schedule.counters.items];
		double cycles = counter->set ? CYCLES / plan.schedule.sets : CYCLES;
		double per_cycle = counter->slot >= LSK_SLOT_FIXED ? 1 : 0;

		if (counter->slot == LSK_SLOT_FIXED + LSK_FIXED_SLOTS)
			per_cycle = 6;
		if ((counter->config & 0xff) == 0x47)
			per_cycle = 0.5;
		*value = (struct lsk_counter_value){
			.count = cycles * per_cycle,
			.enabled = SECOND,
			.running = SECOND * cycles / CYCLES,
			.metrics = { cycles * 0.6, cycles * 0.3, cycles * 0.9, cycles * 4.2, 0,
				     cycles * 0.3, cycles * 0.6, cycles * 3.6 },
		};
	}
}

static const struct lsk_topdown_node *node_find(const char *leaf)
{
	lsk_vec_for_each(node, &topdown.trees[0].nodes) {
		if (strcmp(node->source->leaf, leaf) == 0)
			return node;
	}
	return NULL;
}

static void multiplexed_counts_are_scaled_and_judged(void **state)
{
	const struct lsk_topdown_node *dram;
	uint64_t dram_sets;

	plan_make("spr", 3, false);
	readouts_simulate();
	lsk_topdown_of_readouts(&topdown, &plan, &readouts);
	dram = node_find("DRAM_Bound");
	assert_ptr_equal(topdown.trees[0].bottleneck, dram);
	assert_near(dram->percent, 50);
	assert_near(dram->share, 1.0 / plan.schedule.sets);
	assert_null(dram->doubt);
	assert_near(node_find("Memory_Bound")->percent, 60);
	assert_near(topdown.trees[0].slots / CYCLES, 6);

	assert_true(node_find("Memory_Bound")->share > 0.8);

	/* The set with DRAM_Bound meets another phase. Set 1 never runs. */
	dram_sets = plan.cores[0].sets[dram->source - plan.cores[0].method.nodes.items];
	lsk_vec_for_each(counter, &plan.schedule.counters) {
		struct lsk_counter_value *value =
			&readouts.values[counter - plan.schedule.counters.items];

		if ((dram_sets >> counter->set & 1) && counter->slot == LSK_SLOT_FIXED)
			value->count *= 2;
		if (counter->set == 1)
			*value = (struct lsk_counter_value){ .enabled = SECOND };
	}
	lsk_topdown_free(&topdown);
	lsk_topdown_of_readouts(&topdown, &plan, &readouts);
	assert_non_null(strstr(node_find("DRAM_Bound")->doubt, "the IPC"));
	assert_null(node_find("Backend_Bound")->doubt);
	assert_true(topdown.trees[0].left_out.count > 0);
}

static void a_core_that_never_ran_has_no_tree(void **state)
{
	plan_make("adl", 1, false);
	readouts_simulate();
	lsk_vec_for_each(counter, &plan.schedule.counters) {
		if (counter->core_type == plan.list.cores.kinds[0].caps.core_type)
			readouts.values[counter - plan.schedule.counters.items] =
				(struct lsk_counter_value){ 0 };
	}
	lsk_topdown_of_readouts(&topdown, &plan, &readouts);
	assert_int_equal(topdown.count, 1);
	assert_string_equal(topdown.trees[0].method->core.label, "E");
}

static void stat_scales_averages_and_derives(void **state)
{
	struct lsk_evlist list = { 0 };
	struct lsk_stat stat = { 0 };
	struct lsk_schedule schedule;

	assert_int_equal(lsk_cores_of_name(&list.cores, "icx"), 0);
	assert_int_equal(lsk_evlist_parse(&list, "cycles,instructions,branches:u"), 0);
	assert_int_equal(lsk_schedule_build(&schedule, &list), 0);
	for (uint64_t run = 1; run <= 3; run++) {
		const struct lsk_counter_value values[] = {
			{ 2 * SECOND, SECOND, SECOND, { 0 } },
			{ run * SECOND / 4, SECOND, SECOND / 4, { 0 } },
			{ 5000000, SECOND, SECOND, { 0 } },
		};

		readouts = (struct lsk_readouts){ &schedule, &list, .cpu = -1, .tsc_khz = TSC_KHZ };
		for (size_t i = 0; i < LSK_ARRAY_SIZE(values); i++)
			readouts.values[lsk_schedule_counter(&schedule, i, 0)] = values[i];
		lsk_stat_add(&stat, &readouts);
		lsk_stat_end_run(&stat, &readouts);
	}

	assert_int_equal(stat.rows.count, 3);
	assert_near(stat.rows.items[0].rate, 2);
	assert_true(stat.rows.items[1].count.value == 2 * SECOND);
	assert_near(stat.rows.items[1].share.value, 0.25);
	assert_near(lsk_mean_spread_percent(&stat.rows.items[1].count), 50 / sqrt(3));
	assert_string_equal(stat.rows.items[1].rate_unit, "per cycle");
	/* User-mode branches are no fraction of all instructions. */
	assert_string_equal(stat.rows.items[2].rate_unit, "million a second");
	lsk_stat_free(&stat);
	lsk_schedule_free(&schedule);
	lsk_evlist_free(&list);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(formulas_follow_the_usual_rules),
		cmocka_unit_test(every_model_can_be_measured),
		cmocka_unit_test(a_formulas_inputs_count_together),
		cmocka_unit_test(multiplexed_counts_are_scaled_and_judged),
		cmocka_unit_test(a_core_that_never_ran_has_no_tree),
		cmocka_unit_test(stat_scales_averages_and_derives),
	};

	return cmocka_run_group_tests(tests, NULL, teardown);
}
