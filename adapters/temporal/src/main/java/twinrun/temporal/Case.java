package twinrun.temporal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.temporal.api.common.v1.Payloads;
import io.temporal.api.failure.v1.ApplicationFailureInfo;
import io.temporal.api.failure.v1.Failure;
import io.temporal.common.metadata.POJOWorkflowImplMetadata;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import twinrun.kit.Rejected;
import twinrun.temporal.classes.Machine;
import twinrun.temporal.classes.ServerMachine;
import twinrun.temporal.worker.Pending;
import twinrun.temporal.worker.Run;
import twinrun.temporal.worker.Worker;

/** Carries out the steps of one case. It has one workflow at a time. */
final class Case {
  private static final JsonNodeFactory JSON = JsonNodeFactory.instance;

  private final Worker worker;
  private int startCount;
  private String workflowId;
  private int seed;
  private int stepCount;
  private int answerCount;

  /** The step at whose end a paused worker works again. */
  private int resumesAtStep;

  Case(Worker worker) {
    this.worker = worker;
  }

  Worker worker() {
    return worker;
  }

  /** Carries out a step, and works until every workflow waits. */
  void take(ObjectNode line) {
    String step = line.get("do").asText();
    String name = step.substring(step.indexOf(':') + 1);
    switch (step.split(":")[0]) {
      case "start" -> start(name, line);
      case "signal" -> handlerOf(step).onServer().signal(name, input(step, line));
      case "update" -> handlerOf(step).update(name, input(step, line));
      case "query" -> handlerOf(step).query(name, input(step, line));
      case "complete" -> pending(name, line).complete(result(step, line));
      case "fail" -> pending(name, line).fail(failure(line));
      case "time-out" -> timeOut(pending(name, line));
      case "cancel" ->
          cancelable().orElseThrow(() -> new Rejected("nothing to cancel")).onServer().cancel();
      case "fire-timer" ->
          worker.passTime(
              worker.msToNextTimer().orElseThrow(() -> new Rejected("no timer runs")), () -> true);
      case "pause-worker" -> pause();
      default -> throw new IllegalArgumentException("there is no step " + step);
    }
    stepCount++;
    answerCount += step.matches("(complete|fail|time-out):.*") ? 1 : 0;
    worker.setPaused(isPaused());
    worker.settle();
  }

  private void start(String type, ObjectNode line) {
    POJOWorkflowImplMetadata workflow = worker.code().byType().get(type);
    if (workflow == null || current().isPresent()) {
      throw new Rejected(workflow == null ? "this build lacks it" : "a workflow is running");
    }
    var method =
        workflow.getWorkflowMethods().stream().filter(it -> it.getName().equals(type)).findFirst();
    Type[] types = method.orElseThrow().getWorkflowMethod().getGenericParameterTypes();
    seed = line.path("seed").asInt();
    long ownSeed = seed + 1_000L * startCount;
    Machine.become(false, ownSeed);
    ServerMachine.seed(ownSeed);
    if (startCount == 0) {
      worker.code().restart();
    }
    Payloads input = worker.code().payloads(line.path("input"), types);
    workflowId = "workflow-" + ++startCount;
    answerCount = 0;
    worker.server().start(type, workflowId, input);
  }

  /** The open run of the workflow that was started last, which may have continued as new. */
  Optional<Run> current() {
    return worker.runs().stream()
        .filter(run -> run.onServer().id().getWorkflowId().equals(workflowId))
        .filter(run -> run.onServer().isOpen() && !run.isStuck())
        .findFirst();
  }

  Optional<Run> cancelable() {
    return current().filter(run -> !run.onServer().isCancelRequested());
  }

  private Run handlerOf(String step) {
    return current()
        .filter(run -> run.handles(step))
        .orElseThrow(() -> new Rejected("no running workflow handles it"));
  }

  private Payloads input(String step, ObjectNode line) {
    return worker.code().payloads(line.path("input"), handlerOf(step).typesOf(step));
  }

  /** The oldest that waits with this name, or the one that {@code nth} counts to from 0. */
  private Pending pending(String name, ObjectNode line) {
    List<Pending> alike = worker.pending().stream().filter(it -> it.name().equals(name)).toList();
    if (alike.isEmpty()) {
      throw new Rejected("no workflow waits for " + name);
    }
    return alike.get(Math.floorMod(line.path("nth").asInt(), alike.size()));
  }

  private Payloads result(String step, ObjectNode line) {
    if (!line.has("result")) {
      return Payloads.getDefaultInstance();
    }
    var types =
        worker.runs().reversed().stream().map(run -> run.typesOf(step)).filter(Objects::nonNull);
    return worker
        .code()
        .payloads(JSON.arrayNode().add(line.get("result")), types.findFirst().orElse(null));
  }

  private Failure failure(ObjectNode line) {
    String type = line.path("type").asText("Failure");
    var info = ApplicationFailureInfo.newBuilder().setType(type).setNonRetryable(true);
    if (line.get("details") instanceof JsonNode details) {
      info.setDetails(worker.code().payloads(JSON.arrayNode().add(details), null));
    }
    return Failure.newBuilder().setMessage(type).setApplicationFailureInfo(info).build();
  }

  private static void timeOut(Pending pending) {
    if (!pending.canTimeOut()) {
      throw new Rejected("its workflow would never see it time out");
    }
    pending.timeOut();
  }

  /** The next two steps reach their workflow together. */
  private void pause() {
    if (isPaused()) {
      throw new Rejected("the worker is paused");
    }
    resumesAtStep = stepCount + 3;
  }

  boolean isPaused() {
    return stepCount < resumesAtStep;
  }

  int stepCount() {
    return stepCount;
  }

  /** The seed of the last start. */
  int seed() {
    return seed;
  }

  /** How many activities and children steps have answered since the last start. */
  int answerCount() {
    return answerCount;
  }
}
