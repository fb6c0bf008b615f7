package twinrun.zeebe.reuse;

import java.util.LinkedHashMap;
import java.util.function.Supplier;

/** The latest results of a function that always gives the same result for the same key. */
public final class Recent<K, V> {
  private final LinkedHashMap<K, V> results = new LinkedHashMap<>(16, 0.75f, true);
  private final int capacity;

  public Recent(int capacity) {
    this.capacity = capacity;
  }

  /** A computation that throws leaves nothing behind, so it throws again the next time. */
  public synchronized V get(K key, Supplier<V> compute) {
    V result = results.get(key);
    if (result == null) {
      result = compute.get();
      results.put(key, result);
      if (results.size() > capacity) {
        results.pollFirstEntry();
      }
    }
    return result;
  }
}
