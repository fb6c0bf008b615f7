package example.versions.unversioned;

import example.versions.Carrier;
import example.versions.Shipping;
import io.temporal.failure.ActivityFailure;
import io.temporal.workflow.Workflow;
import java.time.Duration;

/** A later build, which adds an activity where only a failure and a signal lead. */
public final class ShippingImpl implements Shipping {
  private final Carrier carrier = Carrier.stub(Duration.ofMinutes(1));
  private Boolean triesAgain;

  @Override
  public String ship(String customer, String product) {
    carrier.pack(product);
    carrier.label(customer);
    try {
      return carrier.book("usual");
    } catch (ActivityFailure failure) {
      triesAgain = null;
      if (!Workflow.await(Duration.ofDays(2), () -> triesAgain != null) || !triesAgain) {
        return "given up";
      }
      carrier.apologize(customer);
      return carrier.book("other");
    }
  }

  @Override
  public void decide(boolean again) {
    triesAgain = again;
  }
}
