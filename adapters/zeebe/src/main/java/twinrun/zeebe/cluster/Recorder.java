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
  /** A batch is encoded only if the history is asked for, which it is not for most twins. */
  private record Noted(Batch batch, JsonNode state, Long digest, boolean isEarlier) {
    EventLog.Entry entry() {
      return new EventLog.Entry(batch.lastPosition(), batch.encode(), state, digest, isEarlier);
    }
  }

  private final List<List<Noted>> logs = new ArrayList<>();
  private final List<EventLog.Snapshot> snapshots = new ArrayList<>();
  private final List<EventLog.ReplicaState> replicaStates = new ArrayList<>();
  private final Set<Place> wholeStatesAt;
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
        .add(new Noted(batch, state(leader), digest(leader), leader.isEarlier));
  }

  void noteSnapshot(EventLog.Snapshot snapshot) {
    snapshots.add(snapshot);
  }

  void noteState(String recovery, Member member) {
    replicaStates.add(
        new EventLog.ReplicaState(recovery, member.place(), state(member), digest(member)));
  }

  void noteDelivery() {
    deliveries++;
  }

  public EventLog.History history() {
    var entries = logs.stream().map(log -> log.stream().map(Noted::entry).toList()).toList();
    return new EventLog.History(entries, snapshots, replicaStates, deliveries);
  }

  private JsonNode state(Member member) {
    return wholeStatesAt.contains(member.place()) ? member.store().state() : null;
  }

  private Long digest(Member member) {
    return wholeStatesAt.contains(member.place()) ? null : member.store().digest();
  }
}
