package twinrun.relational;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import twinrun.kit.Adapter;
import twinrun.kit.Protocol;
import twinrun.kit.Rejected;

/** Puts an engine that keeps its state in a relational database behind twinrun's protocol. */
public final class RelationalAdapter implements Adapter {
  static final ObjectMapper JSON = new ObjectMapper();

  private record Saved(Notes.Saved notes, List<String> rows) {}

  private final Notes notes = new Notes();
  private final Database database = new Database();
  private final Engine engine;
  private final Commands commands;

  private RelationalAdapter(BiFunction<Notes, Database, Engine> start) throws SQLException {
    engine = start.apply(notes, database);
    commands = new Commands(engine, database, notes);
  }

  /** Starts an engine, and answers requests until the input ends. */
  public static void serve(BiFunction<Notes, Database, Engine> start)
      throws IOException, SQLException {
    Protocol.serve(new RelationalAdapter(start));
  }

  @Override
  public Hello hello(int worker) {
    return engine.hello();
  }

  @Override
  public void reset(Settings settings, long nowMs) {
    notes.clear();
    startFrom(List.of(), nowMs);
  }

  @Override
  public String save() {
    return JSON.valueToTree(new Saved(notes.save(), database.rows())).toString();
  }

  @Override
  public void resume(String text, Settings settings, long nowMs) {
    try {
      Saved saved = JSON.readValue(text, Saved.class);
      notes.restore(saved.notes());
      startFrom(saved.rows(), nowMs);
    } catch (JsonProcessingException error) {
      throw new UncheckedIOException(error);
    }
  }

  private void startFrom(List<String> rows, long nowMs) {
    database.replaceRows(rows);
    engine.clearCaches();
    engine.setClock(nowMs);
    commands.look();
  }

  @Override
  public Ran run(Run run) {
    notes.budget = run.steps() == null ? run.budget() : Long.MAX_VALUE;
    engine.setClock(run.nowMs());
    List<Reply> replies = new ArrayList<>();
    try {
      run.commands().forEach(command -> replies.add(notes.during(() -> replyTo(command))));
      while (notes.during(() -> engine.work(run.nowMs()))) {
        notes.spend();
      }
    } catch (RuntimeException error) {
      // The engine may have wrapped what `spend` threw, so the budget itself decides.
      if (notes.budget < 0) {
        return new Ran(replies, JSON.createObjectNode(), true, run.budget(), null);
      } else if (!engine.isUncaughtError(error)) {
        throw engine.explain(error);
      }
      // The reference model abstains if it has an incident here too. If not, a catcher was missed.
      run.commands().stream()
          .skip(replies.size())
          .forEach(it -> replies.add(Reply.rejected(it.ticket(), "INVALID_STATE")));
    }
    commands.look();
    return new Ran(replies, observe(), false, null, null);
  }

  private Reply replyTo(Command command) {
    try {
      commands.execute(command.command(), command.files());
      return Reply.accepted(command.ticket());
    } catch (Rejected rejection) {
      return Reply.rejected(command.ticket(), rejection.getMessage());
    }
  }

  private JsonNode observe() {
    ObjectNode observation = JSON.createObjectNode();
    ArrayNode completed = observation.putArray("completed");
    for (Notes.Completion it : notes.completed) {
      completed.addArray().add(notes.roots.get(it.root()).label()).add(it.element());
    }
    notes.completed.clear();
    Map<String, ArrayNode> children = new HashMap<>();
    for (var entry : List.copyOf(notes.roots.entrySet())) {
      String id = entry.getKey();
      Notes.Root root = entry.getValue();
      if (commands.instances.containsKey(id)) {
        ObjectNode instance = observation.withArray("instances").addObject();
        ObjectNode active = instance.put("label", root.label()).putObject("root");
        active.put("element", root.process()).put("handle", Long.parseLong(id));
        children.put(id, active.putArray("children"));
      } else {
        notes.roots.remove(id);
        if (!commands.canceled.remove(id)) {
          completed.addArray().add(root.label()).add(root.process());
        }
      }
    }
    commands.canceled.clear();
    for (Engine.Task task : commands.tasks.values()) {
      long handle = Long.parseLong(task.id());
      ObjectNode active = children.get(commands.rootOf(task)).addObject();
      active.put("element", task.element()).put("handle", handle);
      active.putObject(task.isForUser() ? "user_task" : "job").put("handle", handle);
    }
    return observation;
  }
}
