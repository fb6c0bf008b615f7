package example.mistakes;

import example.Shop;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.util.Map;

/** Follows the order of {@code Map.of}, which each process has its own of. */
@WorkflowInterface
public interface Bundle {
  @WorkflowMethod
  void run();

  /** The implementation. */
  final class Impl implements Bundle {
    private final Shop shop = Shop.stub();

    @Override
    public void run() {
      Map.of("phone", true, "case", false)
          .forEach(
              (product, isWanted) -> {
                if (isWanted) {
                  shop.reserve(product);
                } else {
                  shop.release(product);
                }
              });
    }
  }
}
