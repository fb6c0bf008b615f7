package twinrun.temporal.history;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import twinrun.kit.EventLog;
import twinrun.temporal.worker.Build;
import twinrun.temporal.worker.Execution;
import twinrun.temporal.worker.Observer;
import twinrun.temporal.worker.Run;

/**
 * A case's histories as twinrun's log. Temporal replays a history whole, so there is one entry for
 * the end of the case, and before it one for the moment of an upgrade.
 */
public final class CaseLog implements EventLog {
  private final Build current;
  private final Build earlier;
  private final Supplier<List<Run>> runs;
  private final List<Entry> beforeUpgrade = new ArrayList<>();
  private final Map<String, Observer.Call> calls = new HashMap<>();
  private boolean beganEarlier;
  private boolean isEarlier;
  private Replica replica;

  /** The log of whichever runs the supplier gives. The earlier build may be null. */
  public CaseLog(Build current, Build earlier, Supplier<List<Run>> runs) {
    this.current = current;
    this.earlier = earlier;
    this.runs = runs;
  }

  /** Begins a case. */
  public void reset(boolean onEarlierBuild) {
    beganEarlier = onEarlierBuild;
    isEarlier = onEarlierBuild;
    beforeUpgrade.clear();
    calls.clear();
  }

  /** Notes that the earlier build stops here. Says whether it was running. */
  public boolean upgrade() {
    if (!isEarlier) {
      return false;
    }
    entry().ifPresent(beforeUpgrade::add);
    isEarlier = false;
    return true;
  }

  @Override
  public History history() {
    List<Entry> entries = new ArrayList<>(beforeUpgrade);
    entry().ifPresent(entries::add);
    return new History(List.of(entries), List.of(), List.of(), 0);
  }

  private Optional<Entry> entry() {
    List<Histories.OfRun> kept = new ArrayList<>();
    Map<String, Execution> compared = new HashMap<>();
    for (Run run : runs.get()) {
      // Two builds may differ in their values, and a failed task's calls are in no history.
      boolean hasCalls = !beganEarlier && !run.isStuck();
      var history = Histories.OfRun.of(run.onServer(), kept.size() + 1, hasCalls);
      history.ifPresent(kept::add);
      if (hasCalls && history.isPresent()) {
        compared.put(history.get().label(), run.execution().orElseThrow());
      }
    }
    if (kept.isEmpty()) {
      return Optional.empty();
    }
    var histories = new Histories(isEarlier, kept);
    ObjectNode state = histories.rows();
    compared.forEach(
        (label, execution) -> {
          execution.noteQueries();
          execution.observer().addRows(label, state);
          calls.putAll(execution.observer().byKey(label));
        });
    int position = beforeUpgrade.size() + 1;
    return Optional.of(new Entry(position, histories.write(), state, null, isEarlier));
  }

  @Override
  public void startReplica(int partition, boolean isEarlierRelease, Snapshot snapshot) {
    replica = new Replica(isEarlierRelease ? earlier : current, isEarlierRelease);
  }

  @Override
  public Optional<String> replay(String entry) {
    return replica.replay(Histories.read(entry));
  }

  @Override
  public JsonNode replicaState() {
    return replica.state();
  }

  @Override
  public List<String> describe(String entry) {
    return Histories.read(entry).describe();
  }

  @Override
  public Map<String, String> files(String entry) {
    return Histories.read(entry).files();
  }

  @Override
  public Explanation explain(List<Entry> entries, String family, String key) {
    String site = calls.get(key) instanceof Observer.Call call ? call.site() : null;
    return new Explanation(key, site == null ? null : "called at " + site, Map.of());
  }
}
