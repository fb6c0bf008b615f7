// Reads a JSON list of FEEL expressions and prints the list of their values, as feelin has them.
// The one argument is a JSON object of variables.

import { json } from "node:stream/consumers";
import { evaluate } from "feelin";

/** @type {Record<string, unknown>} */
const variables = JSON.parse(process.argv[2] ?? "{}");
const expressions = /** @type {string[]} */ (await json(process.stdin));

console.log(JSON.stringify(expressions.map((feel) => evaluate(feel, variables).value)));
