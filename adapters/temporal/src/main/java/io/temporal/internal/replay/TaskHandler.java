package io.temporal.internal.replay;

import com.uber.m3.tally.NoopScope;
import io.temporal.api.workflowservice.v1.GetSystemInfoResponse.Capabilities;
import io.temporal.api.workflowservice.v1.PollWorkflowTaskQueueResponse;
import io.temporal.internal.testservice.SteppedServer;
import io.temporal.internal.worker.LocalActivityDispatcher;
import io.temporal.internal.worker.SingleWorkerOptions;

/**
 * The part of Temporal's worker that takes one run through its workflow tasks. It lies in the SDK's
 * package because that part is private to it.
 */
public final class TaskHandler extends ReplayWorkflowRunTaskHandler {
  private static final Capabilities OF_SERVER =
      Capabilities.newBuilder().setSdkMetadata(true).setUpsertMemo(true).build();

  private final Runnable beforeClosing;

  /**
   * A handler of the run that this task belongs to.
   *
   * @param beforeClosing is called before the workflow's threads are destroyed, as they are at once
   *     when it ends
   */
  public TaskHandler(
      ReplayWorkflow workflow,
      PollWorkflowTaskQueueResponse task,
      SingleWorkerOptions options,
      LocalActivityDispatcher localActivities,
      Runnable beforeClosing) {
    super(
        SteppedServer.NAMESPACE,
        workflow,
        task,
        options,
        new NoopScope(),
        localActivities,
        OF_SERVER);
    this.beforeClosing = beforeClosing;
  }

  @Override
  public void close() {
    beforeClosing.run();
    super.close();
  }
}
