package example.jobs;

import java.util.Locale;
import java.util.Optional;

/** A popular mistake, which the variable {@code FLAW} switches on, as in {@code FLAW=no_lock}. */
enum Flaw {
  /** The counter goes up for each delivery, with no ledger. */
  NAIVE_COUNTER,
  /** A row's time is the database's {@code NOW()}, and not the event's. */
  NOW,
  /** The counter is loaded, raised and saved. */
  LOAD_AND_SAVE,
  /** The sweeper takes no lock. */
  NO_LOCK,
  /** An event-sourcing handler reads the clock. */
  CLOCK_IN_ENTITY;

  private static final Optional<Flaw> PLANTED =
      Optional.ofNullable(System.getenv("FLAW"))
          .map(name -> valueOf(name.toUpperCase(Locale.ROOT)));

  boolean isOn() {
    return PLANTED.equals(Optional.of(this));
  }
}
