package twinrun.zeebe.state;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.HexFormat;
import java.util.zip.CRC32;
import org.msgpack.core.MessageBufferPacker;
import org.msgpack.core.MessagePack;
import org.msgpack.core.MessagePacker;
import org.msgpack.core.MessageUnpacker;

/** MessagePack, in which Zeebe keeps its records and rows, to and from JSON. */
public final class Packing {
  public static final JsonNodeFactory JSON = JsonNodeFactory.instance;

  /** Longer binary values, such as a model's file, are shown by their length and checksum. */
  private static final int MAX_SHOWN_BYTES = 32;

  private Packing() {}

  /** Writes values. */
  public interface Writer {
    void write(MessagePacker out) throws IOException;
  }

  /** Reads values. */
  public interface Reader<T> {
    T read(MessageUnpacker in) throws IOException;
  }

  public static String toText(Writer writer) {
    return Base64.getEncoder().encodeToString(toBytes(writer));
  }

  public static <T> T fromText(String text, Reader<T> reader) {
    return fromBytes(Base64.getDecoder().decode(text), reader);
  }

  public static byte[] pack(JsonNode value) {
    return toBytes(out -> write(out, value));
  }

  /** Decodes a record or row, and the documents of variables that are nested in it as bytes. */
  public static JsonNode unpack(byte[] bytes) {
    return unpack(bytes, "");
  }

  /** Decodes the value of the property with this name. */
  static JsonNode unpack(byte[] bytes, String field) {
    return fromBytes(bytes, in -> read(in, field));
  }

  public static void writeBytes(MessagePacker out, byte[] bytes) throws IOException {
    out.packBinaryHeader(bytes.length).writePayload(bytes);
  }

  public static byte[] readBytes(MessageUnpacker in) throws IOException {
    return in.readPayload(in.unpackBinaryHeader());
  }

  /** Whether a property of this name holds variables, or the value of one. */
  static boolean holdsUsersData(String field) {
    return field.equals("variables") || field.equals("value");
  }

  static JsonNode opaque(byte[] bytes) {
    if (bytes.length <= MAX_SHOWN_BYTES) {
      return JSON.textNode(HexFormat.of().formatHex(bytes));
    }
    var checksum = new CRC32();
    checksum.update(bytes);
    return JSON.textNode(bytes.length + " bytes, CRC " + Long.toHexString(checksum.getValue()));
  }

  private static byte[] toBytes(Writer writer) {
    try (MessageBufferPacker out = MessagePack.newDefaultBufferPacker()) {
      writer.write(out);
      return out.toByteArray();
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  private static <T> T fromBytes(byte[] bytes, Reader<T> reader) {
    try (MessageUnpacker in = MessagePack.newDefaultUnpacker(bytes)) {
      return reader.read(in);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  private static void write(MessagePacker out, JsonNode value) throws IOException {
    switch (value.getNodeType()) {
      case OBJECT -> {
        out.packMapHeader(value.size());
        for (var names = value.fieldNames(); names.hasNext(); ) {
          String name = names.next();
          write(out.packString(name), value.get(name));
        }
      }
      case ARRAY -> {
        out.packArrayHeader(value.size());
        for (JsonNode item : value) {
          write(out, item);
        }
      }
      case NUMBER -> {
        if (value.isIntegralNumber() && value.canConvertToLong()) {
          out.packLong(value.longValue());
        } else {
          out.packDouble(value.doubleValue());
        }
      }
      case STRING -> out.packString(value.textValue());
      case BOOLEAN -> out.packBoolean(value.booleanValue());
      case BINARY -> writeBytes(out, value.binaryValue());
      default -> out.packNil();
    }
  }

  private static JsonNode read(MessageUnpacker in, String field) throws IOException {
    return switch (in.getNextFormat().getValueType()) {
      case MAP -> {
        ObjectNode object = JSON.objectNode();
        for (int left = in.unpackMapHeader(); left > 0; left--) {
          String name = read(in, "").asText();
          object.set(name, read(in, name));
        }
        yield object;
      }
      case ARRAY -> {
        ArrayNode array = JSON.arrayNode();
        for (int left = in.unpackArrayHeader(); left > 0; left--) {
          array.add(read(in, ""));
        }
        yield array;
      }
      case BINARY -> {
        byte[] bytes = readBytes(in);
        yield holdsUsersData(field) && bytes.length > 0 ? unpack(bytes) : opaque(bytes);
      }
      case STRING ->
          JSON.textNode(
              new String(in.readPayload(in.unpackRawStringHeader()), StandardCharsets.UTF_8));
      case INTEGER -> JSON.numberNode(in.unpackLong());
      case FLOAT -> JSON.numberNode(in.unpackDouble());
      case BOOLEAN -> JSON.booleanNode(in.unpackBoolean());
      case NIL, EXTENSION -> {
        in.skipValue();
        yield JSON.nullNode();
      }
    };
  }
}
