package example.versions;

import io.temporal.workflow.SignalMethod;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;

/** One workflow, of which each package below this one has a build. */
@WorkflowInterface
public interface Shipping {
  @WorkflowMethod
  String ship(String customer, String product);

  /** After a failed booking, a person says whether to try the other carrier. */
  @SignalMethod
  void decide(boolean triesAgain);
}
