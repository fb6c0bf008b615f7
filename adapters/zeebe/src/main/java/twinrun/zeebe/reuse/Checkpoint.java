package twinrun.zeebe.reuse;

import java.lang.invoke.MethodHandle;
import java.lang.ref.Reference;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Array;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.stream.IntStream;
import twinrun.zeebe.reuse.Slots.Slot;

/**
 * The value of every field and array that an object can reach, which can be put back later. It
 * knows nothing of what they mean, so it cannot overlook a cache.
 */
final class Checkpoint {
  /** These never change, or belong to the Java runtime. */
  private static final List<Class<?>> NOT_ENTERED =
      List.of(
          String.class,
          Enum.class,
          Class.class,
          ClassLoader.class,
          Module.class,
          Thread.class,
          Executor.class,
          Reference.class,
          MethodHandle.class,
          AccessibleObject.class);

  private static final ClassValue<Boolean> IS_ENTERED =
      new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
          return NOT_ENTERED.stream().noneMatch(other -> other.isAssignableFrom(type));
        }
      };

  /** In {@link #places}, the two lowest bits say what is at the offset in the others. */
  private static final int REFERENCE = 0;

  private static final int BYTE = 1;
  private static final int INT = 2;

  // One entry for each field that can change. These are flat, as an engine has very many.
  private final Object[] owners;
  private final int[] places;
  private final Object[] references;
  private final int[] bits;

  private record SavedArray(Object array, Object copy, int length) {}

  private final List<SavedArray> arrays = new ArrayList<>();

  /** It leaves out the shared objects, and what only they reach. */
  Checkpoint(Object root, Set<Object> shared) {
    List<Object> owners = new ArrayList<>();
    var places = IntStream.builder();
    for (Object object : reachable(root, shared)) {
      if (object.getClass().isArray()) {
        save(object);
      }
      for (Slot slot : Slots.of(object.getClass())) {
        int kind = slot.width() == 0 ? REFERENCE : slot.width() < Integer.BYTES ? BYTE : INT;
        int step = kind == INT ? Integer.BYTES : 1;
        for (int at = 0; !slot.isFinal() && at < Math.max(slot.width(), 1); at += step) {
          owners.add(object);
          places.add((slot.offset() + at) << 2 | kind);
        }
      }
    }
    this.owners = owners.toArray();
    this.places = places.build().toArray();
    references = new Object[owners.size()];
    bits = new int[owners.size()];
    for (int index = 0; index < this.owners.length; index++) {
      int place = this.places[index];
      if ((place & 3) == REFERENCE) {
        references[index] = Slots.reference(this.owners[index], place >> 2);
      } else {
        bits[index] = Slots.bits(this.owners[index], place >> 2, (place & 3) == BYTE);
      }
    }
  }

  /** The objects that a root reaches without passing a shared one, each before its parts. */
  static List<Object> reachable(Object root, Set<Object> shared) {
    List<Object> found = new ArrayList<>();
    Set<Object> seen = identitySet(shared);
    Deque<Object> waiting = new ArrayDeque<>(List.of(root));
    while (!waiting.isEmpty()) {
      Object object = waiting.pop();
      if (!IS_ENTERED.get(object.getClass()) || !seen.add(object)) {
        continue;
      }
      found.add(object);
      if (object instanceof Object[] items) {
        for (Object item : items) {
          pushUnlessNull(waiting, item);
        }
      }
      for (Slot slot : Slots.of(object.getClass())) {
        if (slot.width() == 0) {
          pushUnlessNull(waiting, Slots.reference(object, slot.offset()));
        }
      }
    }
    return found;
  }

  static Set<Object> identitySet(Iterable<Object> objects) {
    Set<Object> set = Collections.newSetFromMap(new IdentityHashMap<>());
    objects.forEach(set::add);
    return set;
  }

  void restore() {
    for (int index = 0; index < owners.length; index++) {
      Object owner = owners[index];
      int place = places[index];
      if ((place & 3) != REFERENCE) {
        Slots.setBits(owner, place >> 2, (place & 3) == BYTE, bits[index]);
      } else if (Slots.reference(owner, place >> 2) != references[index]) {
        // Few have changed, and each write of a reference is work for the garbage collector.
        Slots.setReference(owner, place >> 2, references[index]);
      }
    }
    for (SavedArray saved : arrays) {
      System.arraycopy(saved.copy(), 0, saved.array(), 0, saved.length());
    }
  }

  private void save(Object array) {
    int length = Array.getLength(array);
    if (length > 0) {
      Object copy = Array.newInstance(array.getClass().getComponentType(), length);
      System.arraycopy(array, 0, copy, 0, length);
      arrays.add(new SavedArray(array, copy, length));
    }
  }

  private static void pushUnlessNull(Deque<Object> waiting, Object object) {
    if (object != null) {
      waiting.push(object);
    }
  }
}
