package example.sound;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import io.temporal.workflow.QueryMethod;
import io.temporal.workflow.SignalMethod;
import io.temporal.workflow.UpdateMethod;
import io.temporal.workflow.UpdateValidatorMethod;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/** A workflow that uses most of what the SDK has, and all of it rightly. */
@WorkflowInterface
public interface Order extends Audited {
  /** A way to reach a customer. */
  enum Channel {
    MAIL,
    TEXT,
    PHONE
  }

  /** A line of an order. */
  record Item(String product, int count) {
    /** No client can send a line without a product. */
    public Item {
      if (product.isBlank()) {
        throw new IllegalArgumentException("a line needs a product");
      }
    }
  }

  /** What a customer wants. */
  record Basket(String customer, List<Item> items, Set<Channel> channels) {}

  /** A way to lower the price. */
  @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
  @JsonSubTypes({
    @JsonSubTypes.Type(value = Voucher.class, name = "voucher"),
    @JsonSubTypes.Type(Staff.class)
  })
  sealed interface Discount {}

  /** A code that is valid until some time. */
  record Voucher(UUID code, Instant until) implements Discount {}

  /** The discount of the shop's own people. */
  record Staff(Map<Channel, Integer> contacts) implements Discount {}

  @WorkflowMethod
  String place(Basket basket, int round);

  @UpdateMethod
  int add(Item item);

  @UpdateValidatorMethod(updateName = "add")
  void validateAdd(Item item);

  @SignalMethod
  void discount(Discount discount);

  @SignalMethod
  void confirm();

  @QueryMethod
  Duration age();
}
