package twinrun.kit;

/** The system does not have what this case needs. The case is counted, and never judged. */
public final class Unsupported extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** A run counts cases by this reason, so it should hold nothing of the case. */
  public Unsupported(String reason) {
    super(reason, null, false, false);
  }
}
