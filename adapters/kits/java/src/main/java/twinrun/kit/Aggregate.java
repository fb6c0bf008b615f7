package twinrun.kit;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import java.io.IOException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Puts an {@link EventSourced} type behind twinrun's protocol, with a log, a clock and restarts.
 *
 * <pre>{@code
 * Aggregate.of("bank", Bank::new).commands(Command.class).events(Event.class).serve();
 * }</pre>
 *
 * @param <S> the type that holds the state
 * @param <C> its commands
 * @param <E> its events
 */
public final class Aggregate<S extends EventSourced<C, E>, C, E> {
  final String name;
  final Function<Clock, S> create;
  final Variants<C> commands = new Variants<>("do");
  final Variants<E> events = new Variants<>("@event");
  final Map<String, Predicate<S>> invariants = new LinkedHashMap<>();
  final List<String> repeatable = new ArrayList<>();
  ObjectMapper json =
      new ObjectMapper()
          .findAndRegisterModules()
          .disable(SerializationFeature.FAIL_ON_EMPTY_BEANS)
          .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
          .disable(SerializationFeature.WRITE_DURATIONS_AS_TIMESTAMPS);
  boolean hasOffers;
  Function<S, String> takeSnapshot;
  BiFunction<Clock, String, S> restoreSnapshot;

  private Aggregate(String name, Function<Clock, S> create) {
    this.name = name;
    this.create = create;
  }

  /**
   * A system with this name, whose empty state the function makes. Only a case's steps move the
   * clock that it gets, and on replay that clock is three hours ahead.
   */
  public static <S extends EventSourced<C, E>, C, E> Aggregate<S, C, E> of(
      String name, Function<Clock, S> create) {
    return new Aggregate<>(name, create);
  }

  /** Adds classes of commands. A sealed type stands for all that it permits. */
  @SafeVarargs
  public final Aggregate<S, C, E> commands(Class<? extends C>... types) {
    for (Class<? extends C> type : types) {
      commands.add(type);
    }
    return this;
  }

  /** Adds classes of events. A sealed type stands for all that it permits. */
  @SafeVarargs
  public final Aggregate<S, C, E> events(Class<? extends E>... types) {
    for (Class<? extends E> type : types) {
      events.add(type);
    }
    return this;
  }

  /** The state must keep this rule after every step. */
  public Aggregate<S, C, E> invariant(String rule, Predicate<S> holds) {
    invariants.put(rule, holds);
    return this;
  }

  /** Commands of this class must take effect only once. twinrun delivers them again. */
  public Aggregate<S, C, E> repeating(Class<? extends C> type) {
    repeatable.add(type.getSimpleName());
    return this;
  }

  /** Cases take snapshots, and a restart begins from the newest. */
  public Aggregate<S, C, E> snapshots(
      Function<S, String> take, BiFunction<Clock, String, S> restore) {
    takeSnapshot = take;
    restoreSnapshot = restore;
    return this;
  }

  /** Most commands come from {@link EventSourced#offers}. Each case then runs once more. */
  public Aggregate<S, C, E> withOffers() {
    hasOffers = true;
    return this;
  }

  /** Reads commands and stores events with the application's own mapper. */
  public Aggregate<S, C, E> json(ObjectMapper mapper) {
    json = mapper;
    return this;
  }

  /** Answers requests until the input ends. */
  public void serve() throws IOException {
    SystemProtocol.serve(new AggregateAdapter<>(this));
  }
}
