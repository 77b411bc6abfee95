// SPDX-License-Identifier: GPL-2.0
#include "commands/bench/assemble.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/files/sudo.h"
#include "base/memory.h"
#include "symbols/elf/sections.h"

/* A .rept can ask for any amount of work. */
#define ASSEMBLER_SECONDS 5
#define ASSEMBLER_BYTES	  (1ULL << 30)

static const char *const parts[] = { "init", "asm", "finish" };

/* A line marker makes the assembler's messages name the option and its own line. */
static char *source_format(const struct lsk_snippet_source *source)
{
	const char *const texts[] = { source->init, source->body, source->finish };
	GString *text = g_string_new(".intel_syntax noprefix\n");

	if (source->name)
		g_string_append_printf(text, ".set %s, %lld\n", source->name, source->value);
	for (size_t i = 0; i < LSK_ARRAY_SIZE(parts); i++)
		g_string_append_printf(text, ".section .text.%s, \"ax\"\n# 1 \"--%s\"\n%s\n",
				       parts[i], parts[i], texts[i] ?: "");
	return g_string_free(text, false);
}

static void assembler_prepare(void *context)
{
	const int *files = context;

	dup2(files[0], STDIN_FILENO);
	dup2(files[1], STDOUT_FILENO);
	setrlimit(RLIMIT_CPU, &(struct rlimit){ ASSEMBLER_SECONDS, ASSEMBLER_SECONDS });
	setrlimit(RLIMIT_AS, &(struct rlimit){ ASSEMBLER_BYTES, ASSEMBLER_BYTES });
	if (lsk_sudo_user() && lsk_sudo_become(lsk_sudo_user()))
		_exit(EXIT_FAILURE);
}

static int assembler_run(int files[2])
{
	const char *words[] = { "as", "--64", "--fatal-warnings", "-o", "/proc/self/fd/1", NULL };
	g_autoptr(GError) error = NULL;
	g_autofree char *said = NULL;
	const char *first;
	int status;

	if (!g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH, assembler_prepare, files,
			  NULL, &said, &status, &error))
		return lsk_fail(LSK_ERR_SYSTEM, "cannot run the assembler: %s; install binutils",
				error->message);
	if (!status)
		return 0;
	/* Its first line is only a heading. */
	first = strchr(said, '\n') ? strchr(said, '\n') + 1 : said;
	return lsk_fail(LSK_ERR_DATA, "cannot assemble that as Intel syntax: %.*s",
			(int)strcspn(*first ? first : said, "\n"),
			*said ? (*first ? first : said) : "it took too long");
}

static int sections_take(struct lsk_snippet *snippet, Elf *elf)
{
	GBytes **codes[] = { &snippet->init, &snippet->body, &snippet->finish };
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return lsk_fail(LSK_ERR_DATA, "cannot read the assembler's output: %s",
				elf_errmsg(-1));
	lsk_elf_for_each_section(section, &header, elf) {
		const char *name = elf_strptr(elf, names, header.sh_name) ?: "";
		const Elf_Data *data = elf_getdata(section, NULL);

		if (header.sh_type == SHT_RELA)
			return lsk_fail(
				LSK_ERR_DATA,
				"the snippet uses a name that it does not define, or a label's address; is a register misspelt?");
		for (size_t i = 0;
		     data && g_str_has_prefix(name, ".text.") && i < LSK_ARRAY_SIZE(parts); i++) {
			if (strcmp(name + strlen(".text."), parts[i]) == 0 && !*codes[i])
				*codes[i] = g_bytes_new(data->d_buf, data->d_size);
		}
	}
	return 0;
}

int lsk_snippet_assemble(struct lsk_snippet *snippet, const struct lsk_snippet_source *source)
{
	int files[2] = { memfd_create("source", MFD_CLOEXEC), memfd_create("object", MFD_CLOEXEC) };
	g_autofree char *text = source_format(source);
	int err = 0;

	*snippet = (struct lsk_snippet){ 0 };
	if (files[1] < 0 || lsk_file_write_all(files[0], text, strlen(text)) ||
	    lseek(files[0], 0, SEEK_SET))
		err = lsk_fail(LSK_ERR_SYSTEM, "cannot make room for the snippet: %m");
	if (!err)
		err = assembler_run(files);
	if (!err) {
		Elf *elf;

		elf_version(EV_CURRENT);
		elf = elf_begin(files[1], ELF_C_READ, NULL);
		err = sections_take(snippet, elf);
		elf_end(elf);
	}
	close(files[0]);
	close(files[1]);
	return err;
}

void lsk_snippet_free(struct lsk_snippet *snippet)
{
	g_clear_pointer(&snippet->init, g_bytes_unref);
	g_clear_pointer(&snippet->body, g_bytes_unref);
	g_clear_pointer(&snippet->finish, g_bytes_unref);
}
