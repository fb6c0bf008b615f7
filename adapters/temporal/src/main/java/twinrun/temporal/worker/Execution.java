package twinrun.temporal.worker;

import com.google.common.base.Throwables;
import com.google.protobuf.Duration;
import com.google.protobuf.util.Timestamps;
import io.grpc.Deadline;
import io.temporal.api.common.v1.Payloads;
import io.temporal.api.common.v1.WorkflowExecution;
import io.temporal.api.history.v1.History;
import io.temporal.api.history.v1.HistoryEvent;
import io.temporal.api.query.v1.WorkflowQuery;
import io.temporal.api.workflowservice.v1.PollWorkflowTaskQueueResponse;
import io.temporal.client.WorkflowClient;
import io.temporal.internal.replay.ReplayWorkflow;
import io.temporal.internal.replay.TaskHandler;
import io.temporal.internal.replay.WorkflowHistoryIterator;
import io.temporal.internal.replay.WorkflowTaskResult;
import io.temporal.internal.sync.PotentialDeadlockException;
import io.temporal.internal.worker.LocalActivityDispatcher;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import twinrun.temporal.classes.ClassPath;
import twinrun.temporal.classes.Machine;

/** One run of a workflow in a worker's memory, while it first runs or while it is replayed. */
public final class Execution {
  /** The workflow task failed, so the workflow cannot go on. */
  public static final class Stuck extends Exception {
    private static final long serialVersionUID = 1;

    Stuck(Throwable cause) {
      super(cause);
    }

    /** What went wrong first. */
    public Throwable root() {
      return Throwables.getRootCause(this);
    }

    /** The lines of the user's code at which it did. */
    public List<String> frames() {
      return Throwables.getCausalChain(this).reversed().stream()
          .map(cause -> userFrames(cause.getStackTrace()))
          .filter(frames -> !frames.isEmpty())
          .findFirst()
          .orElse(List.of());
    }
  }

  private static final int MAX_FRAMES = 4;

  private final Observer observer;
  private final PollWorkflowTaskQueueResponse origin;
  private final ReplayWorkflow workflow;
  private final TaskHandler handler;
  private boolean isClosed;
  private boolean hasAnswered;

  /** How far the last task's events were read, and how many calls there were before the last. */
  private int eventsRead;

  private int earlierCalls;

  /** An execution of the run that begins with this event. No code of the user's runs yet. */
  public Execution(
      Code code, WorkflowExecution id, HistoryEvent started, LocalActivityDispatcher local) {
    // A worker waits for a local activity until most of this time-out has passed, and then ends the
    // task and asks for another. With no time at all, a later step can choose the outcome.
    HistoryEvent.Builder impatient = started.toBuilder();
    var attributes = impatient.getWorkflowExecutionStartedEventAttributesBuilder();
    attributes.setWorkflowTaskTimeout(Duration.getDefaultInstance());
    origin =
        PollWorkflowTaskQueueResponse.newBuilder()
            .setWorkflowExecution(id)
            .setWorkflowType(attributes.getWorkflowType())
            .setHistory(History.newBuilder().addEvents(impatient))
            .build();
    observer = new Observer(code.states);
    workflow = code.instantiate(origin, observer);
    handler = new TaskHandler(workflow, origin, code.workerOptions, local, this::beforeClosing);
  }

  public Observer observer() {
    return observer;
  }

  /** Handles a workflow task. The events that it has seen before are skipped. */
  WorkflowTaskResult handle(PollWorkflowTaskQueueResponse task) throws Stuck {
    try {
      return handler.handleWorkflowTask(task, new Events(task.getHistory().getEventsList()));
    } catch (Throwable error) {
      throw stuck(error);
    }
  }

  /** Replays a history with the query that Temporal's own replayer uses for that. */
  public void replay(List<HistoryEvent> events) throws Stuck {
    var task =
        origin.toBuilder()
            .setStartedEventId(Long.MAX_VALUE)
            .setPreviousStartedEventId(Long.MAX_VALUE)
            .setQuery(
                WorkflowQuery.newBuilder().setQueryType(WorkflowClient.QUERY_TYPE_REPLAY_ONLY));
    try {
      handler.handleDirectQueryWorkflowTask(task, new Events(events));
    } catch (Throwable error) {
      throw stuck(error);
    }
  }

  /** How many events it had read when it stopped. The SDK reads one beyond a task's own. */
  public int eventsRead() {
    return eventsRead;
  }

  /** What the code asked for in the task at which it stopped. */
  public List<Observer.Call> lastCalls() {
    return observer.calls().subList(earlierCalls, observer.calls().size());
  }

  private Stuck stuck(Throwable error) {
    if (Throwables.getCausalChain(error).stream()
        .anyMatch(PotentialDeadlockException.class::isInstance)) {
      hang();
    }
    close();
    return new Stuck(error);
  }

  /**
   * No thread can be stopped, so this says where it is, and waits for twinrun to end the process.
   */
  private void hang() {
    System.err.println(
        origin.getWorkflowType().getName() + " neither ends nor waits for anything of Temporal's.");
    for (StackTraceElement[] stack : Thread.getAllStackTraces().values()) {
      if (Arrays.stream(stack).noneMatch(it -> it.getClassName().endsWith("ThreadScheduler"))) {
        userFrames(stack).forEach(System.err::println);
      }
    }
    while (true) {
      LockSupport.park();
    }
  }

  private static List<String> userFrames(StackTraceElement[] stack) {
    return Arrays.stream(stack)
        .filter(ClassPath::holds)
        .limit(MAX_FRAMES)
        .map(
            it ->
                "at %s.%s(%s:%d)"
                    .formatted(
                        it.getClassName(),
                        it.getMethodName(),
                        it.getFileName(),
                        it.getLineNumber()))
        .toList();
  }

  /** Gives a query's answer, or the kind of exception that its client would get. */
  Object query(String name, Payloads input) {
    try {
      workflow.query(WorkflowQuery.newBuilder().setQueryType(name).setQueryArgs(input).build());
      return observer.answer;
    } catch (RuntimeException | Error error) {
      return "it throws " + Throwables.getRootCause(error).getClass().getName();
    }
  }

  /**
   * Asks each query that takes no arguments, once, and notes the answers. A query may read the
   * clock, so here the clock is the same as on replay.
   */
  public void noteQueries() {
    if (hasAnswered) {
      return;
    }
    hasAnswered = true;
    for (String step : List.copyOf(observer.types.keySet())) {
      if (step.startsWith("query:") && observer.types.get(step).length == 0) {
        String name = step.substring("query:".length());
        Machine.meanwhile(
            Timestamps.toMillis(origin.getHistory().getEvents(0).getEventTime()),
            0,
            () ->
                observer.note(
                    Observer.Family.QUERIES,
                    "query " + name,
                    query(name, Payloads.getDefaultInstance())));
      }
    }
  }

  private void beforeClosing() {
    if (!isClosed) {
      noteQueries();
    }
    isClosed = true;
    observer.close();
  }

  /** Destroys the workflow's threads. */
  public void close() {
    isClosed = true;
    handler.close();
  }

  private final class Events implements WorkflowHistoryIterator {
    private final List<HistoryEvent> events;

    Events(List<HistoryEvent> events) {
      this.events = events;
      eventsRead = 0;
    }

    @Override
    public boolean hasNext() {
      return eventsRead < events.size();
    }

    @Override
    public HistoryEvent next() {
      earlierCalls = observer.calls().size();
      return events.get(eventsRead++);
    }

    @Override
    public void initDeadline(Deadline deadline) {}
  }
}
