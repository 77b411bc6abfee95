// SPDX-License-Identifier: GPL-2.0
#include "capture/sideband/kernel.h"

#include <elf.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/files/file.h"
#include "base/json.h"
#include "base/memory.h"
#include "symbols/kernel/kernel.h"

#define MODULES_LIMIT  (16U << 20)
#define KALLSYMS_LIMIT (1U << 30)
#define ADDRESS_DIGITS 16
#define SYMBOLS_CHUNK  (16U << 20)

char *lsk_kernel_modules(void)
{
	g_autofree char *text = lsk_file_read("/proc/modules", MODULES_LIMIT, NULL);
	char *names = lsk_alloc(text ? strlen(text) + 3 : 2);
	char *end = names;

	*end++ = '\n';
	for (char *rest = text; rest && *rest;) {
		const char *line = strsep(&rest, "\n");

		end = mempcpy(end, line, strcspn(line, " "));
		*end++ = '\n';
	}
	return names;
}

/* A line is an address, a type letter, a name and perhaps a module in brackets. */
static bool line_is_wanted(const char *line, const char *earlier_modules)
{
	const char *module;
	g_autofree char *entry = NULL;

	if (strlen(line) < ADDRESS_DIGITS + 3 || !strchr("tTwW", line[ADDRESS_DIGITS + 1]))
		return false;
	if (!earlier_modules)
		return true;
	module = strchr(line, '[');
	if (!module)
		return false;
	entry = lsk_format("\n%.*s\n", (int)strcspn(module + 1, "]"), module + 1);
	return !strstr(earlier_modules, entry);
}

static void build_id_add(json_t *ids, const char *name)
{
	const struct lsk_build_id id = lsk_running_kernel_build_id(name);
	char hex[LSK_BUILD_ID_HEX];

	if (id.size)
		json_object_set_new(ids, name, json_string(lsk_build_id_format(&id, hex)));
}

void lsk_kernel_spool_build_ids(struct lsk_spool *spool, const char *modules)
{
	g_auto(GStrv) names = g_strsplit(modules, "\n", 0);
	json_t *ids = json_object();

	build_id_add(ids, LSK_KERNEL_NAME);
	for (char **name = names; *name; name++) {
		g_autofree char *bracketed = lsk_format("[%s]", *name);

		if (**name)
			build_id_add(ids, bracketed);
	}
	lsk_spool_add_json(spool, LSK_CHUNK_META, json_pack("{so}", "kernel_build_ids", ids));
}

void lsk_kernel_spool_symbols(struct lsk_spool *spool, const char *earlier_modules)
{
	g_autofree char *text = lsk_file_read("/proc/kallsyms", KALLSYMS_LIMIT, NULL);
	bool any_address = false;
	char *end = text;

	for (char *rest = text; rest;) {
		const char *line = strsep(&rest, "\n");
		size_t length = strlen(line);

		any_address |= *line == 'f';
		if (line_is_wanted(line, earlier_modules)) {
			end = (char *)memmove(end, line, length + 1) + length;
			*end++ = '\n';
		}
	}
	if (!any_address)
		lsk_warn(
			"the kernel hides its symbols, so its code will have no names; run as root, with kernel.kptr_restrict below 2");
	for (const char *at = text; any_address && at < end; at += SYMBOLS_CHUNK)
		lsk_spool_add(spool, LSK_CHUNK_KSYMS, 0, at, LSK_MIN(end - at, SYMBOLS_CHUNK));
}

void lsk_kernel_spool_vdso(struct lsk_spool *spool)
{
	const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	/* The section headers come last. */
	if (image)
		lsk_spool_add(spool, LSK_CHUNK_VDSO, 0, image,
			      image->e_shoff + (size_t)image->e_shnum * image->e_shentsize);
}

json_t *lsk_kernel_irq_names(void)
{
	g_autoptr(GDir) directory = g_dir_open("/sys/kernel/irq", 0, NULL);
	json_t *names = json_object();
	const char *number;

	while (directory && (number = g_dir_read_name(directory))) {
		g_autofree char *name = lsk_file_read_line("/sys/kernel/irq/%s/actions", number);

		if (name && *name)
			json_object_set_new(names, number, lsk_json_text(name));
	}
	return names;
}
