package twinrun.kit.example;

import java.io.IOException;
import java.time.Clock;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import twinrun.kit.Aggregate;
import twinrun.kit.EventSourced;
import twinrun.kit.Rejected;

/** Bank accounts behind twinrun's protocol. With {@code --bug}, the applier reads the clock. */
public final class Bank implements EventSourced<Bank.Command, Bank.Booked> {
  sealed interface Command {}

  record Deposit(String account, int amount, String receipt) implements Command {}

  record Withdraw(String account, int amount) implements Command {}

  record Booked(String account, int amount, String receipt, Instant at) {}

  private final Clock clock;
  private final boolean hasBug;
  private final Map<String, Long> balances = new HashMap<>();
  private final Map<String, Instant> changedAt = new HashMap<>();
  private final Set<String> receipts = new HashSet<>();

  Bank(Clock clock, boolean hasBug) {
    this.clock = clock;
    this.hasBug = hasBug;
  }

  @Override
  public List<Booked> process(Command command) {
    return switch (command) {
      case Deposit(var account, var amount, var receipt)
          when amount > 0 && !receipts.contains(receipt) ->
          List.of(new Booked(account, amount, receipt, clock.instant()));
      case Withdraw(var account, var amount)
          when amount > 0 && amount <= balances.getOrDefault(account, 0L) ->
          List.of(new Booked(account, -amount, "", clock.instant()));
      default -> throw new Rejected("the amount or the receipt is not allowed");
    };
  }

  @Override
  public void apply(Booked event) {
    balances.merge(event.account(), (long) event.amount(), Long::sum);
    receipts.add(event.receipt());
    changedAt.put(event.account(), hasBug ? clock.instant() : event.at());
  }

  /** Serves the bank. */
  public static void main(String[] arguments) throws IOException {
    boolean hasBug = List.of(arguments).contains("--bug");
    Aggregate.of("java-bank", clock -> new Bank(clock, hasBug))
        .commands(Command.class)
        .events(Booked.class)
        .repeating(Deposit.class)
        .invariant("no-debt", bank -> bank.balances.values().stream().allMatch(it -> it >= 0))
        .serve();
  }
}
