package example.mistakes;

import example.Shop;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.util.HashSet;
import java.util.Set;

/** Keeps a cache in a static field, which all workflows of a worker share. */
@WorkflowInterface
public interface Welcome {
  @WorkflowMethod
  void run(String customer);

  /** The implementation. */
  final class Impl implements Welcome {
    private static final Set<String> WELCOMED = new HashSet<>();

    private final Shop shop = Shop.stub();

    @Override
    public void run(String customer) {
      if (shop.reserve("gift") && WELCOMED.add(customer)) {
        shop.mail(customer, "welcome");
      }
      shop.text(customer, "your order is on its way");
    }
  }
}
