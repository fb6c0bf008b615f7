package twinrun.temporal.history;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.InvalidProtocolBufferException;
import io.temporal.api.common.v1.WorkflowExecution;
import io.temporal.api.history.v1.History;
import io.temporal.api.history.v1.HistoryEvent;
import io.temporal.common.WorkflowExecutionHistory;
import io.temporal.internal.common.WorkflowExecutionUtils;
import io.temporal.internal.testservice.ServerRun;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One entry of twinrun's log: the whole history of each run of a case. Archives hold this as JSON,
 * so its fields keep their names.
 *
 * @param isEarlier whether the earlier build wrote all of it
 */
public record Histories(boolean isEarlier, List<OfRun> runs) {
  private static final ObjectMapper JSON = new ObjectMapper();

  /**
   * One run's history.
   *
   * @param file the name of its file, such as {@code history-2.json}
   * @param hasCalls whether what its code asked for and answered is compared on replay
   * @param events its {@link History} in protobuf's encoding
   */
  public record OfRun(
      String file, String type, String workflowId, String runId, boolean hasCalls, byte[] events) {

    /** The history up to the end of the last completed workflow task, if there was one. */
    public static Optional<OfRun> of(ServerRun run, int number, boolean hasCalls) {
      List<HistoryEvent> events = new ArrayList<>(run.history());
      while (!events.isEmpty() && !endsTask(events.getLast())) {
        events.removeLast();
      }
      if (events.isEmpty()) {
        return Optional.empty();
      }
      // A real server writes the id, and Temporal's replayer reads it from there.
      String id = run.id().getWorkflowId();
      HistoryEvent.Builder started = events.getFirst().toBuilder();
      started.getWorkflowExecutionStartedEventAttributesBuilder().setWorkflowId(id);
      events.set(0, started.build());
      byte[] bytes = History.newBuilder().addAllEvents(events).build().toByteArray();
      String file = number == 1 ? "history.json" : "history-" + number + ".json";
      return Optional.of(new OfRun(file, run.type(), id, run.id().getRunId(), hasCalls, bytes));
    }

    private static boolean endsTask(HistoryEvent event) {
      return event.hasWorkflowTaskCompletedEventAttributes()
          || WorkflowExecutionUtils.isCommandEvent(event);
    }

    History history() {
      try {
        return History.parseFrom(events);
      } catch (InvalidProtocolBufferException error) {
        throw new UncheckedIOException(error);
      }
    }

    WorkflowExecution id() {
      return WorkflowExecution.newBuilder().setWorkflowId(workflowId).setRunId(runId).build();
    }

    /** What messages and rows call it. */
    public String label() {
      return type + " in " + file;
    }
  }

  /** Reads an entry. */
  public static Histories read(String entry) {
    try {
      return JSON.readValue(entry, Histories.class);
    } catch (JsonProcessingException error) {
      throw new UncheckedIOException("this is no entry of a Temporal workflow's log", error);
    }
  }

  /** The entry. */
  public String write() {
    return JSON.valueToTree(this).toString();
  }

  /** The part of a state that every build must reach: a row for each history that it replayed. */
  public ObjectNode rows() {
    ObjectNode state = JSON.createObjectNode();
    runs.forEach(run -> state.withObjectProperty("HISTORIES").put(run.file(), run.type()));
    return state;
  }

  /** Each history as Temporal's replayer reads it. */
  public Map<String, String> files() {
    Map<String, String> files = new LinkedHashMap<>();
    runs.forEach(
        run -> files.put(run.file(), new WorkflowExecutionHistory(run.history()).toJson(true)));
    return files;
  }

  /** Each event in words. */
  public List<String> describe() {
    List<String> lines = new ArrayList<>();
    for (OfRun run : runs) {
      var words = new Words(run.history().getEventsList());
      words.all().forEach(line -> lines.add(run.label() + ": " + line));
    }
    return lines;
  }
}
