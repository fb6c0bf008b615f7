package twinrun.temporal.history;

import com.google.common.base.CaseFormat;
import io.temporal.api.history.v1.HistoryEvent;
import io.temporal.internal.common.WorkflowExecutionUtils;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import twinrun.temporal.worker.Execution;
import twinrun.temporal.worker.Observer;

/** A history's events in words. */
record Words(List<HistoryEvent> events) {
  private static final int MAX_CAUSES = 8;
  private static final int MAX_COMMANDS = 4;
  private static final int MAX_ERROR_LINES = 3;
  private static final Pattern LINE = Pattern.compile(".{1,100}( |$)|.{100}");

  List<String> all() {
    return events.stream().map(event -> event.getEventId() + " " + of(event)).toList();
  }

  /** Says where a replay stopped: what led there, and what the history and the code do next. */
  List<String> explain(String label, Execution execution, Execution.Stuck stuck) {
    List<HistoryEvent> read = events.subList(0, execution.eventsRead());
    int task = read.size();
    while (task > 0 && !read.get(task - 1).hasWorkflowTaskCompletedEventAttributes()) {
      task--;
    }
    List<String> causes = read.stream().limit(task).filter(Words::isCause).map(this::of).toList();
    List<String> recorded =
        read.stream()
            .skip(task)
            .filter(WorkflowExecutionUtils::isCommandEvent)
            .map(this::of)
            .toList();
    List<String> lines = new ArrayList<>();
    lines.add(label + " does not replay, in the workflow task that ends at event " + task);
    lines.add("  after     " + list(causes.reversed(), MAX_CAUSES, true));
    lines.add("  history   " + list(recorded, MAX_COMMANDS, false));
    lines.add(
        "  code      "
            + list(execution.lastCalls().stream().map(Words::of).toList(), MAX_COMMANDS, false));
    lines.addAll(of(stuck.root()));
    stuck.frames().forEach(frame -> lines.add("  " + frame));
    return lines;
  }

  /** An exception on a few short lines, without the advice and counters that Temporal adds. */
  private static List<String> of(Throwable error) {
    String message =
        String.valueOf(error.getMessage())
            .replaceAll("\\s+", " ")
            .replaceAll(
                "Failure handling event .*? during replay\\. |\\. \\{Workflow.*| event_time .*", "")
            .replaceAll("(COMMAND|EVENT)_TYPE_", "");
    return LINE.matcher(error.getClass().getSimpleName() + ": " + message)
        .results()
        .map(line -> line.group().strip())
        .limit(MAX_ERROR_LINES)
        .toList();
  }

  private static String list(List<String> items, int most, boolean isNewestFirst) {
    List<String> shown = new ArrayList<>(items.stream().limit(most).toList());
    if (items.size() > most) {
      shown.add("...");
    }
    return shown.isEmpty()
        ? "nothing"
        : String.join(", ", isNewestFirst ? shown.reversed() : shown);
  }

  /** Whether it is news from outside, which a step or the time brought. */
  private static boolean isCause(HistoryEvent event) {
    return !WorkflowExecutionUtils.isCommandEvent(event)
        && !event.getEventType().name().matches(".*(WORKFLOW_TASK_.*|(TASK|CHILD.*)_STARTED)");
  }

  private static String of(Observer.Call call) {
    return call.site() == null ? call.name() : call.name() + " (" + call.site() + ")";
  }

  private String of(HistoryEvent event) {
    return switch (event.getEventType()) {
      case EVENT_TYPE_WORKFLOW_EXECUTION_STARTED -> "start";
      case EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED -> "return";
      case EVENT_TYPE_WORKFLOW_EXECUTION_CANCEL_REQUESTED -> "cancel";
      case EVENT_TYPE_TIMER_STARTED -> "timer";
      case EVENT_TYPE_ACTIVITY_TASK_SCHEDULED -> "activity " + activity(event.getEventId());
      case EVENT_TYPE_ACTIVITY_TASK_COMPLETED ->
          activity(event.getActivityTaskCompletedEventAttributes().getScheduledEventId())
              + " completes";
      case EVENT_TYPE_ACTIVITY_TASK_FAILED ->
          activity(event.getActivityTaskFailedEventAttributes().getScheduledEventId()) + " fails";
      case EVENT_TYPE_ACTIVITY_TASK_TIMED_OUT ->
          activity(event.getActivityTaskTimedOutEventAttributes().getScheduledEventId())
              + " times out";
      case EVENT_TYPE_WORKFLOW_EXECUTION_SIGNALED ->
          "signal " + event.getWorkflowExecutionSignaledEventAttributes().getSignalName();
      case EVENT_TYPE_WORKFLOW_EXECUTION_UPDATE_ACCEPTED ->
          "accept update "
              + event
                  .getWorkflowExecutionUpdateAcceptedEventAttributes()
                  .getAcceptedRequest()
                  .getInput()
                  .getName();
      case EVENT_TYPE_START_CHILD_WORKFLOW_EXECUTION_INITIATED ->
          "child "
              + event
                  .getStartChildWorkflowExecutionInitiatedEventAttributes()
                  .getWorkflowType()
                  .getName();
      case EVENT_TYPE_MARKER_RECORDED ->
          "marker " + event.getMarkerRecordedEventAttributes().getMarkerName();
      default -> {
        String name = event.getEventType().name().substring("EVENT_TYPE_".length());
        yield CaseFormat.UPPER_UNDERSCORE.to(CaseFormat.UPPER_CAMEL, name);
      }
    };
  }

  private String activity(long scheduledEventId) {
    HistoryEvent scheduled = events.get((int) scheduledEventId - 1);
    return scheduled.getActivityTaskScheduledEventAttributes().getActivityType().getName();
  }
}
