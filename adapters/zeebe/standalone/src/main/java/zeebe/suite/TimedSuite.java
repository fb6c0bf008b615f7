package zeebe.suite;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.PrintStream;
import java.util.Map;
import java.util.TreeMap;
import org.junit.runner.Description;
import org.junit.runner.Request;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;
import org.junit.runner.notification.RunNotifier;
import org.junit.runner.notification.StoppedByUserException;

/**
 * Runs one of Zeebe's randomized tests again and again, until the process has had its CPU time. It
 * prints one JSON object: the cases, the CPU-seconds, and how often each failure was seen.
 */
public final class TimedSuite extends RunListener {
  private static final String PACKAGE = "io.camunda.zeebe.engine.processing.randomized.";

  private final RunNotifier notifier = new RunNotifier();
  private final Map<String, Integer> failures = new TreeMap<>();
  private final double maxCpuSeconds;
  private int cases;

  private TimedSuite(double maxCpuSeconds) {
    this.maxCpuSeconds = maxCpuSeconds;
  }

  public static void main(String[] arguments) throws ClassNotFoundException, IOException {
    PrintStream output = System.out;
    System.setOut(System.err);
    var suite = new TimedSuite(Double.parseDouble(arguments[1]));
    suite.repeat(Class.forName(PACKAGE + arguments[0]));
    var result =
        Map.of("cases", suite.cases, "cpu_seconds", cpuSeconds(), "failures", suite.failures);
    output.println(new ObjectMapper().writeValueAsString(result));
    // A failed case can leave threads of its engine behind.
    System.exit(0);
  }

  /** Each new runner draws new processes and paths. */
  private void repeat(Class<?> test) {
    notifier.addListener(this);
    while (true) {
      try {
        Request.aClass(test).getRunner().run(notifier);
      } catch (StoppedByUserException timeIsUp) {
        return;
      }
    }
  }

  @Override
  public void testFinished(Description description) {
    cases++;
    if (cpuSeconds() >= maxCpuSeconds) {
      notifier.pleaseStop();
    }
  }

  /** Failures count as one if they differ only in numbers and quoted names. */
  @Override
  public void testFailure(Failure failure) {
    System.err.println(failure.getTestHeader() + "\n" + failure.getTrace());
    String text = failure.getException().toString().replaceAll("\\s+", " ");
    String kind = text.replaceAll("\"[^\"]*\"|\\d+", "_");
    failures.merge(kind.substring(0, Math.min(kind.length(), 240)), 1, Integer::sum);
  }

  private static double cpuSeconds() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis() / 1000.0;
  }
}
