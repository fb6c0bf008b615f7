package twinrun.kit;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * A system's log, and one replica at a time. The replica may run in another process than the one
 * that wrote the log, so entries and snapshots must hold all that it needs. A state is {@code
 * {"FAMILY": {"key": value}}}, and a digest is never negative.
 */
public interface EventLog {
  /** What the system has committed since its reset. */
  History history();

  /** Drops the replica and starts another, which is empty if the snapshot is null. */
  void startReplica(int partition, boolean isEarlierRelease, Snapshot snapshot);

  /** Hands the replica its next entry, and gives its reason if it stops there. */
  Optional<String> replay(String entry);

  /** The replica's state. */
  JsonNode replicaState();

  /** The digest of the replica's state, if the history gives digests. */
  default OptionalLong replicaDigest() {
    return OptionalLong.empty();
  }

  /** Asks for whole states in place of digests at this place, in the next case. */
  default void keepWholeState(Place place) {}

  /** A snapshot of the replica, if the system has snapshots. */
  default Optional<Snapshot> replicaSnapshot() {
    return Optional.empty();
  }

  /** The entries that a fresh system writes for the commands of these, if it can tell. */
  default Optional<List<String>> reprocess(int partition, List<Entry> entries) {
    return Optional.empty();
  }

  /** An entry's records in words, one a line. */
  default List<String> describe(String entry) {
    return List.of(entry);
  }

  /** An entry as files for the system's own tools, by name. A failure keeps its last entry's. */
  default Map<String, String> files(String entry) {
    return Map.of();
  }

  /** Says what a row is, given the entries up to where two states differ in it. */
  default Explanation explain(List<Entry> entries, String family, String key) {
    return new Explanation(null, null, Map.of());
  }

  /** Each partition's entries, and what the case's schedule made the system do. */
  record History(
      List<List<Entry>> logs,
      List<Snapshot> snapshots,
      @JsonProperty("sightings") List<ReplicaState> replicaStates,
      int deliveries) {}

  /** What is committed at once, with the state after it or that state's digest, or neither. */
  record Entry(
      long position, String entry, JsonNode state, Long digest, boolean isFromEarlierRelease) {}

  /** The point just after the entry with this position. Partitions count from 0. */
  record Place(int partition, long position) {}

  /** A copy of a state. Recovery reads the entries after {@code tailAfter}. */
  record Snapshot(Place place, String content, Long tailAfter, boolean isFromEarlierRelease) {}

  /**
   * The state of one of the system's own followers or new leaders.
   *
   * @param recovery {@code replayed}, {@code restored}, {@code took_over} or {@code upgraded}
   */
  record ReplicaState(
      @JsonProperty("way") String recovery, Place place, JsonNode state, Long digest) {}

  /** What a row is about, what wrote it last, and what the keys in it stand for. */
  record Explanation(String subject, String writer, Map<Long, String> names) {}
}
