// SPDX-License-Identifier: GPL-2.0
#include "symbols/names/mangling.h"

#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "base/containers/map.h"
#include "base/memory.h"
#include "symbols/names/demangler.h"

#define COLD ".cold"

/* As in "17h0123456789abcdefE". */
#define RUST_HASH_START	 "17h"
#define RUST_HASH_DIGITS 16

/* Without the version. */
static char *bare_copy(const char *symbol)
{
	return g_strndup(symbol, strcspn(symbol, "@"));
}

static const char *rust_hash_find(const char *symbol)
{
	for (const char *at = symbol; (at = strstr(at, RUST_HASH_START)); at++) {
		const char *digits = at + strlen(RUST_HASH_START);

		if (strspn(digits, "0123456789abcdef") == RUST_HASH_DIGITS &&
		    digits[RUST_HASH_DIGITS] == 'E')
			return digits;
	}
	return NULL;
}

bool lsk_mangled_is_legacy_rust(const char *symbol)
{
	return g_str_has_prefix(symbol, "_ZN") && rust_hash_find(symbol);
}

/* An L stands before the name of a static function. */
bool lsk_mangled_may_be_local(const char *symbol)
{
	for (const char *at = symbol; (at = strchr(at, 'L')); at++) {
		if (g_ascii_isdigit(at[1]))
			return true;
	}
	return !g_str_has_prefix(symbol, "_Z") || strstr(symbol, "_GLOBAL__N") ||
	       lsk_mangled_is_legacy_rust(symbol);
}

static bool symbol_is_cxx(const char *symbol)
{
	return g_str_has_prefix(symbol, "_Z") && !lsk_mangled_is_legacy_rust(symbol);
}

/* Go's linker escapes a dot in the last part of a package's path, as in "yaml%2ev2.Marshal". */
static char *plain_make(const char *bare)
{
	if (g_str_has_prefix(bare, "_D") && g_ascii_isdigit(bare[2]))
		return cplus_demangle(bare, DMGL_DLANG);
	if (symbol_is_cxx(bare))
		return cplus_demangle_v3(bare, DMGL_GNU_V3);
	return strchr(bare, '%') ? g_uri_unescape_string(bare, NULL) :
				   cplus_demangle(bare, DMGL_AUTO);
}

char *lsk_mangled_jit_name(const char *name)
{
	const char *method = *name == 'L' ? strchr(name, ';') : NULL;
	const char *parameters = method ? strchr(method, '(') : NULL;

	if (!parameters || strchr(name, ' '))
		return lsk_strdup(name);
	return g_strdelimit(g_strdelimit(g_strndup(name + 1, parameters - name - 1), "/", '.'), ";",
			    '.');
}

char *lsk_mangled_brief(const char *symbol)
{
	g_autofree char *bare = bare_copy(symbol);
	g_autofree char *plain = plain_make(bare);
	bool cold = plain && strstr(bare, COLD) && !strstr(plain, COLD);

	if (cold)
		return lsk_format("%s" COLD, plain);
	return plain ? g_steal_pointer(&plain) : g_steal_pointer(&bare);
}

char *lsk_mangled_signature(const char *symbol)
{
	g_autofree char *function = NULL, *plain = NULL;

	if (!symbol_is_cxx(symbol))
		return NULL;
	function = g_strndup(symbol, strcspn(symbol, ".@"));
	plain = cplus_demangle(function, DMGL_GNU_V3 | DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
	return plain ? lsk_format("%s%s", plain, strstr(symbol, COLD) ? COLD : "") : NULL;
}

/* The compiler makes a class's constructor and destructor once for each of these uses. */
static const char *structor_kind(const char *function)
{
	enum gnu_v3_dtor_kinds destructor = is_gnu_v3_mangled_dtor(function);

	if (destructor == gnu_v3_deleting_dtor)
		return " [deleting]";
	if (destructor == gnu_v3_base_object_dtor ||
	    is_gnu_v3_mangled_ctor(function) == gnu_v3_base_object_ctor)
		return " [base]";
	return "";
}

char *lsk_mangled_variant(const char *symbol)
{
	g_autofree char *bare = NULL, *function = NULL;
	char *clone, *cold;

	if (lsk_mangled_is_legacy_rust(symbol))
		return lsk_format("::h%.*s", RUST_HASH_DIGITS, rust_hash_find(symbol));
	/* In C, a clone's suffix is part of the brief name. */
	if (!symbol_is_cxx(symbol))
		return NULL;
	bare = bare_copy(symbol);
	cold = strstr(bare, COLD);
	if (cold)
		*cold = '\0';
	clone = strchrnul(bare, '.');
	function = g_strndup(bare, clone - bare);
	return lsk_format("%s%s", clone, structor_kind(function));
}

static uint64_t identifier_hash(uint64_t hash, const char *identifier, size_t length)
{
	for (size_t i = 0; i < length; i++)
		hash = hash * 31 + (unsigned char)identifier[i];
	return lsk_hash_u64(hash);
}

static uint64_t brief_hash(const char *symbol)
{
	g_autofree char *brief = lsk_mangled_brief(symbol);

	return identifier_hash(0, brief, strlen(brief));
}

/*
 * Of the identifiers that the name begins with, which in the Itanium ABI are each a length and its
 * letters. Names of C++ that begin otherwise share one hash, and those of D and Rust's v0 are demangled.
 */
uint64_t lsk_mangled_hash(const char *symbol)
{
	const char *at = symbol + strlen("_Z"), *cold = strstr(symbol, COLD);
	uint64_t hash = 0;
	bool is_nested;

	if (g_str_has_prefix(symbol, "_R") || g_str_has_prefix(symbol, "_D"))
		return brief_hash(symbol);
	if (!g_str_has_prefix(symbol, "_Z"))
		return identifier_hash(
			0, symbol,
			LSK_MIN(strcspn(symbol, "@"), cold ? (size_t)(cold - symbol) : SIZE_MAX));

	is_nested = *at == 'N';
	/* A method's qualifiers are no part of its brief name, and nor is L, for a static function. */
	at += is_nested ? strspn(at, "NrVKRO") : 0;
	at += g_str_has_prefix(at, "St") ? strlen("St") : 0;
	do {
		size_t length;

		at += *at == 'L';
		if (!g_ascii_isdigit(*at))
			break;
		length = strtoul(at, (char **)&at, 10);
		if (strnlen(at, length) < length || (length == RUST_HASH_DIGITS + 1 && *at == 'h'))
			break;
		hash = identifier_hash(hash, at, length);
		at += length;
	} while (is_nested);
	return hash;
}
