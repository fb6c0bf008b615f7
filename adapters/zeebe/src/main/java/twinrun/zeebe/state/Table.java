package twinrun.zeebe.state;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** One column family's rows, in the order of their keys' bytes, as in RocksDB. */
public final class Table {
  final int number;
  Layout layout;

  private final Store store;
  private final TreeMap<byte[], Row> rows = new TreeMap<>(Arrays::compareUnsigned);

  /** Most rows are replaced within their batch, so they are hashed only when a digest is due. */
  private final List<Row> uncounted = new ArrayList<>();

  private long digest;

  Table(Store store, int number) {
    this.store = store;
    this.number = number;
  }

  public Row get(byte[] key) {
    return rows.get(key);
  }

  /** The nearest row at or beyond a key in one direction, or null. */
  public Row seek(byte[] key, boolean isForward) {
    return row(isForward ? rows.ceilingEntry(key) : rows.floorEntry(key));
  }

  /** The row after another in one direction, or null. The table may have changed meanwhile. */
  public Row next(Row row, boolean isForward) {
    return row(isForward ? rows.higherEntry(row.keyBytes()) : rows.lowerEntry(row.keyBytes()));
  }

  /** Sets a row, or removes it if the value is null. */
  public void write(byte[] key, byte[] value) {
    Row old = replace(key, value == null ? null : new Row(this, key, value));
    store.onRollback(() -> replace(key, old));
  }

  Collection<Row> rows() {
    return rows.values();
  }

  long digest() {
    for (Row row : uncounted) {
      if (row.isLive && row.counted == 0) {
        row.counted = row.hash();
        digest += row.counted;
      }
    }
    uncounted.clear();
    return digest;
  }

  private Row replace(byte[] key, Row row) {
    Row old = row == null ? rows.remove(key) : rows.put(key, row);
    if (old != null) {
      digest -= old.counted;
      old.counted = 0;
      old.isLive = false;
    }
    if (row != null) {
      row.isLive = true;
      if (store.isCompared(this)) {
        uncounted.add(row);
      }
    }
    return old;
  }

  private static Row row(Map.Entry<byte[], Row> entry) {
    return entry == null ? null : entry.getValue();
  }
}
