package twinrun.temporal.worker;

import io.temporal.api.common.v1.Payloads;
import io.temporal.api.enums.v1.RetryState;
import io.temporal.api.enums.v1.TimeoutType;
import io.temporal.api.failure.v1.Failure;
import io.temporal.api.failure.v1.TimeoutFailureInfo;
import io.temporal.api.workflowservice.v1.RespondActivityTaskCompletedRequest;
import io.temporal.internal.statemachines.ExecuteLocalActivityParameters;
import io.temporal.internal.worker.LocalActivityResult;
import io.temporal.internal.worker.LocalActivityResult.ExecutionFailedResult;
import java.util.function.Consumer;

/** A local activity that the worker has been asked to run. */
record LocalActivity(ExecuteLocalActivityParameters request, Consumer<LocalActivityResult> sink)
    implements Pending {

  @Override
  public String name() {
    return request.getActivityType().getName();
  }

  @Override
  public void complete(Payloads result) {
    end(RespondActivityTaskCompletedRequest.newBuilder().setResult(result).build(), null);
  }

  @Override
  public void fail(Failure failure) {
    end(
        null,
        new ExecutionFailedResult(RetryState.RETRY_STATE_NON_RETRYABLE_FAILURE, failure, null));
  }

  @Override
  public boolean canTimeOut() {
    return hasLimitedAttempts()
        || Pending.ends(request.cloneActivityTaskBuilder().getScheduleToCloseTimeout());
  }

  private boolean hasLimitedAttempts() {
    return Pending.ends(request.cloneActivityTaskBuilder().getRetryPolicy());
  }

  @Override
  public void timeOut() {
    var type =
        hasLimitedAttempts()
            ? TimeoutType.TIMEOUT_TYPE_START_TO_CLOSE
            : TimeoutType.TIMEOUT_TYPE_SCHEDULE_TO_CLOSE;
    var state =
        hasLimitedAttempts()
            ? RetryState.RETRY_STATE_MAXIMUM_ATTEMPTS_REACHED
            : RetryState.RETRY_STATE_TIMEOUT;
    var timeout = TimeoutFailureInfo.newBuilder().setTimeoutType(type);
    Failure failure = Failure.newBuilder().setTimeoutFailureInfo(timeout).build();
    end(null, new ExecutionFailedResult(state, failure, null));
  }

  private void end(RespondActivityTaskCompletedRequest completed, ExecutionFailedResult failed) {
    sink.accept(
        new LocalActivityResult(
            request.getActivityId(), request.getInitialAttempt(), completed, failed, null, null));
  }
}
