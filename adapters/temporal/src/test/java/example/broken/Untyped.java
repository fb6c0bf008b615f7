package example.broken;

import io.temporal.activity.ActivityOptions;
import io.temporal.workflow.Workflow;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.time.Duration;

/** Calls an activity that no interface declares, and takes only some texts. */
@WorkflowInterface
public interface Untyped {
  @WorkflowMethod
  int run(String number);

  /** The implementation. */
  final class Impl implements Untyped {
    @Override
    public int run(String number) {
      var options =
          ActivityOptions.newBuilder().setStartToCloseTimeout(Duration.ofSeconds(1)).build();
      return Workflow.newUntypedActivityStub(options).execute("Count", Integer.class)
          + Integer.parseInt(number);
    }
  }
}
