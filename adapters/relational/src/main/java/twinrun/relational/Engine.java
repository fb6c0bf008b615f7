package twinrun.relational;

import java.util.List;
import java.util.Map;
import twinrun.kit.Adapter;

/**
 * What differs between engines that descend from Activiti. Each method is a few calls of the
 * engine's public API. A method throws {@link twinrun.kit.Unsupported} where the engine refuses.
 */
public interface Engine {
  /** What it declares. */
  Adapter.Hello hello();

  /** Forgets all that it holds outside the database. */
  void clearCaches();

  /** Moves its clock. */
  void setClock(long nowMs);

  /** Deploys the XML of these files together. */
  void deploy(Map<String, String> files);

  /** Starts an instance, at its start event if no elements are given, and returns its id. */
  String start(String definition, Map<String, Object> variables, List<String> elements);

  /** The query for the id, element, execution, instance and definition of each task of a worker. */
  String workerTasks();

  /** Completes a task. */
  void complete(Task task, Map<String, Object> variables);

  /** Throws a BPMN error from a worker's task. */
  void throwError(Task task, String code, Map<String, Object> variables);

  /** Cancels a root instance. */
  void cancel(String instance);

  /** Sets variables in the nearest scope that has each, or else in the process instance. */
  void setVariables(String execution, Map<String, Object> variables);

  /** Delivers a message. */
  void deliver(Subscription subscription, String message, Map<String, Object> variables);

  /** Broadcasts a signal. */
  void signal(String name, Map<String, Object> variables);

  /** Starts each process whose conditional start event holds. */
  void startByCondition(Map<String, Object> variables);

  /** Starts elements and terminates tasks in an instance that has no subprocess. */
  void modify(String instance, List<Activation> activations, List<Task> terminated);

  /** Moves a root instance to another definition. The map leads from source to target elements. */
  void migrate(Instance instance, String definition, Map<String, String> mappings);

  /** Does one piece of background work, such as the earliest due timer. Says if there was any. */
  boolean work(long nowMs);

  /** Whether this is how it reports a BPMN error that nothing catches, which BPMN leaves open. */
  default boolean isUncaughtError(RuntimeException error) {
    return false;
  }

  /** What to throw in place of an error: {@code Unsupported}, if it only names a known limit. */
  default RuntimeException explain(RuntimeException error) {
    return error;
  }

  /** A process instance. Ids are numbers that rise with age. */
  record Instance(String id, String root, String definition) {}

  /** A task that waits. */
  record Task(
      String id,
      String element,
      String execution,
      String instance,
      String definition,
      boolean isForUser) {}

  /** A subscription to a message. That of a start event has no execution. */
  record Subscription(String id, String execution, String definition) {}

  /** An element to start, and the variables to set in its instance. */
  record Activation(String element, Map<String, Object> variables) {}

  /** The process of a definition, whose id has the form {@code process:version:number}. */
  static String processOf(String definition) {
    return definition.substring(0, definition.indexOf(':'));
  }
}
