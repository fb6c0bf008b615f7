package twinrun.kit;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A system with commands of its own, request by request. {@link SystemProtocol#serve} calls it from
 * one thread, and an exception fails the case. For an aggregate, {@link EventSourced} is shorter.
 */
public interface SystemAdapter {
  /** Declares what the system can do. It is called once, with the number of twinrun's worker. */
  Hello hello(int worker);

  /** Forgets everything, before a case. */
  void reset(boolean isEarlierRelease, long nowMs);

  /**
   * Sets the clock and processes a command, which has its name under {@code do}.
   *
   * @return any result that Jackson can write, or null
   * @throws Rejected if the system refuses the command
   */
  Object submit(ObjectNode command, long nowMs);

  /**
   * Sets the clock, does what is due, and shows the result.
   *
   * @throws Unusable if the adapter has met something that it cannot test
   */
  Shown show(long nowMs);

  /** Carries out a declared schedule, and says whether there was anything to do. */
  default boolean schedule(JsonNode choice) {
    return false;
  }

  /** All that another process needs to carry on, if it declares {@code hands_over}. */
  default String save() {
    throw Lines.unknown("save");
  }

  /** Carries on after a restart: from what was saved, or from its own storage if that is null. */
  default void resume(String saved, long nowMs) {
    throw Lines.unknown("resume");
  }

  /** The system's log, if it has one. The kit then declares it. */
  default Optional<EventLog> log() {
    return Optional.empty();
  }

  /**
   * The reply to {@code hello}.
   *
   * @param commands a JSON Schema of all commands; {@link Schemas} makes one from Java types
   * @param options its other fields by their names in the protocol, such as {@code offers}
   */
  record Hello(String name, JsonNode commands, Map<String, Object> options) {}

  /**
   * The reply to {@code show}.
   *
   * @param state {@code {"FAMILY": {"key": value}}}
   * @param offers the commands that make sense now; twinrun fills in the fields that one leaves out
   * @param violation a broken invariant, or null
   */
  record Shown(JsonNode state, List<ObjectNode> offers, Adapter.Violation violation) {}
}
