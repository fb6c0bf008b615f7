package twinrun.zeebe.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Locale;
import twinrun.kit.EventLog.Snapshot;
import twinrun.zeebe.node.Node;

/** Carries out a case's scheduling choices and crashes. */
public final class Schedule {
  private final Cluster cluster;
  private boolean hasUpgraded;

  public Schedule(Cluster cluster) {
    this.cluster = cluster;
  }

  /** Says whether there was anything to do. */
  public boolean carryOut(JsonNode choice) {
    int index = (int) (choice.path("partition").asLong() % cluster.partitions.size());
    Partition partition = cluster.partitions.get(index);
    String what = choice.get("do").asText();
    String of = choice.path("of").asText();
    long nth = choice.path("nth").asLong();
    long nowMs = cluster.nowMs();
    return switch (what) {
      case "process" -> cluster.process(index);
      case "sweep" -> cluster.sweep(Node.Sweep.valueOf(of.toUpperCase(Locale.ROOT)));
      case "deliver", "lose" -> takeSend(nth, what.equals("deliver"));
      case "repeat" -> repeat(nth);
      case "pause", "resume" -> partition.setPaused(what.equals("pause"), nowMs);
      case "replay" -> replay(index, choice.path("steps").asLong(Long.MAX_VALUE));
      case "upgrade" -> upgrade();
      case "snapshot" -> {
        Member member = of.equals("leader") ? partition.leader() : partition.follower(nowMs);
        Snapshot snapshot = member.snapshot();
        partition.keep(snapshot, choice.path("compact").asBoolean());
        cluster.recorder.noteSnapshot(snapshot);
        yield true;
      }
      // Batches that a crash leaves uncommitted would change only the leader that is dropped.
      case "restart" -> {
        if (of.equals("leader")) {
          partition.restartLeader(partition.leader().isEarlier, nowMs);
          noteNewLeader(index);
        } else {
          partition.restartFollower();
        }
        yield true;
      }
      case "failover" -> {
        partition.failOver(nowMs);
        noteNewLeader(index);
        yield true;
      }
      case "inject_error" -> {
        cluster.failAfter = choice.path("after_records").asInt();
        yield true;
      }
      default -> throw new IllegalArgumentException("unknown choice: " + choice);
    };
  }

  private boolean takeSend(long nth, boolean arrives) {
    if (cluster.inFlight.isEmpty()) {
      return false;
    }
    Node.Send send = cluster.inFlight.remove((int) (nth % cluster.inFlight.size()));
    if (arrives) {
      cluster.deliver(send);
    }
    return true;
  }

  private boolean repeat(long nth) {
    if (cluster.delivered.isEmpty()) {
      return false;
    }
    cluster.log(cluster.delivered.reversed().get((int) (nth % cluster.delivered.size())));
    return true;
  }

  private boolean replay(int index, long maxEntries) {
    Partition partition = cluster.partitions.get(index);
    Member follower = partition.follower(cluster.nowMs());
    boolean hasReplayed = partition.replay(follower, maxEntries, cluster.nowMs());
    noteState(follower.isRestored ? "restored" : "replayed", follower);
    return hasReplayed;
  }

  private boolean upgrade() {
    if (!cluster.partitions.getFirst().leader().isEarlier) {
      return false;
    }
    hasUpgraded = true;
    for (int index = 0; index < cluster.partitions.size(); index++) {
      cluster.partitions.get(index).restartLeader(false, cluster.nowMs());
      cluster.partitions.get(index).restartFollower();
      noteNewLeader(index);
    }
    return true;
  }

  private void noteNewLeader(int index) {
    noteState("took_over", cluster.partitions.get(index).leader());
  }

  private void noteState(String recovery, Member member) {
    cluster.recorder.noteState(hasUpgraded ? "upgraded" : recovery, member);
  }
}
