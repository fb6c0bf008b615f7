package twinrun.zeebe.engine;

import io.camunda.zeebe.db.DbKey;
import io.camunda.zeebe.db.DbValue;
import io.camunda.zeebe.db.KeyValuePairVisitor;
import io.camunda.zeebe.protocol.ZbColumnFamilies;
import io.camunda.zeebe.util.buffer.BufferWriter;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import twinrun.zeebe.state.Row;
import twinrun.zeebe.state.Table;

/**
 * A table as one of Zeebe's column families. As on a broker with default settings, no write checks
 * whether its row or its foreign keys exist. A read fills the one key and value that the family was
 * opened with, since the engine relies on that.
 */
record Family(ZbColumnFamilies name, Table table, DbKey key, DbValue value)
    implements Proxies.Handler {
  private static final byte[] EVERY_KEY = {};

  @Override
  public Object call(Method method, Object[] arguments) throws ReflectiveOperationException {
    switch (method.getName()) {
      case "insert", "update", "upsert" -> table.write(bytes(arguments[0]), bytes(arguments[1]));
      case "deleteExisting", "deleteIfExists" -> table.write(bytes(arguments[0]), null);
      case "get" -> {
        return get(arguments);
      }
      case "exists" -> {
        return table.get(bytes(arguments[0])) != null;
      }
      case "isEmpty" -> {
        return table.seek(EVERY_KEY, true) == null;
      }
      case "count", "countEqualPrefix" -> {
        return count(arguments == null ? EVERY_KEY : bytes(arguments[0]));
      }
      case "forEach", "forEachKey", "whileTrue", "whileTrueReverse", "whileEqualPrefix" ->
          iterate(method, arguments);
      default -> {
        return name.getClass().getMethod(method.getName()).invoke(name);
      }
    }
    return null;
  }

  private Object get(Object[] arguments) {
    Row row = table.get(bytes(arguments[0]));
    if (row == null) {
      return null;
    }
    DbValue target = arguments.length > 1 ? (DbValue) ((Supplier<?>) arguments[1]).get() : value;
    return Encoding.read(target, row.valueBytes());
  }

  private long count(byte[] prefix) {
    long count = 0;
    for (Row row = table.seek(prefix, true); has(row, prefix); row = table.next(row, true)) {
      count++;
    }
    return count;
  }

  /** The arguments are a prefix, if the name has one; then perhaps a first key; then a visitor. */
  private void iterate(Method method, Object[] arguments) throws ReflectiveOperationException {
    int last = arguments.length - 1;
    byte[] prefix = method.getName().endsWith("Prefix") ? bytes(arguments[0]) : EVERY_KEY;
    byte[] first = last > 0 && arguments[last - 1] != null ? bytes(arguments[last - 1]) : prefix;
    boolean isForward = !method.getName().endsWith("Reverse");
    Row row = table.seek(first, isForward);
    while (has(row, prefix) && visit(method, arguments[last], row)) {
      row = table.next(row, isForward);
    }
  }

  @SuppressWarnings("unchecked") // A visitor takes the key and value of its own family.
  private boolean visit(Method method, Object visitor, Row row)
      throws ReflectiveOperationException {
    Class<?> type = method.getParameterTypes()[method.getParameterCount() - 1];
    Encoding.read(key, row.keyBytes());
    if (type == KeyValuePairVisitor.class) {
      return ((KeyValuePairVisitor<DbKey, DbValue>) visitor).visit(key, valueOf(row));
    } else if (type == BiConsumer.class) {
      ((BiConsumer<DbKey, DbValue>) visitor).accept(key, valueOf(row));
    } else if (type == Consumer.class) {
      ((Consumer<Object>) visitor).accept(method.getName().equals("forEach") ? valueOf(row) : key);
    } else {
      return (Boolean) type.getMethod("visit", DbKey.class).invoke(visitor, key);
    }
    return true;
  }

  private DbValue valueOf(Row row) {
    return Encoding.read(value, row.valueBytes());
  }

  private static boolean has(Row row, byte[] prefix) {
    return row != null
        && row.keyBytes().length >= prefix.length
        && Arrays.equals(row.keyBytes(), 0, prefix.length, prefix, 0, prefix.length);
  }

  private static byte[] bytes(Object keyOrValue) {
    return Encoding.write((BufferWriter) keyOrValue);
  }
}
