// SPDX-License-Identifier: GPL-2.0
// The table of functions.
/* global element, make, link, table, count, percent, view, KIND */
/* exported Functions */
'use strict';

const MOST_ROWS = 100;

// The first MOST_ROWS in order. Sorting all of a large program's functions would take too long.
function firstRows(indexes, isBefore) {
	const best = [];

	for (const index of indexes) {
		let place = best.length;

		while (place && isBefore(index, best[place - 1]))
			place--;
		if (place < MOST_ROWS)
			best.splice(place, 0, index);
		best.length = Math.min(best.length, MOST_ROWS);
	}
	return best;
}

class Functions {
	constructor(model) {
		this.model = model;
		this.body = make('div');
		this.lowerNames = model.names.map(name => name.toLowerCase());
		element('functions').append(this.body);
	}

	columns() {
		const { data, names, functions, own, inclusive, total } = this.model;
		const dso = index => data.functions.dsos[functions.dso[index]];
		const share = weights => index => percent(weights[index], total.weight[0]);

		return [
			{ key: 'self', title: 'Self', rank: index => -own.weight[index], cell: share(own.weight) },
			{ key: 'inclusive', title: 'Inclusive', rank: index => -inclusive[index], cell: share(inclusive) },
			{ key: 'samples', title: 'Samples', rank: index => -own.samples[index],
				cell: index => count(own.samples[index]) },
			{ key: 'object', title: 'Object', isText: true, rank: dso, cell: dso },
			{ key: 'symbol', title: 'Symbol', isText: true, rank: index => names[index],
				cell: index => this.nameLink(index) },
		].filter(column => column.key !== 'inclusive' || data.hasStacks);
	}

	nameLink(index) {
		const button = link(this.model.names[index], `function${index}`, () => {
			view.set({ function: index });
			element('code').hidden = false;
			addEventListener('hashchange', () => element('code').focus(), { once: true });
		});

		button.setAttribute('aria-pressed', view.text('function') === String(index));
		return button;
	}

	matching() {
		const { functions, own, inclusive } = this.model;
		const search = view.text('search').toLowerCase();
		const indexes = [];

		for (let i = 0; i < inclusive.length; i++) {
			if ((own.samples[i] || (inclusive[i] && functions.kind[i] < KIND.inlined)) &&
				this.lowerNames[i].includes(search))
				indexes.push(i);
		}
		return indexes;
	}

	show() {
		const { data, inclusive } = this.model;
		const columns = this.columns();
		const sorted = columns.find(column => column.key === view.text('sort')) || columns[0];
		const indexes = this.matching();
		const shown = firstRows(indexes, (a, b) => sorted.rank(a) === sorted.rank(b) ?
			inclusive[a] > inclusive[b] : sorted.rank(a) < sorted.rank(b));
		const rows = table('rows',
			columns.map(({ key, title, isText }) =>
				[isText ? '' : 'n', link(title, `sort${key}`, () => view.set({ sort: key }))]),
			shown.map(index => columns.map(column => column.cell(index))));
		const rest = indexes.length - shown.length;
		const scrolled = this.body.firstChild ? this.body.firstChild.scrollTop : 0;

		rows.rows[0].cells[columns.indexOf(sorted)]
			.setAttribute('aria-sort', sorted.isText ? 'ascending' : 'descending');
		this.body.replaceChildren(make('div', 'scrolls', rows),
			make('p', 'faint', rest ? `And ${count(rest)} more; search for one.` : ''),
			make('p', 'command', this.model.command('report', ...(data.hasStacks ? ['--children'] : []))));
		this.body.firstChild.scrollTop = scrolled;
	}
}
