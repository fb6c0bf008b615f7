package twinrun.zeebe.node;

/**
 * A record in Zeebe's own encoding, with the names in its metadata spelt out.
 *
 * @param rejectionReason empty but in a response
 * @param isProcessed whether it is a command that was processed in the batch that wrote it
 */
public record LogRecord(
    long key,
    String recordType,
    String valueType,
    String intent,
    String rejectionType,
    String rejectionReason,
    boolean isProcessed,
    byte[] metadata,
    byte[] value) {

  public boolean isEvent() {
    return recordType.equals("EVENT");
  }

  public boolean isEvent(String valueType, String intent) {
    return isEvent() && this.valueType.equals(valueType) && this.intent.equals(intent);
  }

  public boolean isCommand() {
    return recordType.equals("COMMAND");
  }

  public boolean isRejection() {
    return recordType.equals("COMMAND_REJECTION");
  }
}
