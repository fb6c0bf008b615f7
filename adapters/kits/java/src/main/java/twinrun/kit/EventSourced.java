package twinrun.kit;

import java.util.List;
import java.util.Map;

/**
 * A processor and an applier, with their state. {@link Aggregate} makes a new one for each case,
 * replica and restart, and supplies the log.
 *
 * @param <C> its commands
 * @param <E> its events
 */
public interface EventSourced<C, E> {
  /**
   * Gives a command's events.
   *
   * @throws Rejected if the command is not allowed now
   */
  List<? extends E> process(C command);

  /** Changes the state by one event. It is called after {@link #process}, and on replay. */
  void apply(E event);

  /**
   * What replay must rebuild. It is compared as the JSON of its fields, private ones included, and
   * the order of a set or a map does not count.
   */
  default Object state() {
    return this;
  }

  /** Whether {@link #process} has already applied the events that it returns. */
  default boolean appliesItsEvents() {
    return false;
  }

  /**
   * The commands that make sense now, such as {@code Map.of("do", "Withdraw", "account", "a")}.
   * twinrun fills in the fields that one leaves out. It needs {@link Aggregate#withOffers}.
   */
  default List<Map<String, Object>> offers() {
    return List.of();
  }
}
