package example.versions.versioned;

import example.versions.Carrier;
import example.versions.Shipping;
import io.temporal.failure.ActivityFailure;
import io.temporal.workflow.Workflow;
import java.time.Duration;

/** A later build with both changes behind versions, and with changes that need none. */
public final class ShippingImpl implements Shipping {
  private final Carrier carrier = Carrier.stub(Duration.ofMinutes(5));
  private Boolean triesAgain;

  @Override
  public String ship(String customer, String product) {
    if (Workflow.getVersion("label-first", Workflow.DEFAULT_VERSION, 1) == 1) {
      carrier.label(customer);
      carrier.pack(product);
    } else {
      carrier.pack(product);
      carrier.label(customer);
    }
    try {
      return carrier.book("usual");
    } catch (ActivityFailure failure) {
      triesAgain = null;
      if (!Workflow.await(Duration.ofDays(3), () -> triesAgain != null) || !triesAgain) {
        return "given up";
      }
      if (Workflow.getVersion("apology", Workflow.DEFAULT_VERSION, 1) == 1) {
        carrier.apologize(customer);
      }
      return carrier.book("express");
    }
  }

  @Override
  public void decide(boolean again) {
    triesAgain = again;
  }
}
