package twinrun.zeebe.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import twinrun.kit.EventLog;
import twinrun.kit.EventLog.Place;
import twinrun.zeebe.node.Batch;

/** Keeps what a cluster did during one case, for the checks of its log. */
public final class Recorder {
  /** Once its whole states have this many rows, it keeps digests, so that a reply fits a line. */
  private static final int MAX_KEPT_ROWS = 30_000;

  /** A whole state or its digest. The other is null. */
  private record Fingerprint(JsonNode state, Long digest) {}

  /** A batch is encoded only if the history is asked for, which it is not for most twins. */
  private record Noted(Batch batch, Fingerprint after, boolean isEarlier) {
    EventLog.Entry entry() {
      return new EventLog.Entry(
          batch.lastPosition(), batch.encode(), after.state(), after.digest(), isEarlier);
    }
  }

  private final List<List<Noted>> logs = new ArrayList<>();
  private final List<EventLog.Snapshot> snapshots = new ArrayList<>();
  private final List<EventLog.ReplicaState> replicaStates = new ArrayList<>();
  private final Set<Place> wholeStatesAt;
  private int keptRows;
  private int deliveries;

  /** It keeps digests, but whole states at the given places. */
  public Recorder(int partitions, Set<Place> wholeStatesAt) {
    this.wholeStatesAt = wholeStatesAt;
    for (int partition = 0; partition < partitions; partition++) {
      logs.add(new ArrayList<>());
    }
  }

  void noteBatch(Batch batch, Member leader) {
    logs.get(leader.place().partition())
        .add(new Noted(batch, fingerprint(leader), leader.isEarlier));
  }

  void noteSnapshot(EventLog.Snapshot snapshot) {
    snapshots.add(snapshot);
  }

  void noteState(String recovery, Member member) {
    Fingerprint now = fingerprint(member);
    replicaStates.add(
        new EventLog.ReplicaState(recovery, member.place(), now.state(), now.digest()));
  }

  void noteDelivery() {
    deliveries++;
  }

  public EventLog.History history() {
    var entries = logs.stream().map(log -> log.stream().map(Noted::entry).toList()).toList();
    return new EventLog.History(entries, snapshots, replicaStates, deliveries);
  }

  private Fingerprint fingerprint(Member member) {
    if (!wholeStatesAt.contains(member.place()) || isFull()) {
      return new Fingerprint(null, member.store().digest());
    }
    keptRows += member.store().rowCount();
    return new Fingerprint(member.store().state(), null);
  }

  /** A single place is where two states were seen to differ, and is always kept. */
  private boolean isFull() {
    return wholeStatesAt.size() > 1 && keptRows >= MAX_KEPT_ROWS;
  }
}
