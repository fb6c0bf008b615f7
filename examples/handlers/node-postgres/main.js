// Hands twinrun's events to the application's handlers.

import pg from 'pg';
import { handlerAnswers, serve } from 'twinrun-kit';

import { onItemCompleted, onJobCreated } from './jobs.js';

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
/** @type {Record<string, typeof onJobCreated>} */
const handlers = { JobCreated: onJobCreated, ItemCompleted: onItemCompleted };

await serve(handlerAnswers({ handle: (event) => handlers[event.type](pool, event.payload) }));
await pool.end();
