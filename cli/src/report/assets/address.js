// The part of the page's address after `#`, which names an entry and a step.

/** @typedef {{ id: string | null, step: number | null }} Address */

/** @returns {Address} */
export function readAddress() {
  const text = location.hash.slice(1);
  const fields = new URLSearchParams(text);
  const step = parseInt(fields.get('step') ?? '', 10);
  return { id: fields.get('entry') ?? (text || null), step: Number.isNaN(step) ? null : step };
}

/** @type {(id: string, step?: number | null) => string} */
export function linkTo(id, step = null) {
  const fields = new URLSearchParams({ entry: id });
  if (step !== null) fields.set('step', String(step));
  return `#${fields}`;
}
