package twinrun.kit;

/** The adapter cannot test what it was given. That ends the run, and blames no system. */
public final class Unusable extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** The cause should say what the user can do about it. */
  public Unusable(String cause) {
    super(cause, null, false, false);
  }
}
