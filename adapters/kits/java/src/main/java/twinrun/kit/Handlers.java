package twinrun.kit;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;

/**
 * A read model's handlers, for {@code twinrun projection check}. They work on the database that the
 * variable {@code JDBC_DATABASE_URL} names. {@link HandlerProtocol} serves them.
 */
public interface Handlers {
  /** An event of the log. */
  record Event(String type, String stream, long position, Instant time, JsonNode payload) {}

  /** Takes the events that a sweeper sends. */
  interface Sender {
    /** Sends an event. Its payload is written as JSON. */
    void send(String type, String stream, Object payload);
  }

  /** Handles an event and commits. Returning acknowledges it; throwing has it delivered again. */
  void handle(Event event) throws Exception;

  /** Forgets all that is kept in memory but the pool, as a process does that starts anew. */
  default void reset(String node) throws Exception {}

  /** Runs the sweeper once, on a thread of its own. */
  default void sweep(Sender sender) throws Exception {
    throw new UnsupportedOperationException("these handlers have no `sweep`");
  }
}
