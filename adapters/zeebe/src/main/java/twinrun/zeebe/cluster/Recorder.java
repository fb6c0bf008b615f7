package twinrun.zeebe.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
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
  private final List<EventLog.Sighting> sightings = new ArrayList<>();
  private final Place wholeStateAt;
  private int deliveries;

  /** It keeps digests, but whole states at one place, unless that is null. */
  public Recorder(int partitions, Place wholeStateAt) {
    this.wholeStateAt = wholeStateAt;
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

  void noteState(String way, Member member) {
    sightings.add(new EventLog.Sighting(way, member.place(), state(member), digest(member)));
  }

  void noteDelivery() {
    deliveries++;
  }

  public EventLog.History history() {
    var entries = logs.stream().map(log -> log.stream().map(Noted::entry).toList()).toList();
    return new EventLog.History(entries, snapshots, sightings, deliveries);
  }

  private JsonNode state(Member member) {
    return member.place().equals(wholeStateAt) ? member.store().state() : null;
  }

  private Long digest(Member member) {
    return member.place().equals(wholeStateAt) ? null : member.store().digest();
  }
}
