package twinrun.temporal.worker;

import com.google.protobuf.util.Durations;
import com.google.protobuf.util.Timestamps;
import io.temporal.api.command.v1.Command;
import io.temporal.api.common.v1.Payloads;
import io.temporal.api.history.v1.HistoryEvent;
import io.temporal.internal.replay.WorkflowTaskResult;
import io.temporal.internal.testservice.ServerRun;
import io.temporal.internal.testservice.SteppedServer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.BooleanSupplier;
import twinrun.kit.Adapter.Violation;
import twinrun.kit.Unusable;
import twinrun.temporal.classes.Machine;
import twinrun.temporal.classes.ServerMachine;

/** One case's server, and the one worker that serves all of its task queues. */
public final class Worker {
  /** A workflow may continue as new without ever waiting. Its other tasks wait for later steps. */
  private static final int MAX_TASKS_AT_ONCE = 100;

  /** Time stops passing after so many, or forty days of a poll every second would never end. */
  private static final int MAX_TASKS_WHILE_TIME_PASSES = 8;

  private static final int MAX_TIMERS_AT_ONCE = 1_000;

  private final SteppedServer server;
  private final Map<ServerRun, Run> runs = new LinkedHashMap<>();
  private Code code;
  private boolean isPaused;
  private int taskCount;
  private Violation violation;

  /** An empty server, and a worker with this code. */
  public Worker(Code code, long nowMs) {
    this.code = code;
    server = new SteppedServer(nowMs);
    Machine.setClock(nowMs);
  }

  public Code code() {
    return code;
  }

  public SteppedServer server() {
    return server;
  }

  /** The runs of the workflows under test, the oldest first. */
  public List<Run> runs() {
    for (ServerRun run : server.runs()) {
      if (code.byType().containsKey(run.type())) {
        runs.computeIfAbsent(run, it -> new Run(it, code));
      }
    }
    return List.copyOf(runs.values());
  }

  private List<Run> openRuns() {
    return runs().stream().filter(run -> run.onServer().isOpen() && !run.isStuck()).toList();
  }

  private List<ForeignRun> foreignRuns() {
    return server.runs().stream()
        .filter(run -> run.hasWorkflowTask() && !runs.containsKey(run))
        .filter(run -> !code.byType().containsKey(run.type()))
        .map(ForeignRun::new)
        .toList();
  }

  /** The first workflow task that failed, or null. */
  public Violation violation() {
    return violation;
  }

  /** While it is paused, events gather, and then reach a workflow in one task. */
  public void setPaused(boolean paused) {
    isPaused = paused;
  }

  /** Replaces the worker by one with other code. */
  public void upgrade(Code newer) {
    runs().forEach(run -> run.moveTo(newer));
    code = newer;
    code.restart();
  }

  /** What a step could answer now, the oldest of each run first. */
  public List<Pending> pending() {
    List<Pending> pending = new ArrayList<>();
    for (Run run : openRuns()) {
      pending.addAll(run.localActivities());
      Activity.openIn(this, run.onServer()).stream()
          .filter(Activity::hasAttempt)
          .forEach(pending::add);
    }
    foreignRuns().stream()
        .filter(it -> !it.name().equals(ForeignRun.BYSTANDER))
        .forEach(pending::add);
    return pending;
  }

  /** How long it is until a workflow's next timer fires, if there is one. */
  public OptionalLong msToNextTimer() {
    List<Long> dueMs = new ArrayList<>();
    for (Run run : openRuns()) {
      Map<Long, Long> open = new HashMap<>();
      for (HistoryEvent event : run.onServer().history()) {
        if (event.hasTimerStartedEventAttributes()) {
          var delay = event.getTimerStartedEventAttributes().getStartToFireTimeout();
          long startMs = Timestamps.toMillis(event.getEventTime());
          open.put(event.getEventId(), startMs + Durations.toMillis(delay));
        }
        open.remove(event.getTimerFiredEventAttributes().getStartedEventId());
        open.remove(event.getTimerCanceledEventAttributes().getStartedEventId());
      }
      dueMs.addAll(open.values());
    }
    return dueMs.stream().mapToLong(due -> due - server.nowMs()).min();
  }

  /** Lets time pass, and works on the way, for at most so long and while the condition holds. */
  public void passTime(long ms, BooleanSupplier goesOn) {
    long untilMs = server.nowMs() + ms;
    int lastTask = taskCount + MAX_TASKS_WHILE_TIME_PASSES;
    for (int fired = 0; fired < MAX_TIMERS_AT_ONCE && taskCount < lastTask; fired++) {
      if (!goesOn.getAsBoolean() || !server.fireNext(untilMs)) {
        break;
      }
      settle();
    }
    Machine.setClock(server.nowMs());
  }

  /** Works until every workflow waits. */
  public void settle() {
    Machine.setClock(server.nowMs());
    ServerMachine.work();
    for (int count = 0; count < MAX_TASKS_AT_ONCE && !isPaused && doTask(); count++) {
      ServerMachine.work();
    }
  }

  private boolean doTask() {
    for (Run run : openRuns()) {
      if (run.hasTask()) {
        taskCount++;
        doTask(run);
        return true;
      }
    }
    var canceled = foreignRuns().stream().filter(it -> it.run().isCancelRequested()).findFirst();
    canceled.ifPresent(ForeignRun::acceptCancellation);
    return canceled.isPresent();
  }

  private void doTask(Run run) {
    String type = run.onServer().type();
    try {
      run.doTask(this::startBystanders);
    } catch (Execution.Stuck stuck) {
      Throwable cause = stuck.root();
      if (cause instanceof ClassNotFoundException
          || cause instanceof IncompatibleClassChangeError) {
        throw new Unusable(type + " needs what its class path lacks: " + cause);
      }
      violation = violation == null ? violationOf(type, stuck) : violation;
    }
    String unsupported = run.execution().map(it -> it.observer().unsupported).orElse(null);
    if (unsupported != null) {
      throw new Unusable(type + " uses " + unsupported + ", which the adapter does not support");
    }
  }

  private static Violation violationOf(String type, Execution.Stuck stuck) {
    String kind = stuck.root().getClass().getSimpleName();
    List<String> details = new ArrayList<>(stuck.root().toString().lines().limit(2).toList());
    stuck.frames().forEach(frame -> details.add("  " + frame));
    details.add(
        "Temporal retries the task, and the workflow stays stuck until its code is mended.");
    details.add("If no caller sends these values, narrow them with --values. See also --fail-on.");
    return new Violation(
        "stuck-" + kind, "a workflow task of " + type + " fails with " + kind, details);
  }

  /** A workflow that one under test signals or cancels by its id would otherwise never exist. */
  private void startBystanders(WorkflowTaskResult result) {
    List<String> known = new ArrayList<>(List.of(""));
    server.runs().forEach(run -> known.add(run.id().getWorkflowId()));
    for (Command command : result.getCommands()) {
      known.add(command.getStartChildWorkflowExecutionCommandAttributes().getWorkflowId());
      var signaled = command.getSignalExternalWorkflowExecutionCommandAttributes().getExecution();
      var canceled = command.getRequestCancelExternalWorkflowExecutionCommandAttributes();
      for (String id : List.of(signaled.getWorkflowId(), canceled.getWorkflowId())) {
        if (!known.contains(id)) {
          known.add(id);
          server.start(ForeignRun.BYSTANDER, id, Payloads.getDefaultInstance());
        }
      }
    }
  }

  /** Ends the threads of all workflows. */
  public void close() {
    runs.values().forEach(Run::close);
  }
}
