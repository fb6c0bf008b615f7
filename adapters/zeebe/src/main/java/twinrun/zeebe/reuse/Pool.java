package twinrun.zeebe.reuse;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Lends out objects that are costly to make, each in the state in which it was made.
 *
 * @param <K> all that the making depends on
 */
public final class Pool<K, T> {
  /** A checkpoint costs several new objects, so a process that plays few cases takes none. */
  private static final int MADE_BEFORE_REUSE = 16;

  /** This bounds the memory that the pool holds. */
  private static final int MAX_KEPT = 32;

  private record Kept<K>(K key, Checkpoint checkpoint) {}

  private final Map<T, Kept<K>> kept = new IdentityHashMap<>();
  private final Map<K, Deque<T>> idle = new HashMap<>();
  private int made;

  /** What belongs to the process and not to one object: all that two of them both reach. */
  private Set<Object> shared;

  public T take(K key, Supplier<T> make) {
    T object = idle.computeIfAbsent(key, absent -> new ArrayDeque<>()).poll();
    if (object != null) {
      kept.get(object).checkpoint().restore();
      return object;
    }
    object = make.get();
    if (++made > MADE_BEFORE_REUSE && kept.size() < MAX_KEPT) {
      if (shared == null) {
        shared = common(object, make.get());
      }
      kept.put(object, new Kept<>(key, new Checkpoint(object, shared)));
    }
    return object;
  }

  /** Takes back an object that nothing uses any more. It need not be one of the pool's. */
  public void giveBack(T object) {
    if (kept.containsKey(object)) {
      idle.get(kept.get(object).key()).push(object);
    }
  }

  private static Set<Object> common(Object first, Object second) {
    Set<Object> ofFirst = Checkpoint.identitySet(Checkpoint.reachable(first, Set.of()));
    return Checkpoint.identitySet(
        Checkpoint.reachable(second, Set.of()).stream().filter(ofFirst::contains).toList());
  }
}
