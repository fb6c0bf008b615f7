package twinrun.zeebe.reuse;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;

/**
 * Reads and writes any field of any object, by its offset. Reflection would be slower than starting
 * a new engine, and would need every package of the JDK opened.
 */
final class Slots {
  /** An instance field. Its width is in bytes, or 0 for a reference. */
  record Slot(int offset, int width, boolean isFinal) {}

  private static final MethodHandle OFFSET = unsafe("objectFieldOffset", long.class, Field.class);
  private static final MethodHandle GET_REFERENCE = getter("getReference", Object.class);
  private static final MethodHandle PUT_REFERENCE = setter("putReference", Object.class);
  private static final MethodHandle GET_BYTE = getter("getByte", byte.class);
  private static final MethodHandle PUT_BYTE = setter("putByte", byte.class);
  private static final MethodHandle GET_INT = getter("getInt", int.class);
  private static final MethodHandle PUT_INT = setter("putInt", int.class);

  private static final ClassValue<List<Slot>> OF_CLASS =
      new ClassValue<>() {
        @Override
        protected List<Slot> computeValue(Class<?> type) {
          List<Slot> slots = new ArrayList<>();
          if (type.getSuperclass() != null) {
            slots.addAll(get(type.getSuperclass()));
          }
          for (Field field : type.getDeclaredFields()) {
            if (!Modifier.isStatic(field.getModifiers())) {
              boolean isFinal = Modifier.isFinal(field.getModifiers());
              slots.add(new Slot(offset(field), width(field.getType()), isFinal));
            }
          }
          return slots;
        }
      };

  private Slots() {}

  static List<Slot> of(Class<?> type) {
    return OF_CLASS.get(type);
  }

  static Object reference(Object owner, int offset) {
    try {
      return (Object) GET_REFERENCE.invokeExact(owner, (long) offset);
    } catch (Throwable error) {
      throw new AssertionError(error);
    }
  }

  static void setReference(Object owner, int offset, Object value) {
    try {
      PUT_REFERENCE.invokeExact(owner, (long) offset, value);
    } catch (Throwable error) {
      throw new AssertionError(error);
    }
  }

  /** Reads four bytes of a primitive field, or one. */
  static int bits(Object owner, int offset, boolean isByte) {
    try {
      return isByte
          ? (byte) GET_BYTE.invokeExact(owner, (long) offset)
          : (int) GET_INT.invokeExact(owner, (long) offset);
    } catch (Throwable error) {
      throw new AssertionError(error);
    }
  }

  static void setBits(Object owner, int offset, boolean isByte, int bits) {
    try {
      if (isByte) {
        PUT_BYTE.invokeExact(owner, (long) offset, (byte) bits);
      } else {
        PUT_INT.invokeExact(owner, (long) offset, bits);
      }
    } catch (Throwable error) {
      throw new AssertionError(error);
    }
  }

  private static int offset(Field field) {
    try {
      return (int) (long) OFFSET.invokeExact(field);
    } catch (Throwable error) {
      throw new AssertionError(error);
    }
  }

  private static int width(Class<?> type) {
    return switch (type.getName()) {
      case "boolean", "byte" -> 1;
      case "char", "short" -> 2;
      case "int", "float" -> 4;
      case "long", "double" -> 8;
      default -> 0;
    };
  }

  private static MethodHandle getter(String name, Class<?> type) {
    return unsafe(name, type, Object.class, long.class);
  }

  private static MethodHandle setter(String name, Class<?> type) {
    return unsafe(name, void.class, Object.class, long.class, type);
  }

  /** Zeebe's buffers need this class too, so the script `run` opens its package. */
  private static MethodHandle unsafe(String name, Class<?> result, Class<?>... parameters) {
    try {
      Class<?> type = Class.forName("jdk.internal.misc.Unsafe");
      return MethodHandles.lookup()
          .findVirtual(type, name, MethodType.methodType(result, parameters))
          .bindTo(type.getMethod("getUnsafe").invoke(null));
    } catch (ReflectiveOperationException error) {
      throw new AssertionError(error);
    }
  }
}
