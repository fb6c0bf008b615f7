package example.mistakes;

import example.Shop;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.util.HashSet;
import java.util.Set;

/** Follows the order of a hash set of enum constants, which each process has its own of. */
@WorkflowInterface
public interface Notice {
  @WorkflowMethod
  void run(String customer, Set<Channel> channels);

  /** A way to reach a customer. */
  enum Channel {
    MAIL,
    TEXT
  }

  /** The implementation. */
  final class Impl implements Notice {
    private final Shop shop = Shop.stub();

    @Override
    public void run(String customer, Set<Channel> channels) {
      for (Channel channel : new HashSet<>(channels)) {
        if (channel == Channel.MAIL) {
          shop.mail(customer, "news");
        } else {
          shop.text(customer, "news");
        }
      }
    }
  }
}
