package twinrun.zeebe.node;

import java.util.List;
import twinrun.zeebe.state.Store;

/** One partition's engine. It has no thread, and does nothing between calls. */
public interface Node {
  /** No error is injected. */
  int NEVER = -1;

  /** Its column families. */
  Store store();

  /** Sets the clock that the engine reads. */
  void setClock(long nowMs);

  /** Applies a batch's events, or none of them if one throws. */
  void replay(Batch batch);

  /** The position of the last command that the state reflects, or -1. */
  long lastProcessed();

  /** Ends the replay, and lets the engine start its periodic checkers. */
  void lead();

  /** Tells a leader that processing stops or goes on. */
  void setPaused(boolean isPaused);

  /**
   * The record of a command. Its request is -1 unless a client sent it.
   *
   * @throws UnsupportedOperationException if the release has no such command
   */
  LogRecord command(Command command, long request);

  /**
   * Processes one command of a batch, with the follow-up commands that fit the limits.
   *
   * @param failAfter the number of records after which the command fails, or {@link #NEVER}
   */
  Outcome process(Batch batch, int index, int failAfter);

  /** Runs one kind of periodic checker, and gives the batches of commands that it wants logged. */
  List<List<LogRecord>> sweep(Sweep sweep);

  /** What the engine has sent to partitions since this was last called. */
  List<Send> takeSends();

  /** How an engine is set up. Partitions count from 1. */
  record Config(int partition, int partitions, int batchLimit, long batchLimitBytes) {
    /** Whether a batch of records with this many bytes fits, with the log's framing. */
    public boolean fits(int records, long bytes) {
      return bytes + 20L * records + 8 <= batchLimitBytes;
    }
  }

  /** A command that is not in a log yet. Its value is MessagePack. */
  record Command(String valueType, String intent, long key, byte[] value) {}

  /** A command on its way to a partition. */
  record Send(int partition, Command command) {}

  /** What a batch wrote and answered, and how many commands it took. */
  record Outcome(List<LogRecord> records, List<Response> responses, int commands) {}

  /** The answer to a client's request. */
  record Response(long request, LogRecord record) {}

  /** The kinds of periodic checker. */
  enum Sweep {
    TIMERS,
    JOB_TIMEOUTS,
    JOB_BACKOFFS,
    MESSAGES,
    RESENDS
  }
}
