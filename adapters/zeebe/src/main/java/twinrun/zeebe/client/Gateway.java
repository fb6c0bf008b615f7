package twinrun.zeebe.client;

import static twinrun.zeebe.state.Packing.JSON;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import twinrun.kit.Adapter;
import twinrun.kit.Adapter.Reply;
import twinrun.kit.EventLog.Place;
import twinrun.zeebe.cluster.Cluster;
import twinrun.zeebe.node.LogRecord;
import twinrun.zeebe.node.Node;
import twinrun.zeebe.state.Packing;
import twinrun.zeebe.state.Row;

/** Routes a case's commands to partitions, and turns the engine's responses into replies. */
public final class Gateway implements Cluster.Listener {
  private static final int PARTITION_SHIFT = 51;

  /** A key of the first partition that no case reaches. */
  private static final long UNKNOWN_DEFINITION = (1L << PARTITION_SHIFT) + (1L << 49);

  private static final Set<String> CHANGE_DEFINITIONS = Set.of("deploy", "delete_definition");
  private static final Set<String> NEED_DEFINITION_KEY = Set.of("migrate", "delete_definition");

  /**
   * Zeebe answers these only when their listeners or their instance have ended. A case counts them
   * as accepted once the engine has taken them.
   */
  private static final Set<String> ANSWERED_LATE =
      Set.of(
          "create", "set_variables", "assign_user_task", "update_user_task", "complete_user_task");

  private final Cluster cluster;
  private final long maxCommandBytes;
  private final Tracker tracker = new Tracker();
  private final List<Request> requests = new ArrayList<>();
  private final Deque<Request> unwritten = new ArrayDeque<>();
  private final Map<Place, Request> unprocessed = new HashMap<>();
  private final List<Reply> replies = new ArrayList<>();

  private static final class Request {
    int id;
    Adapter.Command given;
    long sentMs;
    boolean isAnswered;
    ArrayNode jobs = JSON.arrayNode();

    String kind() {
      return given.command().get("do").asText();
    }
  }

  public Gateway(Cluster cluster, long maxCommandBytes) {
    this.cluster = cluster;
    this.maxCommandBytes = maxCommandBytes;
  }

  public void submit(Adapter.Command command) {
    var request = new Request();
    request.id = requests.size();
    request.given = command;
    request.sentMs = cluster.nowMs();
    requests.add(request);
    unwritten.add(request);
    writeInOrder();
  }

  public List<Reply> takeReplies() {
    List<Reply> taken = List.copyOf(replies);
    replies.clear();
    return taken;
  }

  public JsonNode observe() {
    return tracker.observe(cluster.stores());
  }

  @Override
  public void processed(int partition, long position, Node.Outcome outcome) {
    Request source = unprocessed.remove(new Place(partition, position));
    tracker.read(outcome.records(), source == null ? "" : label(source));
    for (Node.Response response : outcome.responses()) {
      if (response.request() >= 0) {
        respond(requests.get((int) response.request()), partition, response.record());
      }
    }
    if (source != null
        && ANSWERED_LATE.contains(source.kind())
        && outcome.records().stream().anyMatch(LogRecord::isEvent)) {
      answer(source, Reply.accepted(source.given.ticket()));
    }
    writeInOrder();
  }

  /** A client needs a definition's key, so it waits for the deployments that it sent before. */
  private void writeInOrder() {
    while (!unwritten.isEmpty()) {
      if (NEED_DEFINITION_KEY.contains(unwritten.peek().kind())
          && unprocessed.values().stream().anyMatch(it -> CHANGE_DEFINITIONS.contains(it.kind()))) {
        return;
      }
      Request request = unwritten.remove();
      write(request, request.given.command(), route(request));
    }
  }

  private void write(Request request, JsonNode step, int partition) {
    Map<String, String> files = new HashMap<>(request.given.files());
    files.replaceAll((name, file) -> cluster.release().resource(file));
    Node.Command command = Commands.translate(step, files, this::definitionKey);
    if (command.value().length > maxCommandBytes) {
      reject(request, "EXCEEDED_BATCH_RECORD_SIZE", "it is larger than a batch may be");
      return;
    }
    try {
      long position = cluster.write(partition, command, request.id, request.sentMs);
      unprocessed.put(new Place(partition, position), request);
    } catch (UnsupportedOperationException unknown) {
      reject(request, "INVALID_ARGUMENT", unknown.getMessage());
    }
  }

  private int route(Request request) {
    JsonNode step = request.given.command();
    int partitions = cluster.stores().size();
    return switch (request.kind()) {
      // The label decides, so that leaving out one instance does not move the others.
      case "create" -> label(request).chars().sum() % partitions;
      case "publish_message", "correlate_message" -> cluster.partitionOf(step.path("key").asText());
      default -> step.has("at") ? (int) (step.get("at").asLong() >> PARTITION_SHIFT) - 1 : 0;
    };
  }

  private void respond(Request request, int partition, LogRecord response) {
    long ticket = request.given.ticket();
    if (response.isRejection() && request.jobs.isEmpty()) {
      reject(request, response.rejectionType(), response.rejectionReason());
    } else if (response.isRejection()) {
      answer(request, Reply.jobs(ticket, request.jobs));
    } else if (response.isEvent("JOB_BATCH", "ACTIVATED")) {
      collectJobs(request, partition, Packing.unpack(response.value()));
    } else {
      if (response.isEvent("PROCESS_INSTANCE_RESULT", "COMPLETED")) {
        tracker.noteResult(label(request), Packing.unpack(response.value()).get("variables"));
      }
      answer(request, Reply.accepted(ticket));
    }
  }

  /** Asks one partition after another, until it has enough jobs. */
  private void collectJobs(Request request, int partition, JsonNode batch) {
    for (JsonNode job : batch.get("jobs")) {
      request
          .jobs
          .addObject()
          .put("instance", tracker.label(job.get("processInstanceKey").asLong()))
          .put("element", job.get("elementId").asText())
          .set("variables", job.get("variables"));
    }
    ObjectNode step = request.given.command().deepCopy();
    long missing = step.get("max").asLong() - request.jobs.size();
    if (missing > 0 && partition + 1 < cluster.stores().size()) {
      write(request, step.put("max", missing), partition + 1);
    } else {
      answer(request, Reply.jobs(request.given.ticket(), request.jobs));
    }
  }

  private void reject(Request request, String type, String reason) {
    // twinrun keeps standard error with a failure, and a reply has no room for the reason.
    System.err.println(request.kind() + " was rejected: " + reason);
    answer(request, Reply.rejected(request.given.ticket(), type));
  }

  private void answer(Request request, Reply reply) {
    if (!request.isAnswered) {
      request.isAnswered = true;
      replies.add(reply);
    }
  }

  private long definitionKey(JsonNode step) {
    return cluster.stores().getFirst().rows("PROCESS_CACHE").stream()
        .map(Row::value)
        .filter(row -> row.get("bpmnProcessId").equals(step.get("process")))
        .filter(row -> row.path("state").asText("ACTIVE").equals("ACTIVE"))
        .filter(row -> !step.has("version") || version(row) == version(step))
        .max(Comparator.comparingLong(Gateway::version))
        .map(row -> row.get("key").asLong())
        .orElse(UNKNOWN_DEFINITION);
  }

  private static long version(JsonNode definition) {
    return definition.get("version").asLong();
  }

  private static String label(Request request) {
    return request.given.command().path("instance").asText();
  }
}
