package twinrun.zeebe.cluster;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import twinrun.kit.EventLog.Snapshot;
import twinrun.zeebe.node.Batch;
import twinrun.zeebe.node.LogRecord;
import twinrun.zeebe.node.Node;
import twinrun.zeebe.state.Store;

/** A log, with the leader that processes it and a follower that replays it when told to. */
final class Partition {
  /** A logged command that is yet to be processed. */
  private record Waiting(Batch batch, int index) {}

  /** What processing the command at a position gave. */
  record Processed(long source, Node.Outcome outcome) {}

  private final Releases releases;
  private final Node.Config config;
  private final Consumer<Batch> onAppend;

  /** That of the release which began the log, even if it wrote nothing before an upgrade. */
  private final int lastFamily;

  private final List<Batch> log = new ArrayList<>();
  private final Deque<Waiting> waiting = new ArrayDeque<>();
  private Member leader;
  private Snapshot newest;
  private boolean isPaused;

  /** Most cases never use the follower, so it is started late, from {@link #followerBase}. */
  private Member follower;

  private Snapshot followerBase;

  Partition(
      Releases releases,
      boolean isEarlier,
      Node.Config config,
      long nowMs,
      Consumer<Batch> onAppend) {
    this.releases = releases;
    this.config = config;
    this.onAppend = onAppend;
    lastFamily = releases.get(isEarlier).lastFamily();
    promote(new Member(releases, isEarlier, config, null, nowMs), nowMs);
  }

  Member leader() {
    return leader;
  }

  Store store() {
    return leader.store();
  }

  boolean isPaused() {
    return isPaused;
  }

  /** The leader's engine, with its clock set. */
  Node node(long nowMs) {
    leader.node.setClock(nowMs);
    return leader.node;
  }

  /** The position of the last record, or 0. */
  long end() {
    return log.isEmpty() ? 0 : log.getLast().lastPosition();
  }

  /** Logs commands from outside the engine's processing. */
  void write(List<LogRecord> commands, long timestampMs) {
    append(-1, timestampMs, commands);
  }

  /** Processes the oldest waiting command. It gives null if there is none, or if paused. */
  Processed process(long nowMs, int failAfter) {
    if (isPaused || waiting.isEmpty()) {
      return null;
    }
    Waiting next = waiting.remove();
    long source = next.batch().firstPosition() + next.index();
    Node.Outcome outcome = node(nowMs).process(next.batch(), next.index(), failAfter);
    if (!outcome.records().isEmpty()) {
      append(source, nowMs, outcome.records());
    }
    return new Processed(source, outcome);
  }

  /** Says whether that changed anything. */
  boolean setPaused(boolean pauses, long nowMs) {
    if (isPaused == pauses) {
      return false;
    }
    isPaused = pauses;
    node(nowMs).setPaused(pauses);
    return true;
  }

  Member follower(long nowMs) {
    if (follower == null) {
      follower = new Member(releases, leader.isEarlier, config, followerBase, nowMs);
    }
    return follower;
  }

  /** Has a member replay up to so many entries, and says whether there were any. */
  boolean replay(Member member, long maxEntries, long nowMs) {
    List<Batch> tail =
        log.stream()
            .filter(batch -> batch.lastPosition() > member.readUpTo())
            .limit(maxEntries)
            .toList();
    tail.forEach(batch -> member.replay(batch, nowMs));
    return !tail.isEmpty();
  }

  /** Keeps a snapshot. Compaction makes a follower that it leaves behind load the snapshot. */
  void keep(Snapshot snapshot, boolean compacts) {
    if (newest == null || snapshot.place().position() >= newest.place().position()) {
      newest = snapshot;
    }
    if (compacts && (follower == null || follower.readUpTo() < newest.tailAfter())) {
      restartFollower();
    }
  }

  void restartFollower() {
    if (follower != null) {
      follower.stop();
    }
    follower = null;
    followerBase = newest;
  }

  void restartLeader(boolean isEarlier, long nowMs) {
    promote(new Member(releases, isEarlier, config, newest, nowMs), nowMs);
  }

  void failOver(long nowMs) {
    Member successor = follower(nowMs);
    follower = null;
    restartFollower();
    promote(successor, nowMs);
  }

  void stop() {
    restartFollower();
    leader.stop();
  }

  private void promote(Member successor, long nowMs) {
    try {
      replay(successor, Long.MAX_VALUE, nowMs);
    } catch (RuntimeException | Error error) {
      successor.stop();
      throw error;
    }
    if (leader != null) {
      leader.stop();
    }
    leader = successor;
    long lastProcessed = leader.node.lastProcessed();
    waiting.clear();
    log.forEach(batch -> enqueue(batch, lastProcessed));
    node(nowMs).lead();
    if (isPaused) {
      leader.node.setPaused(true);
    }
  }

  private void append(long source, long timestampMs, List<LogRecord> records) {
    var batch =
        new Batch(
            config.partition(),
            config.partitions(),
            lastFamily,
            end() + 1,
            source,
            timestampMs,
            records);
    log.add(batch);
    leader.pass(batch);
    enqueue(batch, 0);
    onAppend.accept(batch);
  }

  private void enqueue(Batch batch, long after) {
    for (int index = 0; index < batch.records().size(); index++) {
      LogRecord record = batch.records().get(index);
      if (record.isCommand() && !record.isProcessed() && batch.firstPosition() + index > after) {
        waiting.add(new Waiting(batch, index));
      }
    }
  }
}
