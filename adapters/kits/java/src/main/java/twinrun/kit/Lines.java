package twinrun.kit;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** The loop over twinrun's JSON lines on standard input and output, for any kind of subject. */
final class Lines {
  static final int VERSION = 1;
  static final Map<String, Object> DONE = Map.of();

  private static final int MAX_CAUSES = 50;
  private static final ObjectMapper JSON =
      new ObjectMapper()
          .setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
          .setDefaultPropertyInclusion(JsonInclude.Include.NON_NULL);

  private Lines() {}

  /**
   * Answers requests until the input ends. The function gets a request's name and its body. The
   * system's own code can neither read a request nor print into a reply.
   */
  static void serve(BiFunction<String, JsonNode, Object> dispatch) throws IOException {
    OutputStream output = new FileOutputStream(FileDescriptor.out);
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    System.setOut(System.err);
    System.setIn(InputStream.nullInputStream());
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      output.write((answer(line, dispatch) + "\n").getBytes(StandardCharsets.UTF_8));
    }
  }

  private static String answer(String line, BiFunction<String, JsonNode, Object> dispatch)
      throws JsonProcessingException {
    JsonNode request = JSON.readTree(line);
    String name = request.fieldNames().next();
    try {
      return JSON.writeValueAsString(dispatch.apply(name, request.get(name)));
    } catch (Unsupported reason) {
      return JSON.writeValueAsString(Map.of("unsupported", reason.getMessage()));
    } catch (RuntimeException | StackOverflowError | AssertionError error) {
      error.printStackTrace();
      Throwable cause = rootCauseOf(error);
      String text = cause == error ? error.toString() : error + "\ncaused by " + cause;
      return JSON.writeValueAsString(Map.of("error", text, "kind", kindOf(cause)));
    }
  }

  /** The limit is for causes that form a ring. */
  private static Throwable rootCauseOf(Throwable error) {
    return Stream.iterate(error, Objects::nonNull, Throwable::getCause)
        .limit(MAX_CAUSES)
        .reduce(error, (outer, inner) -> inner);
  }

  /** An exception's type and the method that threw it, by which twinrun tells bugs apart. */
  private static String kindOf(Throwable error) {
    String type = error.getClass().getSimpleName();
    // Where a stack overflows is chance. Only the JDK's own classes are in modules of these names.
    return Arrays.stream(error.getStackTrace())
        .filter(it -> !(error instanceof StackOverflowError))
        .filter(it -> !String.valueOf(it.getModuleName()).matches("(java|jdk)\\..*"))
        .map(it -> type + "-in-" + it.getMethodName().replaceAll("^lambda\\$|\\$\\d+$", ""))
        .findFirst()
        .orElse(type);
  }

  /** A reply with one field, or with none. */
  static Map<String, Object> field(String name, Optional<?> value) {
    return value.isPresent() ? Map.of(name, value.get()) : DONE;
  }

  static RuntimeException unknown(String request) {
    return new UnsupportedOperationException("this adapter does not answer `" + request + "`");
  }
}
