package twinrun.kit;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A system under test. {@link Protocol#serve} calls it from one thread. Commands, choices and
 * observations are JSON, as in {@code docs/protocol.schema.json}. An exception fails the case.
 */
public interface Adapter {
  /** Declares what the system can do. It is called once, with the number of twinrun's worker. */
  Hello hello(int worker);

  /** Forgets everything, before a case. */
  void reset(Settings settings, long nowMs);

  /** Sets the clock, takes the commands, works, and shows the result. */
  Ran run(Run run);

  /** Carries out a scheduling choice, and says whether there was anything to do. */
  default boolean schedule(JsonNode choice) {
    return false;
  }

  /** All that another process needs to carry on, if it declares {@code hands_over}. */
  default String save() {
    throw Lines.unknown("save");
  }

  /** Carries on after a restart: from what was saved, or from its own storage if that is null. */
  default void resume(String saved, Settings settings, long nowMs) {
    throw Lines.unknown("resume");
  }

  /** Names what is still stored once all is deleted, if it declares {@code leftovers}. */
  default Optional<Violation> leftover() {
    throw new UnsupportedOperationException("this adapter reports no leftovers");
  }

  /** The system's log, if it has one. The kit then declares it. */
  default Optional<EventLog> log() {
    return Optional.empty();
  }

  /**
   * The reply to {@code hello}.
   *
   * @param options its other fields by their names in the protocol, such as {@code timeout_ms}
   */
  record Hello(String name, List<String> features, Map<String, Object> options) {}

  /** How a case wants the system set up. */
  record Settings(int batchLimit, long batchLimitBytes, int partitions, boolean earlierRelease) {}

  /**
   * A request to work.
   *
   * @param steps the most batches to process, or null to work until idle
   * @param budget the internal commands after which to give up on going idle
   */
  record Run(long nowMs, List<Command> commands, Long steps, long budget) {}

  /** A client's command, with the text of the files that it names. */
  record Command(long ticket, JsonNode command, Map<String, String> files) {}

  /**
   * What a run did.
   *
   * @param gaveUp whether the budget was spent before the system went idle
   * @param spent the internal commands that it took, if it gave up; else null
   * @param violation a broken invariant of the system's own, or null
   */
  record Ran(
      List<Reply> replies, JsonNode observation, boolean gaveUp, Long spent, Violation violation) {}

  /** The answer to the command with this ticket. */
  record Reply(long ticket, Object reply) {
    /** The system took the command. */
    public static Reply accepted(long ticket) {
      return new Reply(ticket, "accepted");
    }

    /** The system refused it, with a type such as {@code NOT_FOUND}. */
    public static Reply rejected(long ticket, String type) {
      return new Reply(ticket, Map.of("rejected", type));
    }

    /** The system handed out these jobs. */
    public static Reply jobs(long ticket, JsonNode jobs) {
      return new Reply(ticket, Map.of("jobs", jobs));
    }
  }

  /** A broken rule. Its name is part of a failure's signature, so it holds no data. */
  record Violation(String rule, String headline, List<String> details) {}
}
