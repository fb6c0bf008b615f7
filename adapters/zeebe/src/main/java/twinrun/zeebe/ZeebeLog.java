package twinrun.zeebe;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import twinrun.kit.Adapter.Settings;
import twinrun.kit.EventLog;
import twinrun.zeebe.cluster.Cluster;
import twinrun.zeebe.cluster.Member;
import twinrun.zeebe.cluster.Recorder;
import twinrun.zeebe.cluster.Releases;
import twinrun.zeebe.node.Batch;
import twinrun.zeebe.node.Node;

/**
 * The log of one case, and the replica that the checks feed. It offers no reprocessing, which Zeebe
 * never does and does not promise to repeat.
 */
final class ZeebeLog implements EventLog {
  private final Releases releases;
  private Settings settings;
  private long startMs;
  private Recorder recorder;
  private final Set<Place> nextWholeStates = new HashSet<>();
  private Member replica;
  private boolean isReplicaEarlier;

  /** Whether the replica has had neither a snapshot nor an entry. */
  private boolean isReplicaBlank;

  ZeebeLog(Releases releases) {
    this.releases = releases;
  }

  /** Begins a case, and gives the recorder for its cluster. */
  Recorder reset(Settings settings, long startMs) {
    this.settings = settings;
    this.startMs = startMs;
    recorder = new Recorder(settings.partitions(), Set.copyOf(nextWholeStates));
    nextWholeStates.clear();
    return recorder;
  }

  @Override
  public History history() {
    return recorder.history();
  }

  @Override
  public void startReplica(int partition, boolean isEarlierRelease, Snapshot snapshot) {
    var config = Cluster.config(settings, partition);
    replaceReplica(new Member(releases, isEarlierRelease, config, snapshot, startMs));
    isReplicaEarlier = isEarlierRelease;
    isReplicaBlank = snapshot == null;
  }

  @Override
  public Optional<String> replay(String entry) {
    Batch batch = Batch.decode(entry);
    // A new engine notes how many partitions there are, and an archive does not keep its settings.
    if (isReplicaBlank && batch.partitions() != settings.partitions()) {
      replaceReplica(startFor(batch, isReplicaEarlier));
    }
    isReplicaBlank = false;
    try {
      replica.replay(batch, batch.timestampMs());
      return Optional.empty();
    } catch (RuntimeException error) {
      error.printStackTrace();
      return Optional.of(error.toString());
    }
  }

  @Override
  public JsonNode replicaState() {
    return replica.store().state();
  }

  @Override
  public OptionalLong replicaDigest() {
    return OptionalLong.of(replica.store().digest());
  }

  @Override
  public void keepWholeState(Place place) {
    nextWholeStates.add(place);
  }

  @Override
  public Optional<Snapshot> replicaSnapshot() {
    return Optional.of(replica.snapshot());
  }

  @Override
  public List<String> describe(String entry) {
    return Words.describe(Batch.decode(entry));
  }

  @Override
  public Explanation explain(List<Entry> entries, String family, String key) {
    List<Batch> log = entries.stream().map(entry -> Batch.decode(entry.entry())).toList();
    if (log.isEmpty()) {
      return EventLog.super.explain(entries, family, key);
    }
    Member member = startFor(log.getFirst(), entries.getLast().isFromEarlierRelease());
    try {
      return Words.explain(member, log, family, key);
    } finally {
      member.stop();
    }
  }

  private void replaceReplica(Member successor) {
    if (replica != null) {
      replica.stop();
    }
    replica = successor;
  }

  /** An empty engine for the log that begins with this batch. */
  private Member startFor(Batch first, boolean isEarlier) {
    var config =
        new Node.Config(
            first.partition(),
            first.partitions(),
            settings.batchLimit(),
            settings.batchLimitBytes());
    return new Member(releases, isEarlier, config, null, startMs);
  }
}
