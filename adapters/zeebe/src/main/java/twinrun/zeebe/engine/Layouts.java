package twinrun.zeebe.engine;

import io.camunda.zeebe.db.DbKey;
import io.camunda.zeebe.db.DbValue;
import io.camunda.zeebe.db.impl.DbCompositeKey;
import io.camunda.zeebe.db.impl.DbForeignKey;
import io.camunda.zeebe.msgpack.property.ArrayProperty;
import io.camunda.zeebe.msgpack.property.BaseProperty;
import io.camunda.zeebe.msgpack.spec.MsgPackWriter;
import io.camunda.zeebe.msgpack.value.BaseValue;
import io.camunda.zeebe.msgpack.value.ObjectValue;
import io.camunda.zeebe.protocol.ZbColumnFamilies;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.agrona.concurrent.UnsafeBuffer;
import twinrun.zeebe.state.Layout;
import twinrun.zeebe.state.Layout.Part;

/** Learns how a family is encoded from the key and value that the engine first opens it with. */
final class Layouts {
  private static final Map<ZbColumnFamilies, Layout> KNOWN = new EnumMap<>(ZbColumnFamilies.class);

  private Layouts() {}

  static Layout of(ZbColumnFamilies family, DbKey key, DbValue value) {
    return KNOWN.computeIfAbsent(
        family, absent -> new Layout(family.name(), parts(key), parts(value), defaults(value)));
  }

  private static List<Part> parts(Object object) {
    if (object instanceof DbCompositeKey<?, ?> pair) {
      return parts(pair.first(), pair.second());
    } else if (object instanceof DbForeignKey<?> foreign) {
      return parts(foreign.inner());
    } else if (object instanceof ObjectValue) {
      return List.of(Part.OBJECT);
    }
    // Not every release has each of these classes.
    return switch (object.getClass().getSimpleName()) {
      case "DbLong" -> List.of(Part.LONG);
      case "DbInt" -> List.of(Part.INT);
      case "DbShort" -> List.of(Part.SHORT);
      case "DbByte", "DbEnumValue" -> List.of(Part.BYTE);
      case "DbString" -> List.of(Part.STRING);
      case "DbNil" -> List.of();
      case "DbTenantAwareKey" -> tenantAware(object);
      default -> List.of(Part.BYTES);
    };
  }

  private static List<Part> tenantAware(Object key) {
    Object tenant = field(key.getClass(), "tenantKey", key);
    Object wrapped = field(key.getClass(), "wrappedKey", key);
    boolean isPrefix = field(key.getClass(), "placementType", key).toString().equals("PREFIX");
    return isPrefix ? parts(tenant, wrapped) : parts(wrapped, tenant);
  }

  private static List<Part> parts(Object first, Object second) {
    List<Part> parts = new ArrayList<>(parts(first));
    parts.addAll(parts(second));
    return parts;
  }

  private static Map<String, Object> defaults(Object object) {
    Map<String, Object> defaults = new TreeMap<>();
    if (!(object instanceof ObjectValue)) {
      return defaults;
    }
    for (Object declared : (List<?>) field(ObjectValue.class, "declaredProperties", object)) {
      String name = ((BaseProperty<?>) declared).getKey().toString();
      String source = declared instanceof ArrayProperty<?> ? "value" : "defaultValue";
      if (field(BaseProperty.class, source, declared) instanceof BaseValue usual) {
        defaults.put(name, usual instanceof ObjectValue ? defaults(usual) : packed(usual));
      }
    }
    return defaults;
  }

  private static byte[] packed(BaseValue value) {
    byte[] bytes = new byte[value.getEncodedLength()];
    value.write(new MsgPackWriter().wrap(new UnsafeBuffer(bytes), 0));
    return bytes;
  }

  private static Object field(Class<?> type, String name, Object object) {
    try {
      Field field = type.getDeclaredField(name);
      field.setAccessible(true);
      return field.get(object);
    } catch (ReflectiveOperationException error) {
      throw new AssertionError(error);
    }
  }
}
