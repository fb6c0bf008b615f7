package twinrun.temporal.worker;

import com.google.protobuf.Duration;
import io.temporal.api.common.v1.Payloads;
import io.temporal.api.common.v1.RetryPolicy;
import io.temporal.api.failure.v1.Failure;

/**
 * What a workflow waits for and a step answers: an activity, or a child whose code is elsewhere.
 */
public interface Pending {
  /** The longest that a step waits for a time-out. The server takes ten years for "none". */
  java.time.Duration MAX_WAIT = java.time.Duration.ofDays(365);

  /** The most attempts that one step lets time out. */
  int MAX_ATTEMPTS = 100;

  /** Its activity type or workflow type. */
  String name();

  void complete(Payloads result);

  /** Fails it for good. A workflow sees nothing of a failure that is retried. */
  void fail(Failure failure);

  /** Whether the workflow would ever see it time out. By default, it is retried for ever. */
  default boolean canTimeOut() {
    return false;
  }

  /** Lets it time out, in as many attempts as that takes. */
  default void timeOut() {
    throw new UnsupportedOperationException(name() + " cannot time out");
  }

  /** Whether retries end soon enough for a step to sit through them. */
  static boolean ends(RetryPolicy policy) {
    return policy.getMaximumAttempts() > 0 && policy.getMaximumAttempts() <= MAX_ATTEMPTS;
  }

  /** Whether a time-out is set, and short enough for a step to wait for it. */
  static boolean ends(Duration timeout) {
    return !timeout.equals(Duration.getDefaultInstance())
        && timeout.getSeconds() < MAX_WAIT.toSeconds();
  }
}
