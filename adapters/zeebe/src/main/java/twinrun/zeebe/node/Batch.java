package twinrun.zeebe.node;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.msgpack.core.MessageUnpacker;
import twinrun.zeebe.state.Packing;

/**
 * One entry of a log: the records that were written at once.
 *
 * @param partition its partition, from 1, of so many {@code partitions}
 * @param lastFamily the last column family of the release that began its log
 * @param source the position of the command that it answers, or -1
 */
public record Batch(
    int partition,
    int partitions,
    int lastFamily,
    long firstPosition,
    long source,
    long timestampMs,
    List<LogRecord> records) {

  public long lastPosition() {
    return firstPosition + records.size() - 1;
  }

  /** A batch of just one of its records. */
  public Batch only(int index) {
    var record = List.of(records.get(index));
    return new Batch(
        partition, partitions, lastFamily, firstPosition + index, source, timestampMs, record);
  }

  public String encode() {
    return Packing.toText(
        out -> {
          out.packInt(partition)
              .packInt(partitions)
              .packInt(lastFamily)
              .packLong(firstPosition)
              .packLong(source);
          out.packLong(timestampMs);
          for (LogRecord record : records) {
            out.packLong(record.key()).packString(record.recordType());
            out.packString(record.valueType()).packString(record.intent());
            out.packString(record.rejectionType());
            out.packBoolean(record.isProcessed());
            Packing.writeBytes(out, record.metadata());
            Packing.writeBytes(out, record.value());
          }
        });
  }

  public static Batch decode(String text) {
    return Packing.fromText(
        text,
        in ->
            new Batch(
                in.unpackInt(),
                in.unpackInt(),
                in.unpackInt(),
                in.unpackLong(),
                in.unpackLong(),
                in.unpackLong(),
                readRecords(in)));
  }

  private static List<LogRecord> readRecords(MessageUnpacker in) throws IOException {
    List<LogRecord> records = new ArrayList<>();
    while (in.hasNext()) {
      records.add(
          new LogRecord(
              in.unpackLong(),
              in.unpackString(),
              in.unpackString(),
              in.unpackString(),
              in.unpackString(),
              "",
              in.unpackBoolean(),
              Packing.readBytes(in),
              Packing.readBytes(in)));
    }
    return records;
  }
}
