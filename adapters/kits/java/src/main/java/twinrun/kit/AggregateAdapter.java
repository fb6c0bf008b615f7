package twinrun.kit;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.exc.ValueInstantiationException;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Runs an {@link Aggregate}. Each accepted command writes one entry, which holds its events. */
final class AggregateAdapter<S extends EventSourced<C, E>, C, E>
    implements SystemAdapter, EventLog {
  /** Reads decimals exactly, so that the log does not round an event's time or amount. */
  private static final ObjectMapper PLAIN =
      new ObjectMapper()
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .setNodeFactory(new JsonNodeFactory(true));

  private final Aggregate<S, C, E> aggregate;
  private final ObjectMapper json;
  private final States states;
  private final CaseClock clock = new CaseClock();
  private final List<Entry> entries = new ArrayList<>();
  private final List<Snapshot> snapshots = new ArrayList<>();
  private S leader;
  private S replica;

  AggregateAdapter(Aggregate<S, C, E> aggregate) {
    this.aggregate = aggregate;
    json = aggregate.json;
    states = new States(json);
  }

  @Override
  public Hello hello(int worker) {
    ObjectNode commands = PLAIN.createObjectNode();
    ArrayNode choices = commands.putArray("anyOf");
    var schemas = new Schemas(json);
    aggregate
        .commands
        .byName()
        .forEach((name, type) -> choices.add(Schemas.command(name, schemas.of(type))));
    var schedules =
        aggregate.takeSnapshot == null ? List.of("restart") : List.of("restart", "snapshot");
    return new Hello(
        aggregate.name,
        commands,
        Map.ofEntries(
            Map.entry("schedules", schedules),
            Map.entry("hands_over", true),
            Map.entry("offers", aggregate.hasOffers),
            Map.entry("repeatable", aggregate.repeatable),
            Map.entry("audits", !aggregate.invariants.isEmpty())));
  }

  @Override
  public void reset(boolean isEarlierRelease, long nowMs) {
    clock.set(nowMs);
    entries.clear();
    snapshots.clear();
    leader = restored(null);
  }

  @Override
  public Object submit(ObjectNode line, long nowMs) {
    clock.set(nowMs);
    ArrayNode written = PLAIN.createArrayNode();
    for (E event : leader.process(command(line))) {
      written.add(aggregate.events.write(event, json));
      if (!leader.appliesItsEvents()) {
        leader.apply(event);
      }
    }
    entries.add(new Entry(entries.size() + 1, written.toString(), stateOf(leader), null, false));
    return written;
  }

  private C command(ObjectNode line) {
    try {
      return aggregate.commands.read(line, json);
    } catch (ValueInstantiationException refused) {
      throw new Rejected("its constructor refuses it: " + refused.getCause());
    } catch (JsonProcessingException error) {
      throw new UncheckedIOException(error);
    }
  }

  @Override
  public Shown show(long nowMs) {
    clock.set(nowMs);
    var offers = leader.offers().stream().map(json::<ObjectNode>valueToTree).toList();
    var violation =
        aggregate.invariants.entrySet().stream()
            .filter(invariant -> !invariant.getValue().test(leader))
            .map(Map.Entry::getKey)
            .map(rule -> new Adapter.Violation(rule, "the state breaks: " + rule, List.of()))
            .findFirst();
    return new Shown(stateOf(leader), offers, violation.orElse(null));
  }

  /** It is always a snapshot, since a restart is {@link #save} and {@link #resume}. */
  @Override
  public boolean schedule(JsonNode choice) {
    return snapshots.add(snapshot(entries.size(), aggregate.takeSnapshot.apply(leader)));
  }

  private static Snapshot snapshot(long position, String content) {
    return new Snapshot(new Place(0, position), content, null, false);
  }

  @Override
  public String save() {
    return PLAIN.valueToTree(Map.of("entries", entries, "snapshots", snapshots)).toString();
  }

  @Override
  public void resume(String saved, long nowMs) {
    reset(false, nowMs);
    JsonNode stored = tree(saved);
    entries.addAll(Requests.entries(stored.get("entries")));
    stored.get("snapshots").forEach(snapshot -> snapshots.add(Requests.snapshot(snapshot)));
    Snapshot newest = snapshots.isEmpty() ? null : snapshots.getLast();
    leader = restored(newest);
    entries.stream()
        .skip(newest == null ? 0 : newest.place().position())
        .forEach(entry -> applyAll(leader, entry.entry()));
  }

  @Override
  public Optional<EventLog> log() {
    return Optional.of(this);
  }

  @Override
  public History history() {
    return new History(List.of(entries), snapshots, List.of(), 0);
  }

  @Override
  public void startReplica(int partition, boolean isEarlierRelease, Snapshot snapshot) {
    replica = restored(snapshot);
  }

  @Override
  public Optional<String> replay(String entry) {
    try {
      applyAll(replica, entry);
      return Optional.empty();
    } catch (RuntimeException error) {
      return Optional.of(error.toString());
    }
  }

  @Override
  public JsonNode replicaState() {
    return stateOf(replica);
  }

  @Override
  public List<String> describe(String entry) {
    List<String> events = new ArrayList<>();
    tree(entry).forEach(event -> events.add(event.toString()));
    return events;
  }

  private S restored(Snapshot snapshot) {
    return snapshot == null
        ? aggregate.create.apply(clock)
        : aggregate.restoreSnapshot.apply(clock, snapshot.content());
  }

  private void applyAll(S system, String entry) {
    try {
      for (JsonNode event : PLAIN.readTree(entry)) {
        system.apply(aggregate.events.read(event, json));
      }
    } catch (JsonProcessingException error) {
      throw new UncheckedIOException(error);
    }
  }

  /** Each field of the state is a family, so that a failure names the field that differs. */
  private JsonNode stateOf(S system) {
    JsonNode state = states.of(system.state());
    JsonNode fields = state.isObject() ? state : PLAIN.createObjectNode().set("state", state);
    ObjectNode families = PLAIN.createObjectNode();
    for (String name : (Iterable<String>) fields::fieldNames) {
      JsonNode field = fields.get(name);
      families.set(name, field.isObject() ? field : PLAIN.createObjectNode().set(name, field));
    }
    return families;
  }

  private static JsonNode tree(String text) {
    try {
      return PLAIN.readTree(text);
    } catch (JsonProcessingException error) {
      throw new UncheckedIOException(error);
    }
  }
}
