package example.mistakes;

import example.Shop;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.util.Random;

/** Branches on a random number that is not from {@code Workflow.newRandom}. */
@WorkflowInterface
public interface Lottery {
  @WorkflowMethod
  void run(String customer);

  /** The implementation. */
  final class Impl implements Lottery {
    private final Shop shop = Shop.stub();

    @Override
    public void run(String customer) {
      if (shop.reserve("prize") && new Random().nextInt(4) == 0) {
        shop.mail(customer, "you have won");
      } else {
        shop.release("prize");
      }
    }
  }
}
