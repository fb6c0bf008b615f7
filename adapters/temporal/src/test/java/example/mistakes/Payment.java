package example.mistakes;

import example.Shop;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.util.UUID;

/** Makes a key that differs on replay. Temporal's own replayer does not notice that. */
@WorkflowInterface
public interface Payment {
  @WorkflowMethod
  String run(String customer);

  /** The implementation. */
  final class Impl implements Payment {
    private final Shop shop = Shop.stub();

    @Override
    public String run(String customer) {
      String key = UUID.randomUUID().toString();
      return shop.charge(customer, shop.price("ticket"), key);
    }
  }
}
