package twinrun.temporal.worker;

import io.grpc.Deadline;
import io.grpc.StatusRuntimeException;
import io.temporal.api.common.v1.Payloads;
import io.temporal.api.history.v1.HistoryEvent;
import io.temporal.api.sdk.v1.WorkflowTaskCompletedMetadata;
import io.temporal.api.workflowservice.v1.PollWorkflowTaskQueueResponse;
import io.temporal.api.workflowservice.v1.RespondWorkflowTaskCompletedRequest;
import io.temporal.common.metadata.POJOWorkflowImplMetadata;
import io.temporal.common.metadata.POJOWorkflowMethodMetadata;
import io.temporal.internal.replay.WorkflowTaskResult;
import io.temporal.internal.statemachines.ExecuteLocalActivityParameters;
import io.temporal.internal.testservice.ServerRun;
import io.temporal.internal.worker.LocalActivityResult;
import io.temporal.workflow.Functions;
import java.lang.reflect.Type;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import twinrun.kit.Rejected;

/** A run of a workflow under test, as its worker holds it. */
public final class Run {
  private final ServerRun onServer;
  private final Map<String, LocalActivity> localActivities = new LinkedHashMap<>();

  /** By the name of a step, the types of the handlers that its class declares. */
  private final Map<String, Type[]> handlers = new TreeMap<>();

  private Code code;
  private Execution execution;
  private boolean isStuck;

  /** The length of its history when its worker only waited for local activities, or 0. */
  private int waitsAtEvent;

  Run(ServerRun onServer, Code code) {
    this.onServer = onServer;
    moveTo(code);
  }

  /** Drops it from the worker's memory. Its next task replays its history on this code. */
  void moveTo(Code other) {
    close();
    code = other;
    execution = null;
    localActivities.clear();
    handlers.clear();
    wake();
    if (code.byType().get(onServer.type()) instanceof POJOWorkflowImplMetadata metadata) {
      Stream.of(
              metadata.getSignalMethods(), metadata.getUpdateMethods(), metadata.getQueryMethods())
          .flatMap(List::stream)
          .forEach(
              it -> handlers.put(stepOf(it), it.getWorkflowMethod().getGenericParameterTypes()));
    }
  }

  /** The name of the step that calls a method of a workflow's interface. */
  public static String stepOf(POJOWorkflowMethodMetadata method) {
    return switch (method.getType()) {
          case WORKFLOW -> "start:";
          case SIGNAL -> "signal:";
          case QUERY -> "query:";
          default -> "update:";
        }
        + method.getName();
  }

  public ServerRun onServer() {
    return onServer;
  }

  /** Whether one of its workflow tasks has failed. */
  public boolean isStuck() {
    return isStuck;
  }

  /** It is absent until the worker has had a task of it. */
  public Optional<Execution> execution() {
    return Optional.ofNullable(execution);
  }

  /** Whether it has a handler for this signal, update or query. */
  public boolean handles(String step) {
    String kind = step.substring(0, step.indexOf(':'));
    return typesOf(step) != null
        || execution != null && execution.observer().dynamicKinds.contains(kind);
  }

  /** The types that it reads a step's values as, or null if they are not known. */
  public Type[] typesOf(String step) {
    Type[] declared = handlers.get(step);
    return execution == null ? declared : execution.observer().types.getOrDefault(step, declared);
  }

  public void update(String name, Payloads input) {
    onServer.update(name, input);
    wake();
  }

  /** Asks a query, which should leave no trace. */
  public void query(String name, Payloads input) {
    execution().orElseThrow(() -> new Rejected("no worker has it yet")).query(name, input);
  }

  List<LocalActivity> localActivities() {
    return List.copyOf(localActivities.values());
  }

  boolean hasTask() {
    return !isStuck && onServer.hasWorkflowTask() && onServer.history().size() != waitsAtEvent;
  }

  private void wake() {
    waitsAtEvent = 0;
  }

  /** Does the workflow task that waits. The commands are shown to the caller before the server. */
  void doTask(Consumer<WorkflowTaskResult> preview) throws Execution.Stuck {
    PollWorkflowTaskQueueResponse task = onServer.startWorkflowTask();
    isStuck = true;
    if (!code.byType().containsKey(onServer.type())) {
      throw new Execution.Stuck(new IllegalStateException("this build lacks its workflow type"));
    }
    if (execution == null) {
      execution =
          new Execution(code, onServer.id(), task.getHistory().getEvents(0), this::dispatch);
    }
    WorkflowTaskResult result = execution.handle(task);
    preview.accept(result);
    int eventsBefore = task.getHistory().getEventsCount();
    try {
      onServer.completeWorkflowTask(task, response(result));
    } catch (StatusRuntimeException refusal) {
      throw new Execution.Stuck(refusal);
    }
    isStuck = false;
    // The task that the worker has asked for brings no news, unless the server has added an event.
    boolean hasNews =
        onServer.history().stream()
            .skip(eventsBefore)
            .anyMatch(HistoryEvent::hasActivityTaskCanceledEventAttributes);
    waitsAtEvent = result.isForceWorkflowTask() && !hasNews ? onServer.history().size() : 0;
  }

  private static RespondWorkflowTaskCompletedRequest response(WorkflowTaskResult result) {
    return RespondWorkflowTaskCompletedRequest.newBuilder()
        .addAllCommands(result.getCommands())
        .addAllMessages(result.getMessages())
        .setForceCreateNewWorkflowTask(result.isForceWorkflowTask())
        .setSdkMetadata(
            WorkflowTaskCompletedMetadata.newBuilder().addAllLangUsedFlags(result.getSdkFlags()))
        .build();
  }

  private boolean dispatch(
      ExecuteLocalActivityParameters request,
      Functions.Proc1<LocalActivityResult> sink,
      Deadline unused) {
    String id = request.getActivityId();
    localActivities.put(
        id,
        new LocalActivity(
            request,
            result -> {
              localActivities.remove(id);
              sink.apply(result);
              wake();
            }));
    return true;
  }

  void close() {
    execution().ifPresent(Execution::close);
  }
}
