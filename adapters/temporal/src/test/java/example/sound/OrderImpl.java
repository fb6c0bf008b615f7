package example.sound;

import example.Shop;
import io.temporal.activity.LocalActivityOptions;
import io.temporal.common.SearchAttributeKey;
import io.temporal.failure.ActivityFailure;
import io.temporal.failure.CanceledFailure;
import io.temporal.failure.ChildWorkflowFailure;
import io.temporal.workflow.Async;
import io.temporal.workflow.Promise;
import io.temporal.workflow.Workflow;
import io.temporal.workflow.WorkflowInit;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import org.slf4j.Logger;

/** The implementation of {@link Order}. */
public final class OrderImpl implements Order {
  private static final Logger LOG = Workflow.getLogger(OrderImpl.class);
  private static final SearchAttributeKey<String> CUSTOMER =
      SearchAttributeKey.forKeyword("Customer");

  private final Shop shop = Shop.stub();
  private final Shop cache =
      Workflow.newLocalActivityStub(
          Shop.class,
          LocalActivityOptions.newBuilder()
              .setScheduleToCloseTimeout(Duration.ofSeconds(2))
              .build());
  private final long startMs = Workflow.currentTimeMillis();
  private final List<String> trail = new ArrayList<>();
  private final List<Item> items;
  private boolean isConfirmed;

  /** Signals and updates may come before {@link #place} begins. */
  @WorkflowInit
  public OrderImpl(Basket basket, int round) {
    items = new ArrayList<>(basket.items());
  }

  @Override
  public String place(Basket basket, int round) {
    LOG.info("order of {} at {}", basket.customer(), Instant.now());
    System.out.println("this line is no reply");
    Workflow.upsertTypedSearchAttributes(CUSTOMER.valueSet(basket.customer()));
    BigDecimal price = cache.price("basket");
    if (!Workflow.await(Duration.ofHours(1), () -> isConfirmed) && round % 2 == 0) {
      Workflow.await(Workflow::isEveryHandlerFinished);
      Workflow.continueAsNew(new Basket(basket.customer(), items, basket.channels()), round + 1);
    }
    String receipt = null;
    try {
      receipt = shop.charge(basket.customer(), price, Workflow.randomUUID().toString());
      return deliver(basket, receipt);
    } catch (ActivityFailure | ChildWorkflowFailure | CanceledFailure failure) {
      String paid = receipt;
      if (paid != null) {
        Workflow.newDetachedCancellationScope(() -> shop.refund(paid)).run();
      }
      throw failure;
    }
  }

  private String deliver(Basket basket, String receipt) {
    trail.add(Workflow.sideEffect(UUID.class, UUID::randomUUID).toString());
    trail.add(
        Workflow.mutableSideEffect(
            "day", String.class, (old, day) -> !old.equals(day), () -> LocalDate.now().toString()));
    if (Workflow.sideEffect(Boolean.class, () -> new Random().nextBoolean())
        || Workflow.newRandom().nextBoolean()) {
      Workflow.newExternalWorkflowStub(Invoice.class, "ledger").note(receipt);
    }
    Promise<Boolean> parcel =
        Async.function(Workflow.newChildWorkflowStub(Parcel.class)::run, items.size());
    var invoice = Async.function(Workflow.newChildWorkflowStub(Invoice.class)::send, receipt);
    shop.mail(basket.customer(), Set.copyOf(basket.channels()));
    return parcel.get() + " " + invoice.get();
  }

  @Override
  public int add(Item item) {
    if (shop.reserve(item.product())) {
      items.add(item);
    }
    return items.size();
  }

  @Override
  public void validateAdd(Item item) {
    if (isConfirmed || item.count() > 50) {
      throw new IllegalStateException("the basket is closed or full");
    }
  }

  @Override
  public void discount(Discount discount) {
    trail.add(discount.getClass().getSimpleName());
  }

  @Override
  public void confirm() {
    isConfirmed = true;
  }

  /** A query may read the machine's clock, since nothing replays its answer. */
  @Override
  public Duration age() {
    return Duration.ofMillis(System.currentTimeMillis() - startMs);
  }

  @Override
  public List<String> trail() {
    return trail;
  }
}
