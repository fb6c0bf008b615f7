// The list of entries, with its filter.

import { linkTo } from './address.js';
import { html, tagOf } from './dom.js';

/** A shorter list can be read at a glance. */
const MIN_ENTRIES_WITH_FILTER = 8;

/**
 * A path whose folders are cut where there is no room, so that the file's name always shows.
 * @type {(path: string) => HTMLElement}
 */
function pathLine(path) {
  const cut = path.lastIndexOf('/') + 1;
  return html('span', { class: 'path', title: path }, [
    html('span', { class: 'quiet folders' }, [path.slice(0, cut)]),
    html('span', { class: 'file' }, [path.slice(cut)]),
  ]);
}

/** @type {(entry: Entry) => Content[]} */
function itemContent(entry) {
  if (entry.is_whole_file) return [html('span', { class: 'row' }, [tagOf(entry), pathLine(entry.headline)])];
  const size = entry.steps.length > 0 && `${entry.steps.length} ${entry.steps.length === 1 ? 'step' : 'steps'}`;
  return [
    tagOf(entry),
    html('span', { class: 'quiet' }, [size]),
    html('span', { class: 'headline' }, [entry.headline]),
    entry.path ? pathLine(entry.subtitle) : html('code', { class: 'quiet' }, [entry.subtitle]),
  ];
}

/** @typedef {{ id: string, group: string, words: string, link: HTMLElement }} Item */

/** Links to the entries, under their headings. */
export class EntryList {
  /**
   * @param {Entry[]} entries
   * @param {string | null} coverageId the id of the run's coverage, if the page has it
   */
  constructor(entries, coverageId) {
    /** @type {(id: string, group: string, words: (string | null)[], content: Content[]) => Item} */
    const item = (id, group, words, content) => ({
      id,
      group,
      words: words.join('\n').toLowerCase(),
      link: html('a', { href: linkTo(id) }, content),
    });
    this.items = entries.map((entry) =>
      item(entry.id, entry.group, [entry.tag, entry.headline, entry.subtitle, entry.path, ...entry.processes], itemContent(entry)),
    );
    if (coverageId) this.items.push(item(coverageId, 'Run', ['coverage'], ['What was covered and missed']));
    const label = 'Filter by file, process or text';
    this.filter = /** @type {HTMLInputElement} */ (html('input', { type: 'search', 'aria-label': label, placeholder: label }));
    this.filter.addEventListener('input', () => this.list());
    this.listed = html('div', { class: 'listed' });
    this.element = html('nav', { 'aria-label': 'Entries' }, [entries.length >= MIN_ENTRIES_WITH_FILTER && this.filter, this.listed]);
    this.list();
  }

  /** @returns {Item[]} the items that have every word of the filter */
  shown() {
    const words = this.filter.value.toLowerCase().split(/\s+/);
    return this.items.filter((item) => words.every((word) => item.words.includes(word)));
  }

  list() {
    const shown = this.shown();
    const content = shown.flatMap(({ group, link }, index) => {
      if (group === shown[index - 1]?.group) return [link];
      return [html('h3', {}, [`${group} (${shown.filter((item) => item.group === group).length})`]), link];
    });
    this.listed.replaceChildren(html('div', {}, shown.length > 0 ? content : [html('p', { class: 'quiet' }, ['Nothing matches.'])]));
  }

  /** @param {string | null} id */
  mark(id) {
    for (const item of this.items) item.link.setAttribute('aria-current', String(item.id === id));
    this.items.find((item) => item.id === id)?.link.scrollIntoView({ block: 'nearest' });
  }

  /** @type {(id: string | null, distance: number) => string | undefined} the id so many items further on */
  neighbour(id, distance) {
    const shown = this.shown();
    const index = shown.findIndex((item) => item.id === id);
    return shown[index < 0 ? 0 : index + distance]?.id;
  }
}
