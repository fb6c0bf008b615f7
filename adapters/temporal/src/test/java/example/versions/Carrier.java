package example.versions;

import io.temporal.activity.ActivityInterface;
import io.temporal.activity.ActivityOptions;
import io.temporal.workflow.Workflow;
import java.time.Duration;

/** The activities of {@link Shipping}. */
@ActivityInterface
public interface Carrier {
  void pack(String product);

  void label(String customer);

  String book(String carrier);

  void apologize(String customer);

  /** A stub with Temporal's default of endless retries. */
  static Carrier stub(Duration timeout) {
    return Workflow.newActivityStub(
        Carrier.class, ActivityOptions.newBuilder().setStartToCloseTimeout(timeout).build());
  }
}
