package example;

import io.temporal.activity.ActivityInterface;
import io.temporal.activity.ActivityOptions;
import io.temporal.common.RetryOptions;
import io.temporal.workflow.Workflow;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;

/** The activities that the examples share. No class implements them: twinrun answers each call. */
@ActivityInterface
public interface Shop {
  BigDecimal price(String product);

  String charge(String customer, BigDecimal amount, String idempotencyKey);

  void refund(String receipt);

  boolean reserve(String product);

  void release(String product);

  void mail(String customer, Object content);

  void text(String customer, Object content);

  List<String> page(int offset);

  /** A stub that gives up after three attempts. */
  static Shop stub() {
    return Workflow.newActivityStub(
        Shop.class,
        ActivityOptions.newBuilder()
            .setStartToCloseTimeout(Duration.ofSeconds(30))
            .setRetryOptions(RetryOptions.newBuilder().setMaximumAttempts(3).build())
            .build());
  }
}
