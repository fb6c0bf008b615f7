// One partition's log, which follows the steps.

import { html, reveal, scroller } from './dom.js';

/** The records of a partition, by batch. */
export class LogBox {
  /**
   * @param {Entry} entry
   * @param {Batch[]} log
   * @param {number} partition
   */
  constructor({ place, sections }, log, partition) {
    /** The batch in which two states diverge. */
    this.divergent = place?.partition === partition ? log.find((batch) => batch.position >= place.position) : undefined;
    // The evidence names the record that last wrote each row that differs.
    const writers = (sections[0]?.[1] ?? []).map((line) => /^last written by .* position (\d+)$/.exec(line)?.[1]);
    this.batches = log.map((batch) => {
      const isDivergent = batch === this.divergent;
      const records = batch.records.map((record) => {
        const [, head, rest] = /^(.*?)(, key .*)?$/s.exec(record) ?? [];
        const isWriter = isDivergent && writers.includes(record.split(' ')[0]);
        return html(isWriter ? 'mark' : 'div', {}, [head, rest && html('span', { class: 'quiet' }, [rest])]);
      });
      const title = isDivergent && html('strong', { class: 'bad' }, ['The states diverge in this batch']);
      return { batch, element: html('div', { class: isDivergent ? 'batch divergent' : 'batch' }, [title, ...records]) };
    });
    this.box = scroller(`Log of partition ${partition + 1}`, 'log', this.batches.map(({ element }) => element));
  }

  /**
   * Marks the records of a step and scrolls to them or, if it wrote none, to the last before it.
   * @param {number} step
   */
  show(step) {
    for (const { batch, element } of this.batches) {
      element.classList.toggle('now', batch.step === step);
      element.classList.toggle('later', (batch.step ?? 0) > step);
    }
    const current = ['.now mark', '.now.divergent', '.now', '.divergent:not(.later)'].map((it) => this.box.querySelector(it));
    const lastRecord = [...this.box.querySelectorAll('.batch:not(.later) > :last-child')].at(-1);
    reveal(this.box, current.find(Boolean) ?? lastRecord);
  }
}
