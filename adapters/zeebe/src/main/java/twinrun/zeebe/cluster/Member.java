package twinrun.zeebe.cluster;

import twinrun.kit.EventLog.Place;
import twinrun.kit.EventLog.Snapshot;
import twinrun.zeebe.node.Batch;
import twinrun.zeebe.node.Node;
import twinrun.zeebe.node.Release;
import twinrun.zeebe.state.Store;

/** A leader, follower or replica: an engine, its store, and how far it is in its log. */
public final class Member {
  /** Replay runs under another clock, so that an applier which reads it shows. */
  public static final long REPLAY_CLOCK_AHEAD_MS = 3 * 60 * 60 * 1000;

  final Node node;
  final Release release;
  final boolean isEarlier;
  final boolean isRestored;
  private final int partition;

  /** The last entry that its state reflects. */
  private long position;

  /** The last entry that it has read. Recovery reads again some that a snapshot holds. */
  private long readUpTo;

  /** Starts an engine that replays, from the snapshot unless that is null. */
  public Member(
      Releases releases, boolean isEarlier, Node.Config config, Snapshot snapshot, long nowMs) {
    this.isEarlier = isEarlier;
    partition = config.partition() - 1;
    release = releases.get(isEarlier);
    isRestored = snapshot != null;
    String content = isRestored ? snapshot.content() : null;
    node = release.start(config, content, nowMs + REPLAY_CLOCK_AHEAD_MS);
    position = isRestored ? snapshot.place().position() : 0;
    readUpTo = Math.max(node.lastProcessed(), 0);
  }

  public Store store() {
    return node.store();
  }

  /** Hands its engine on to a later member. This one must not be used again. */
  public void stop() {
    release.stop(node);
  }

  Place place() {
    return new Place(partition, position);
  }

  long readUpTo() {
    return readUpTo;
  }

  public void replay(Batch batch, long nowMs) {
    node.setClock(nowMs + REPLAY_CLOCK_AHEAD_MS);
    node.replay(batch);
    pass(batch);
  }

  /** Notes that its state reflects this batch. */
  void pass(Batch batch) {
    store().noteWriter(batch.lastFamily());
    readUpTo = batch.lastPosition();
    position = Math.max(position, readUpTo);
  }

  public Snapshot snapshot() {
    return new Snapshot(place(), store().save(), Math.max(node.lastProcessed(), 0), isEarlier);
  }
}
