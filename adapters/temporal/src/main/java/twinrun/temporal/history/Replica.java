package twinrun.temporal.history;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.util.Timestamps;
import io.temporal.api.history.v1.HistoryEvent;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import twinrun.temporal.classes.Machine;
import twinrun.temporal.worker.Build;
import twinrun.temporal.worker.Code;
import twinrun.temporal.worker.Execution;

/** A worker on another machine, which gets histories long after they were written. */
public final class Replica {
  /** Every part of a date or a time differs after so long. */
  private static final Duration LATER = Duration.parse("P401DT5H7M11.013S");

  private final Build build;
  private final boolean isEarlier;
  private ObjectNode state = JsonNodeFactory.instance.objectNode();

  /** A replica with the code of this build, which may be the earlier one. */
  public Replica(Build build, boolean isEarlier) {
    this.build = build;
    this.isEarlier = isEarlier;
  }

  /** The rows of the entry that it replayed last. */
  public ObjectNode state() {
    return state;
  }

  /** Replays each history of an entry, and says why if one does not replay. */
  public Optional<String> replay(Histories entry) {
    if (isEarlier && !entry.isEarlier()) {
      return Optional.of("Temporal does not promise that older code replays a newer history");
    }
    Code code = build.load(true);
    becomeMachine(entry);
    code.restart();
    Optional<String> stopped = replay(entry, code);
    if (stopped.isPresent() || !build.survey().hasStaticState()) {
      return stopped;
    }
    // A worker that has just started has the static fields that the first run saw. Most have not.
    return replay(entry, code)
        .map(
            why ->
                why + "\nIt replayed once in this worker, so a static field is the likely cause.");
  }

  private static void becomeMachine(Histories entry) {
    Histories.OfRun first = entry.runs().getFirst();
    Machine.become(true, first.runId().hashCode());
    setClockAfter(first.history().getEventsList());
  }

  private static void setClockAfter(List<HistoryEvent> events) {
    Machine.setClock(Timestamps.toMillis(events.getLast().getEventTime()) + LATER.toMillis());
  }

  private Optional<String> replay(Histories entry, Code code) {
    becomeMachine(entry);
    state = entry.rows();
    for (Histories.OfRun run : entry.runs()) {
      if (!code.byType().containsKey(run.type())) {
        return Optional.of(run.label() + " does not replay: no class implements its workflow type");
      }
      List<HistoryEvent> events = run.history().getEventsList();
      setClockAfter(events);
      var execution =
          new Execution(code, run.id(), events.getFirst(), (request, sink, end) -> true);
      try {
        execution.replay(events);
        execution.noteQueries();
      } catch (Execution.Stuck stuck) {
        return Optional.of(
            String.join("\n", new Words(events).explain(run.label(), execution, stuck)));
      } finally {
        execution.close();
      }
      if (run.hasCalls()) {
        execution.observer().addRows(run.label(), state);
      }
    }
    return Optional.empty();
  }
}
