# SPDX-License-Identifier: GPL-2.0
# From the tool's CPU model files, print the rows of the table in cpus.c, so that a CPU's numbers
# stand in one place. docs/models.md has the form of the files.

$1 == "model" { model = $2 }
$1 == "from" { base[model] = $2 }
$1 == "module-core" { core[model] = $2 }
$1 == "cpu" {
	count++
	owner[count] = model
	line[count] = $0
}

function core_of(name)
{
	while (name != "" && !(name in core))
		name = base[name]
	return name == "" ? "" : core[name]
}

function rows_print(text, name,    words, ranges, ends, family, type, i, n)
{
	family = "6"
	type = "0"
	n = split(text, words, " ")
	for (i = 3; i <= n; i++) {
		if (words[i] == "P")
			type = "40000000"
		else if (words[i] == "E")
			type = "20000000"
		else if (words[i] ~ /^type=/)
			type = substr(words[i], length("type=") + 1)
		else if (words[i] ~ /^family=/)
			family = substr(words[i], length("family=") + 1)
	}
	n = split(words[2], ranges, ",")
	for (i = 1; i <= n; i++) {
		if (split(ranges[i], ends, "-") == 1)
			ends[2] = ends[1]
		printf "{ 0x%s, 0x%s, 0x%s, 0x%s, &%s },\n", family, ends[1], ends[2], type, name
	}
}

END {
	for (row = 1; row <= count; row++) {
		if (core_of(owner[row]) != "")
			rows_print(line[row], core_of(owner[row]))
	}
}
