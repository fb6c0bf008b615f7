package io.temporal.internal.testservice;

import io.temporal.api.common.v1.Payloads;
import io.temporal.api.common.v1.SearchAttributes;
import io.temporal.api.common.v1.WorkflowType;
import io.temporal.api.taskqueue.v1.TaskQueue;
import io.temporal.api.workflowservice.v1.StartWorkflowExecutionRequest;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * Temporal's in-process test server, called from one thread and with no poller. So a step is over
 * when its calls return, and a case repeats exactly. It lies in the server's package because the
 * server's parts are private to that.
 */
public final class SteppedServer {
  /** The one namespace. */
  public static final String NAMESPACE = "default";

  private final Map<ExecutionId, ServerRun> runs = new LinkedHashMap<>();
  private final SteppedTimer timer;
  private final TestWorkflowService service;

  /** An empty server, with its clock at this time. */
  public SteppedServer(long nowMs) {
    timer = new SteppedTimer(nowMs);
    var anySearchAttribute =
        new TestVisibilityStoreImpl() {
          @Override
          public void validateSearchAttributes(SearchAttributes attributes) {}
        };
    service =
        new TestWorkflowService(
            new Store(), anySearchAttribute, new TestNexusEndpointStoreImpl(), timer);
  }

  /** Tells each run of its tasks, whichever queue they are for. */
  private final class Store extends TestWorkflowStoreImpl {
    Store() {
      super(timer);
    }

    @Override
    public long save(RequestContext change) {
      long nextEventId = super.save(change);
      runs.computeIfAbsent(
              change.getExecutionId(), id -> new ServerRun(change.getWorkflowMutableState(), this))
          .note(change);
      return nextEventId;
    }
  }

  /** Starts a workflow, as a client does. */
  public void start(String type, String workflowId, Payloads input) {
    var request =
        StartWorkflowExecutionRequest.newBuilder()
            .setNamespace(NAMESPACE)
            .setWorkflowType(WorkflowType.newBuilder().setName(type))
            .setWorkflowId(workflowId)
            .setRequestId(workflowId)
            .setTaskQueue(TaskQueue.newBuilder().setName("twinrun"))
            .setInput(input);
    service.startWorkflowExecutionImpl(
        request.build(), Duration.ZERO, Optional.empty(), OptionalLong.empty(), null);
  }

  /** Every run so far, the oldest first. */
  public List<ServerRun> runs() {
    return List.copyOf(runs.values());
  }

  public long nowMs() {
    return timer.getClock().getAsLong();
  }

  /** Fires the next timer or time-out that is due by then. With none, skips to that time. */
  public boolean fireNext(long untilMs) {
    return timer.fireNext(untilMs);
  }
}
