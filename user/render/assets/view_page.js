// SPDX-License-Identifier: GPL-2.0
// What every part of the page uses: elements, numbers as text, and the view in the URL's fragment.
/* exported element, make, link, table, legend, colour, surface, count, percent, duration, view */
'use strict';

const element = id => document.getElementById(id);

// Children are nodes or texts, so no name is ever taken for markup.
function make(tag, className, ...children) {
	const made = document.createElement(tag);

	if (className)
		made.className = className;
	made.append(...children);
	return made;
}

function link(text, key, action) {
	const button = make('button', 'link', text);

	button.type = 'button';
	button.dataset.key = key;
	button.addEventListener('click', action);
	return button;
}

// A column is a class and a heading. A row is a list of cells.
function table(className, columns, rows) {
	const line = (tag, cells) =>
		make('tr', '', ...cells.map((cell, i) => make(tag, columns[i][0], cell)));

	return make('table', className, line('th', columns.map(column => column[1])),
		...rows.map(cells => line('td', cells)));
}

function legend(entries) {
	return make('p', 'legend', ...entries.map(([name, fill]) => {
		const mark = make('i');

		mark.style.background = fill;
		return make('span', '', mark, name);
	}));
}

const colour = name => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

// Empties a canvas, and gives a context that draws in CSS pixels.
function surface(canvas, height) {
	const context = canvas.getContext('2d');

	canvas.style.height = `${height}px`;
	canvas.width = canvas.clientWidth * devicePixelRatio;
	canvas.height = height * devicePixelRatio;
	context.scale(devicePixelRatio, devicePixelRatio);
	context.font = '12px system-ui, sans-serif';
	context.textBaseline = 'middle';
	return context;
}

const count = new Intl.NumberFormat('en-US').format;
const percent = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(2)}%`;

function duration(ns) {
	const [size, unit] = [[1e9, 's'], [1e6, 'ms'], [1e3, 'us']]
		.find(([least]) => ns >= least * 0.9995) || [1, 'ns'];

	return `${size > 1 && ns < 999.5 * size ? (ns / size).toPrecision(3) : Math.round(ns / size)} ${unit}`;
}

const view = {
	text: name => new URLSearchParams(location.hash.slice(1)).get(name) || '',

	// Null unless it is a whole number below the limit, since anybody can edit a URL.
	number(name, limit) {
		const text = view.text(name);

		return /^\d+$/.test(text) && Number(text) < limit ? Number(text) : null;
	},

	// Null or '' removes a key. With @replaces, Back skips this change.
	set(changes, replaces) {
		const keys = new URLSearchParams(location.hash.slice(1));

		for (const [name, value] of Object.entries(changes)) {
			if (value === null || value === '')
				keys.delete(name);
			else
				keys.set(name, value);
		}
		// An empty fragment would scroll to the top.
		keys.set('v', 1);
		if (replaces)
			location.replace(`#${keys}`);
		else
			location.hash = keys.toString();
	},
};
