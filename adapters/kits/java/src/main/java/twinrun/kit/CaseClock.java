package twinrun.kit;

import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.concurrent.atomic.AtomicLong;

/** A clock that stands still until it is set. */
public final class CaseClock extends Clock {
  private final AtomicLong nowMs;
  private final ZoneId zone;

  /** A clock in UTC. */
  public CaseClock() {
    this(new AtomicLong(), ZoneOffset.UTC);
  }

  private CaseClock(AtomicLong nowMs, ZoneId zone) {
    this.nowMs = nowMs;
    this.zone = zone;
  }

  /** Sets it, and its copies in other zones. */
  public void set(long ms) {
    nowMs.set(ms);
  }

  @Override
  public Instant instant() {
    return Instant.ofEpochMilli(nowMs.get());
  }

  @Override
  public ZoneId getZone() {
    return zone;
  }

  @Override
  public Clock withZone(ZoneId other) {
    return new CaseClock(nowMs, other);
  }
}
