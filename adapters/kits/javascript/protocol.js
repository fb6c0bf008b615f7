// The loop over standard input and output, which every kind of adapter shares.

import { createInterface } from 'node:readline';

export const VERSION = 1;
const SHOWN_LINES = 4;

/** @typedef {Record<string, any>} Json */
/**
 * @template T
 * @typedef {T | Promise<T>} Awaitable
 */
/** @typedef {Record<string, (body: Json) => Awaitable<Json>>} Answers A function for the name of each request. */

/** The system does not have what this case needs. The case is counted, and never judged. */
export class Unsupported extends Error {}

/**
 * Answers requests until the input ends. Whatever else is printed goes to standard error.
 * @param {Answers} answers from `engineAnswers` or `systemAnswers`
 */
export async function serve(answers) {
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);
  for await (const line of createInterface({ input: process.stdin })) {
    const [[name, body]] = Object.entries(JSON.parse(line));
    write(`${await replyTo(answers, name, body)}\n`);
  }
}

/**
 * @param {Answers} answers
 * @param {string} name
 * @param {Json} body
 */
async function replyTo(answers, name, body) {
  try {
    if (!Object.hasOwn(answers, name)) throw new Error(`this adapter does not answer \`${name}\``);
    return JSON.stringify(await answers[name](body));
  } catch (/** @type {any} */ error) {
    if (error instanceof Unsupported) return JSON.stringify({ unsupported: error.message });
    const lines = String(error?.stack ?? error?.message ?? error).split('\n', SHOWN_LINES);
    return JSON.stringify({ error: lines.map(withoutFolders).join('\n'), kind: error?.name ?? 'Error' });
  }
}

/**
 * A stack is stored with its case, so it names no folder of this installation.
 * @param {string} line
 */
function withoutFolders(line) {
  return /^\s+at /.test(line) ? line.replace(/(?<=[ (])(file:)?\/(.*\/node_modules\/|.*\/)/, '') : line;
}
