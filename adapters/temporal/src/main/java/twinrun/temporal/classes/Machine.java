package twinrun.temporal.classes;

import java.lang.reflect.Field;
import java.time.Clock;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Calendar;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import twinrun.kit.CaseClock;
import twinrun.temporal.classes.Rewriter.Follows;
import twinrun.temporal.classes.Rewriter.Replaces;
import twinrun.temporal.classes.Rewriter.Seeds;

/**
 * The machine as a workflow's classes see it: its clock, its random numbers and its hash order.
 *
 * <p>A real replay comes much later and on another machine. Here it comes within milliseconds, so
 * the real clock would hide most mistakes, and real chance would keep a seed from repeating a run.
 */
public final class Machine {
  private static final CaseClock CLOCK = new CaseClock();
  private static volatile Random random = new Random(0);
  private static volatile boolean isReplaying;

  private Machine() {}

  /** Becomes the machine that first runs a workflow, or one that replays it. */
  public static void become(boolean replays, long seed) {
    isReplaying = replays;
    random = seeded(replays ? ~seed : seed);
  }

  /** Near seeds would give {@link Random} nearly the same first number. */
  static Random seeded(long seed) {
    return new Random(new java.util.SplittableRandom(seed).nextLong());
  }

  public static void setClock(long nowMs) {
    CLOCK.set(nowMs);
  }

  /** Does something with another time and other random numbers, and then goes on as before. */
  public static void meanwhile(long nowMs, long seed, Runnable work) {
    long ownMs = CLOCK.millis();
    Random ownRandom = random;
    CLOCK.set(nowMs);
    random = seeded(seed);
    try {
      work.run();
    } finally {
      CLOCK.set(ownMs);
      random = ownRandom;
    }
  }

  @Replaces("java/lang/System.currentTimeMillis")
  public static long millis() {
    return CLOCK.millis();
  }

  @Replaces("java/lang/System.nanoTime")
  public static long nanos() {
    return millis() * 1_000_000;
  }

  @Seeds("java/util/Date")
  public static long millisOfDate() {
    return millis();
  }

  @Follows("java/util/Calendar.getInstance")
  public static Calendar calendar(Calendar calendar) {
    calendar.setTimeInMillis(millis());
    return calendar;
  }

  @Replaces("java/time/Clock.systemUTC")
  public static Clock utcClock() {
    return CLOCK;
  }

  @Replaces("java/time/Clock.systemDefaultZone")
  public static Clock defaultClock() {
    return clock(ZoneId.systemDefault());
  }

  @Replaces("java/time/Clock.system")
  public static Clock clock(ZoneId zone) {
    return CLOCK.withZone(zone);
  }

  @Replaces("java/time/Instant.now")
  public static Instant instant() {
    return CLOCK.instant();
  }

  @Replaces("java/time/LocalDate.now")
  public static LocalDate localDate() {
    return LocalDate.now(defaultClock());
  }

  @Replaces("java/time/LocalDate.now")
  public static LocalDate localDate(ZoneId zone) {
    return LocalDate.now(clock(zone));
  }

  @Replaces("java/time/LocalDateTime.now")
  public static LocalDateTime localDateTime() {
    return LocalDateTime.now(defaultClock());
  }

  @Replaces("java/time/LocalDateTime.now")
  public static LocalDateTime localDateTime(ZoneId zone) {
    return LocalDateTime.now(clock(zone));
  }

  @Replaces("java/time/LocalTime.now")
  public static LocalTime localTime() {
    return LocalTime.now(defaultClock());
  }

  @Replaces("java/time/LocalTime.now")
  public static LocalTime localTime(ZoneId zone) {
    return LocalTime.now(clock(zone));
  }

  @Replaces("java/time/OffsetDateTime.now")
  public static OffsetDateTime offsetDateTime() {
    return OffsetDateTime.now(defaultClock());
  }

  @Replaces("java/time/OffsetDateTime.now")
  public static OffsetDateTime offsetDateTime(ZoneId zone) {
    return OffsetDateTime.now(clock(zone));
  }

  @Replaces("java/time/ZonedDateTime.now")
  public static ZonedDateTime zonedDateTime() {
    return ZonedDateTime.now(defaultClock());
  }

  @Replaces("java/time/ZonedDateTime.now")
  public static ZonedDateTime zonedDateTime(ZoneId zone) {
    return ZonedDateTime.now(clock(zone));
  }

  @Replaces("java/time/Year.now")
  public static Year year() {
    return Year.now(defaultClock());
  }

  @Replaces("java/time/Year.now")
  public static Year year(ZoneId zone) {
    return Year.now(clock(zone));
  }

  @Replaces("java/time/YearMonth.now")
  public static YearMonth yearMonth() {
    return YearMonth.now(defaultClock());
  }

  @Replaces("java/time/YearMonth.now")
  public static YearMonth yearMonth(ZoneId zone) {
    return YearMonth.now(clock(zone));
  }

  @Seeds("java/util/Random")
  public static long seed() {
    return random.nextLong();
  }

  @Replaces("java/lang/Math.random")
  public static double fraction() {
    return random.nextDouble();
  }

  @Replaces("java/util/UUID.randomUUID")
  public static UUID uuid() {
    return uuid(random);
  }

  /** A UUID of version 4. */
  static UUID uuid(Random source) {
    return new UUID(source.nextLong() & ~0xF000L | 0x4000L, source.nextLong() >>> 2 | 1L << 63);
  }

  /** Java gives a constant's hash code by chance, and then keeps it in a field. */
  @Follows("java/lang/Enum.<init>")
  public static void hash(Enum<?> constant) throws ReflectiveOperationException {
    Field hash = Enum.class.getDeclaredField("hash");
    hash.setAccessible(true);
    hash.setInt(constant, isReplaying ? 0xFFFF - constant.ordinal() : 1 + constant.ordinal());
  }

  /** Each Java process gives these sets and maps an order of its own. */
  @Follows({"java/util/Set.of", "java/util/Set.copyOf"})
  public static <T> Set<T> ordered(Set<T> set) {
    List<T> items = new ArrayList<>(set);
    items.sort((left, right) -> Integer.compare(left.hashCode(), right.hashCode()));
    return Collections.unmodifiableSet(new LinkedHashSet<>(isReplaying ? items.reversed() : items));
  }

  @Follows({"java/util/Map.of", "java/util/Map.ofEntries", "java/util/Map.copyOf"})
  public static <K, V> Map<K, V> ordered(Map<K, V> map) {
    Map<K, V> entries = new LinkedHashMap<>();
    ordered(map.keySet()).forEach(key -> entries.put(key, map.get(key)));
    return Collections.unmodifiableMap(entries);
  }
}
