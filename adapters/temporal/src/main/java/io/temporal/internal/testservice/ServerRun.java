package io.temporal.internal.testservice;

import io.temporal.api.common.v1.Payloads;
import io.temporal.api.common.v1.WorkflowExecution;
import io.temporal.api.enums.v1.UpdateWorkflowExecutionLifecycleStage;
import io.temporal.api.failure.v1.Failure;
import io.temporal.api.history.v1.HistoryEvent;
import io.temporal.api.update.v1.Input;
import io.temporal.api.update.v1.Meta;
import io.temporal.api.update.v1.Request;
import io.temporal.api.update.v1.WaitPolicy;
import io.temporal.api.workflowservice.v1.GetWorkflowExecutionHistoryRequest;
import io.temporal.api.workflowservice.v1.PollActivityTaskQueueRequest;
import io.temporal.api.workflowservice.v1.PollActivityTaskQueueResponse;
import io.temporal.api.workflowservice.v1.PollWorkflowTaskQueueRequest;
import io.temporal.api.workflowservice.v1.PollWorkflowTaskQueueResponse;
import io.temporal.api.workflowservice.v1.RequestCancelWorkflowExecutionRequest;
import io.temporal.api.workflowservice.v1.RespondActivityTaskCompletedByIdRequest;
import io.temporal.api.workflowservice.v1.RespondActivityTaskFailedByIdRequest;
import io.temporal.api.workflowservice.v1.RespondWorkflowTaskCompletedRequest;
import io.temporal.api.workflowservice.v1.SignalWorkflowExecutionRequest;
import io.temporal.api.workflowservice.v1.UpdateWorkflowExecutionRequest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/** One run of a workflow on the {@link SteppedServer}, with the requests of clients and workers. */
public final class ServerRun {
  private final TestWorkflowMutableState state;
  private final TestWorkflowStore store;

  /** By activity id, the attempts that wait for a worker. */
  private final Map<String, PollActivityTaskQueueResponse.Builder> queued = new HashMap<>();

  /** By activity id, whether the attempt that was started last is still the current one. */
  private final Map<String, BooleanSupplier> started = new HashMap<>();

  private PollWorkflowTaskQueueResponse.Builder workflowTask;
  private List<HistoryEvent> history;
  private int updateCount;

  ServerRun(TestWorkflowMutableState state, TestWorkflowStore store) {
    this.state = state;
    this.store = store;
  }

  void note(RequestContext change) {
    history = null;
    if (change.getWorkflowTaskForMatching() != null) {
      workflowTask = change.getWorkflowTaskForMatching().getTask();
    }
    change.getActivityTasks().forEach(it -> queued.put(it.getTask().getActivityId(), it.getTask()));
  }

  public WorkflowExecution id() {
    return state.getExecutionId().getExecution();
  }

  public String type() {
    return state.getStartRequest().getWorkflowType().getName();
  }

  public boolean isOpen() {
    return !state.isTerminalState();
  }

  public List<HistoryEvent> history() {
    if (history == null) {
      var all = GetWorkflowExecutionHistoryRequest.getDefaultInstance();
      var response = store.getWorkflowExecutionHistory(state.getExecutionId(), all, null);
      history = response.getHistory().getEventsList();
    }
    return history;
  }

  public boolean hasWorkflowTask() {
    return workflowTask != null && isOpen();
  }

  /** Takes the workflow task that waits. It holds the whole history. */
  public PollWorkflowTaskQueueResponse startWorkflowTask() {
    PollWorkflowTaskQueueResponse.Builder task = workflowTask;
    workflowTask = null;
    var poll = PollWorkflowTaskQueueRequest.newBuilder().setNamespace(SteppedServer.NAMESPACE);
    state.startWorkflowTask(task, poll.build());
    return task.build();
  }

  public void completeWorkflowTask(
      PollWorkflowTaskQueueResponse task, RespondWorkflowTaskCompletedRequest response) {
    state.completeWorkflowTask(
        WorkflowTaskToken.fromBytes(task.getTaskToken()).getHistorySize(), response);
  }

  /** Whether an attempt of this open activity waits or runs. Between retries none does. */
  public boolean hasAttempt(String activityId) {
    return queued.containsKey(activityId)
        || started.getOrDefault(activityId, () -> false).getAsBoolean();
  }

  /** Starts the attempt of this open activity that waits, if one does. */
  public void startAttempt(String activityId) {
    PollActivityTaskQueueResponse.Builder task = queued.remove(activityId);
    if (task != null) {
      state.startActivityTask(task, PollActivityTaskQueueRequest.getDefaultInstance());
      int attempt = task.getAttempt();
      started.put(activityId, () -> task.getAttempt() == attempt);
    }
  }

  public void completeActivity(String activityId, Payloads result) {
    startAttempt(activityId);
    state.completeActivityTaskById(
        activityId, RespondActivityTaskCompletedByIdRequest.newBuilder().setResult(result).build());
  }

  public void failActivity(String activityId, Failure failure) {
    startAttempt(activityId);
    state.failActivityTaskById(
        activityId, RespondActivityTaskFailedByIdRequest.newBuilder().setFailure(failure).build());
  }

  public void signal(String name, Payloads input) {
    state.signal(
        SignalWorkflowExecutionRequest.newBuilder().setSignalName(name).setInput(input).build());
  }

  /** Sends an update, and does not wait for its outcome. */
  public void update(String name, Payloads input) {
    var update =
        Request.newBuilder()
            .setMeta(Meta.newBuilder().setUpdateId("update-" + ++updateCount))
            .setInput(Input.newBuilder().setName(name).setArgs(input));
    var stage =
        UpdateWorkflowExecutionLifecycleStage.UPDATE_WORKFLOW_EXECUTION_LIFECYCLE_STAGE_ACCEPTED;
    var request =
        UpdateWorkflowExecutionRequest.newBuilder()
            .setWorkflowExecution(id())
            .setWaitPolicy(WaitPolicy.newBuilder().setLifecycleStage(stage))
            .setRequest(update);
    state.updateWorkflowExecution(request.build(), null);
  }

  public void cancel() {
    state.requestCancelWorkflowExecution(
        RequestCancelWorkflowExecutionRequest.getDefaultInstance(), Optional.empty());
  }

  public boolean isCancelRequested() {
    return history().stream()
        .anyMatch(HistoryEvent::hasWorkflowExecutionCancelRequestedEventAttributes);
  }
}
