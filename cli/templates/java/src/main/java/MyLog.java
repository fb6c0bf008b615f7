import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import twinrun.kit.EventLog;

/** The engine's events. twinrun replays them in another process, and compares the two states. */
final class MyLog implements EventLog {
  final List<Entry> entries = new ArrayList<>();
  final List<Snapshot> snapshots = new ArrayList<>();
  private ToyEngine replica;

  void append(String entry, JsonNode state) {
    entries.add(new Entry(entries.size() + 1, entry, state.deepCopy(), null, false));
  }

  void addSnapshot(String content) {
    snapshots.add(new Snapshot(new Place(0, entries.size()), content, null, false));
  }

  @Override
  public History history() {
    return new History(List.of(entries), snapshots, List.of(), 0);
  }

  @Override
  public void startReplica(int partition, boolean isEarlierRelease, Snapshot snapshot) {
    replica = new ToyEngine(snapshot == null ? null : snapshot.content(), entry -> {});
  }

  @Override
  public Optional<String> replay(String entry) {
    replica.replay(entry);
    return Optional.empty();
  }

  @Override
  public JsonNode replicaState() {
    return replica.state;
  }
}
