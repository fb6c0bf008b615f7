package twinrun.temporal;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import twinrun.kit.Unusable;

/**
 * The command line.
 *
 * @param earlier the class path of an earlier build, or null
 * @param values a file of schemas, or null
 * @param failOn the exceptions that fail a workflow, and not only its task
 * @param workflows the classes and packages to test; all if it is empty
 */
public record Options(
    String classPath,
    String earlier,
    Path values,
    List<String> failOn,
    long timeoutMs,
    List<String> workflows) {
  private static final String USAGE =
      "Usage: run --classpath PATH [--earlier PATH] [--values FILE] [--fail-on EXCEPTION]..."
          + " [--timeout-ms N] [CLASS or PACKAGE]...";

  static Options parse(List<String> arguments) {
    String classPath = null;
    String earlier = null;
    Path values = null;
    long timeoutMs = 20_000;
    List<String> failOn = new ArrayList<>();
    List<String> workflows = new ArrayList<>();
    for (Iterator<String> rest = arguments.iterator(); rest.hasNext(); ) {
      String argument = rest.next();
      switch (argument) {
        case "--classpath" -> classPath = value(argument, rest);
        case "--earlier" -> earlier = value(argument, rest);
        case "--values" -> values = Path.of(value(argument, rest));
        case "--fail-on" -> failOn.add(value(argument, rest));
        case "--timeout-ms" -> timeoutMs = milliseconds(value(argument, rest));
        case String flag when flag.startsWith("-") ->
            throw misuse("Unknown argument: " + flag + ".");
        default -> workflows.add(argument);
      }
    }
    if (classPath == null) {
      throw misuse("--classpath must name your compiled workflows.");
    }
    return new Options(classPath, earlier, values, failOn, timeoutMs, workflows);
  }

  private static String value(String flag, Iterator<String> rest) {
    if (!rest.hasNext()) {
      throw misuse(flag + " needs a value.");
    }
    return rest.next();
  }

  private static long milliseconds(String text) {
    if (!text.matches("[1-9][0-9]{2,8}")) {
      throw misuse("--timeout-ms takes a whole number from 100 to 999999999.");
    }
    return Long.parseLong(text);
  }

  private static Unusable misuse(String cause) {
    return new Unusable(cause + "\n" + USAGE);
  }
}
