package twinrun.kit;

/** The system refuses a command. Unlike any other exception, it does not fail the case. */
public final class Rejected extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Twins must give the same reason, so it should hold nothing that is random. */
  public Rejected(String reason) {
    super(reason, null, false, false);
  }
}
