package twinrun.zeebe.state;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** One engine's column families in memory, with one transaction at a time. */
public final class Store {
  /** The families that no event writes: the engine's own position, and notes of its start-up. */
  private static final List<String> TRANSIENT = List.of("DEFAULT", "MIGRATIONS_STATE");

  /** The families that the user has named with `run --ignore`, to look past a known bug. */
  private static final List<String> IGNORED =
      List.of(System.getProperty("zeebe.ignore", "").split(","));

  private final Map<Integer, Table> tables = new TreeMap<>();
  private final Map<String, Table> named = new HashMap<>();
  private final List<Runnable> undo = new ArrayList<>();
  private int lastComparedFamily = Integer.MAX_VALUE;

  /** The family with this number. */
  public Table table(int number) {
    return tables.computeIfAbsent(number, absent -> new Table(this, number));
  }

  /** The family with this number, whose rows can be decoded from now on. */
  public Table open(int number, Layout layout) {
    Table table = table(number);
    table.layout = layout;
    named.put(layout.name, table);
    return table;
  }

  /** A family's rows; none if the release has no such family. */
  public Collection<Row> rows(String family) {
    return named.containsKey(family) ? named.get(family).rows() : List.of();
  }

  public void commit() {
    undo.clear();
  }

  public void rollback() {
    undo.reversed().forEach(Runnable::run);
    undo.clear();
  }

  void onRollback(Runnable step) {
    undo.add(step);
  }

  /** Notes which release began the log. Families that it lacks cannot be compared with its own. */
  public void noteWriter(int lastFamily) {
    lastComparedFamily = Math.min(lastComparedFamily, lastFamily);
  }

  boolean isCompared(Table table) {
    return table.number <= lastComparedFamily
        && (table.layout == null
            || !TRANSIENT.contains(table.layout.name) && !IGNORED.contains(table.layout.name));
  }

  public int rowCount() {
    return tables.values().stream().mapToInt(table -> table.rows().size()).sum();
  }

  /** Equal for stores whose {@link #state} is equal. */
  public long digest() {
    long digest = 0;
    for (Table table : tables.values()) {
      if (!table.rows().isEmpty() && isCompared(table)) {
        digest += table.digest();
      }
    }
    return digest & Long.MAX_VALUE;
  }

  /** The compared rows by key, in families by name. */
  public ObjectNode state() {
    ObjectNode state = Packing.JSON.objectNode();
    for (Table table : tables.values()) {
      if (!table.rows().isEmpty() && isCompared(table)) {
        ObjectNode family = state.putObject(table.layout.name);
        table.rows().forEach(row -> family.set(row.key().toString(), row.compared()));
      }
    }
    return state;
  }

  /** Every row's bytes, as the text of a snapshot. */
  public String save() {
    return Packing.toText(
        out -> {
          out.packInt(lastComparedFamily);
          for (Table table : tables.values()) {
            for (Row row : table.rows()) {
              Packing.writeBytes(out.packInt(table.number), row.keyBytes());
              Packing.writeBytes(out, row.valueBytes());
            }
          }
        });
  }

  public static Store restore(String text) {
    return Packing.fromText(
        text,
        in -> {
          var store = new Store();
          store.lastComparedFamily = in.unpackInt();
          while (in.hasNext()) {
            store.table(in.unpackInt()).write(Packing.readBytes(in), Packing.readBytes(in));
          }
          store.commit();
          return store;
        });
  }
}
