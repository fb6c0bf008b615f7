// A system's log and its replica, for the checks of recovery.

/** @import { Answers, Awaitable, Json } from './protocol.js' */

/** @typedef {Record<string, Record<string, unknown>>} State `{"FAMILY": {"key": value}}`, with any JSON as a value. */
/** @typedef {{ partition: number, position: number }} Place The point just after an entry. Partitions count from 0. */

/**
 * What is committed at once, with the processing system's state after it, or that state's digest.
 * @typedef {{ position: number, entry: string, state?: State, digest?: number, is_from_earlier_release?: boolean }} Entry
 */

/**
 * A copy of a state. Recovery reads the entries after `tail_after`, which is its place by default.
 * @typedef {{ place: Place, content: string, tail_after?: number, is_from_earlier_release?: boolean }} Snapshot
 */

/**
 * Each partition's entries, the snapshots that were asked for, and the states of its own followers.
 * @typedef {{ logs: Entry[][], snapshots?: Snapshot[], sightings?: Json[] }} History
 */

/**
 * A log, and one replica at a time. The replica runs in another process than the one that wrote.
 * @typedef {object} EventLog
 * @property {() => Awaitable<History>} history What the system has committed since its reset.
 * @property {(snapshot: Snapshot | null, partition: number, isEarlierRelease: boolean) => Awaitable<void>} startReplica
 *   Drops the replica and starts another, which is empty without a snapshot.
 * @property {(entry: string) => Awaitable<void>} replay Hands the replica its next entry. Throws `Stopped` if it refuses.
 * @property {() => Awaitable<State>} replicaState The replica's state.
 * @property {() => Awaitable<number>} [replicaDigest] Its digest, if the history gives digests: a safe integer from 0.
 * @property {(place: Place) => Awaitable<void>} [keepWholeState] Asks for a whole state in place of a digest there.
 * @property {() => Awaitable<Snapshot>} [replicaSnapshot] A snapshot of the replica.
 * @property {(partition: number, entries: Entry[]) => Awaitable<string[]>} [reprocess] The entries that a fresh system
 *   writes for the commands of these.
 * @property {(entry: string) => Awaitable<string[]>} [describe] An entry's records in words, one a line.
 * @property {(entries: Entry[], family: string, key: string) => Awaitable<Json>} [explain] What a row that differs is
 *   about (`subject`), and what wrote it last (`writer`).
 */

/** @typedef {{ replay: (entry: string) => Awaitable<void>, state: () => Awaitable<State> }} Replica It only replays. */

/** A replica refuses an entry. */
export class Stopped extends Error {}

/**
 * A log of one partition that the adapter keeps, for a system that hands out its events.
 * @implements {EventLog}
 */
export class MemoryLog {
  /** @type {Entry[]} */
  #entries = [];
  /** @type {Snapshot[]} */
  #snapshots = [];
  /** @type {Replica | undefined} */
  #replica;
  #newReplica;

  /** @param {(snapshot: string | undefined) => Awaitable<Replica>} newReplica makes a system, from a snapshot or empty */
  constructor(newReplica) {
    this.#newReplica = newReplica;
  }

  /** Forgets everything. Call it in `reset`. */
  clear() {
    [this.#entries, this.#snapshots] = [[], []];
  }

  /**
   * Adds an entry, with a copy of the processing system's state after it.
   * @param {string} entry
   * @param {State} state
   */
  append(entry, state) {
    this.#entries.push({ position: this.#entries.length + 1, entry, state: JSON.parse(JSON.stringify(state)) });
  }

  /**
   * Notes a snapshot that was taken after the last entry.
   * @param {string} content
   */
  addSnapshot(content) {
    this.#snapshots.push({ place: { partition: 0, position: this.#entries.length }, content });
  }

  /** The whole log, for `load` in another process. */
  save() {
    return JSON.stringify([this.#entries, this.#snapshots]);
  }

  /**
   * Takes over a saved log. Gives what recovery reads: the newest snapshot and the entries after it.
   * @param {string} saved
   */
  load(saved) {
    [this.#entries, this.#snapshots] = JSON.parse(saved);
    const newest = this.#snapshots.at(-1);
    return { snapshot: newest?.content, tail: this.#entries.slice(newest?.place.position).map((it) => it.entry) };
  }

  history() {
    return { logs: [this.#entries], snapshots: this.#snapshots };
  }

  /** @param {Snapshot | null} snapshot */
  async startReplica(snapshot) {
    this.#replica = await this.#newReplica(snapshot?.content);
  }

  /** @param {string} entry */
  replay(entry) {
    return this.#started().replay(entry);
  }

  replicaState() {
    return this.#started().state();
  }

  #started() {
    if (!this.#replica) throw new Error('no replica has been started');
    return this.#replica;
  }
}

/**
 * The requests about a log.
 * @param {EventLog} log
 * @returns {Answers}
 */
export function answersOf(log) {
  const replay = async (/** @type {Json} */ { entry }) => {
    let stopped;
    try {
      await log.replay(entry);
    } catch (error) {
      if (!(error instanceof Stopped)) throw error;
      stopped = error.message;
    }
    return { stopped, digest: await log.replicaDigest?.() };
  };
  return {
    history: () => log.history(),
    async start_replica({ snapshot, partition, is_earlier_release: isEarlierRelease }) {
      await log.startReplica(snapshot, partition, isEarlierRelease);
      return { digest: await log.replicaDigest?.() };
    },
    replay,
    async replay_all({ entries }) {
      for (const [index, offered] of entries.entries()) {
        const { stopped, digest } = await replay(offered);
        if (stopped !== undefined || (offered.digest !== undefined && offered.digest !== digest)) {
          return { parting: { index, stopped }, digest };
        }
      }
      return { digest: await log.replicaDigest?.() };
    },
    replica_state: async () => ({ state: await log.replicaState() }),
    replica_snapshot: async () => ({ snapshot: await log.replicaSnapshot?.() }),
    async keep_whole_state({ partition, position }) {
      await log.keepWholeState?.({ partition, position });
      return {};
    },
    reprocess: async ({ partition, entries }) => ({ entries: await log.reprocess?.(partition, entries) }),
    describe: async ({ entry }) => ({ lines: await log.describe?.(entry) }),
    explain: async ({ entries, family, key }) => (await log.explain?.(entries, family, key)) ?? {},
  };
}
