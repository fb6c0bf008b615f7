// The application's handlers, which know nothing of twinrun.

/** @import { Pool } from 'pg' */

const LOCK = process.env.LOSE_UPDATES ? '' : 'FOR UPDATE';

/** @type {(pool: Pool, event: Record<string, any>) => Promise<void>} */
export async function onJobCreated(pool, { job, total }) {
  const text = 'INSERT INTO job VALUES ($1, $2, 0) ON CONFLICT DO NOTHING';
  await pool.query({ name: 'create', text }, [job, total]);
}

/** @type {(pool: Pool, event: Record<string, any>) => Promise<void>} */
export async function onItemCompleted(pool, { job, item }) {
  const client = await pool.connect();
  // A broken connection also fails the query. With no listener, it would end the process.
  const ignore = () => {};
  client.on('error', ignore);
  /** @type {(name: string, text: string, ...values: unknown[]) => Promise<import('pg').QueryResult>} */
  const prepared = (name, text, ...values) => client.query({ name, text, values });
  try {
    await client.query('BEGIN');
    const loaded = await prepared('load', `SELECT completed FROM job WHERE id = $1 ${LOCK}`, job);
    const added = await prepared('add', 'INSERT INTO job_item VALUES ($1, $2) ON CONFLICT DO NOTHING', job, item);
    const completed = loaded.rows[0].completed + added.rowCount;
    await prepared('save', 'UPDATE job SET completed = $2 WHERE id = $1', job, completed);
    await client.query('COMMIT');
  } catch (error) {
    await client.query('ROLLBACK');
    throw error;
  } finally {
    client.off('error', ignore);
    client.release();
  }
}
