// Shows the entry that the address names, and has the keys that work everywhere.

import { linkTo, readAddress } from './address.js';
import { coveragePage } from './coverage.js';
import { button, html } from './dom.js';
import { EntryList } from './list.js';
import { Player } from './player.js';

const COVERAGE_ID = 'coverage';

/** @type {Page} */
const page = JSON.parse(document.getElementById('data')?.textContent ?? '');
const main = html('main');
const list = new EntryList(page.entries, page.run && COVERAGE_ID);

/** @type {string | null} */
let chosen = null;
/** @type {Player | null} */
let player = null;

/** @type {(id: string | null) => HTMLElement} */
const missingPage = (id) =>
  id === null
    ? html('p', {}, ['There is nothing to show.'])
    : html('article', {}, [
        html('h2', {}, ['This entry has gone']),
        html('p', {}, ['The link names ', html('code', {}, [id]), ', which is not in this report. It may have been fixed since.']),
      ]);

function showAddress() {
  const address = readAddress();
  const id = address.id ?? list.items[0]?.id ?? null;
  if (id !== chosen || !player) {
    chosen = id;
    const entry = page.entries.find((each) => each.id === id);
    const sameFile = page.entries.filter((other) => other.path && other.path === entry?.path && other !== entry);
    player = entry ? new Player(entry, sameFile) : null;
    main.replaceChildren(player?.element ?? (page.run && id === COVERAGE_ID ? coveragePage(page.run) : missingPage(id)));
    main.scrollTop = 0;
    player?.open();
    list.mark(id);
  }
  player?.go(address.step ?? player.openingStep);
}

/** @param {number} distance */
function move(distance) {
  const id = list.neighbour(chosen, distance);
  if (id === undefined) return;
  history.pushState(null, '', linkTo(id));
  showAddress();
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  style.colorScheme = isDark ? 'light' : 'dark';
}

/** @type {Record<string, (() => void) | undefined>} */
const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  ArrowRight: () => player?.go(player.step + 1),
  ArrowLeft: () => player?.go(player.step - 1),
  Home: () => player?.go(0),
  End: () => player?.go(Infinity),
  '+': () => player?.diagrams.viewport.zoomIn(),
  '-': () => player?.diagrams.viewport.zoomOut(),
  0: () => player?.diagrams.viewport.fit(),
  '/': () => list.filter.focus(),
  t: switchTheme,
};

addEventListener('keydown', (event) => {
  if (event.target === list.filter) {
    if (event.key === 'Enter' && !list.shown().some((item) => item.id === chosen)) move(0);
    if (event.key === 'Enter' || event.key === 'Escape') list.filter.blur();
    return;
  }
  const action = KEYS[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  const sideways = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (sideways && event.shiftKey) document.activeElement?.closest('.box')?.scrollBy(sideways * 80, 0);
  else action();
});

document.title = `twinrun: ${page.title}`;
document.body.append(
  html('header', {}, [
    html('h1', {}, [document.title]),
    html('span', { class: 'quiet facts', title: page.facts.join('\n') }, [page.facts.join(' · ')]),
    html('span', { class: 'quiet keys' }, ['j k entries · ← → steps · + − 0 zoom']),
    button({}, ['Light or dark'], switchTheme),
  ]),
  list.element,
  main,
);
addEventListener('hashchange', showAddress);
showAddress();
