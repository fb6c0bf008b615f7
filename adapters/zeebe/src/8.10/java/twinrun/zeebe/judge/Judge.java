package twinrun.zeebe.judge;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.camunda.zeebe.dmn.DecisionEngine;
import io.camunda.zeebe.dmn.DecisionEngineFactory;
import io.camunda.zeebe.el.ExpressionLanguage;
import io.camunda.zeebe.el.ExpressionLanguageFactory;
import io.camunda.zeebe.engine.processing.timer.CronTimer;
import io.camunda.zeebe.model.bpmn.util.time.Interval;
import io.camunda.zeebe.model.bpmn.util.time.RepeatingInterval;
import io.camunda.zeebe.model.bpmn.util.time.TimeDateTimer;
import io.camunda.zeebe.model.bpmn.util.time.Timer;
import io.camunda.zeebe.protocol.impl.encoding.MsgPackConverter;
import io.camunda.zeebe.util.Either;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Answers questions about FEEL, timers and decisions with Zeebe's own classes and no engine. It
 * reads one JSON object a line and writes one. `tools/ask_zeebe` describes them.
 */
public final class Judge {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final int SLOTS = 3;

  private final DecisionEngine decisions = DecisionEngineFactory.createDecisionEngine();
  private long nowMs;
  private final ExpressionLanguage expressions =
      ExpressionLanguageFactory.createExpressionLanguage(
          () -> Instant.ofEpochMilli(nowMs).atZone(ZoneId.systemDefault()));

  /** Answers until its input ends. */
  public static void main(String[] arguments) throws IOException {
    var judge = new Judge();
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      System.out.write(JSON.writeValueAsBytes(judge.answer(JSON.readTree(line))));
      System.out.println();
    }
  }

  private Map<String, Object> answer(JsonNode question) throws IOException {
    nowMs = question.path("now_ms").asLong();
    try {
      if (question.has("feel")) {
        return evaluate(question.get("feel").asText(), question.path("variables"));
      }
      if (question.has("timer")) {
        return schedule(question.get("timer").asText(), question.get("text").asText());
      }
      return decide(question);
    } catch (RuntimeException | StackOverflowError error) {
      return Map.of("crashed", error.toString());
    }
  }

  private Map<String, Object> evaluate(String source, JsonNode variables) throws IOException {
    var expression = expressions.parseExpression("=" + source);
    if (!expression.isValid()) {
      return Map.of("refused", expression.getFailureMessage());
    }
    var result =
        expressions.evaluateExpression(
            expression,
            name -> Either.left(variables.has(name) ? pack(variables.get(name)) : null));
    return result.isFailure()
        ? Map.of("failed", result.getFailureMessage())
        : Map.of("value", unpack(result.toBuffer()));
  }

  /** The first slots of a timer that is set now and always triggered on time. */
  private Map<String, Object> schedule(String kind, String text) {
    Timer timer;
    try {
      timer =
          switch (kind) {
            case "date" -> TimeDateTimer.parse(text);
            case "duration" -> new RepeatingInterval(1, Interval.parse(text));
            default -> text.startsWith("R") ? RepeatingInterval.parse(text) : CronTimer.parse(text);
          };
    } catch (RuntimeException error) {
      return Map.of("refused", error.toString());
    }
    List<Long> slots = new ArrayList<>(List.of(timer.getDueDate(nowMs)));
    int repetitions = timer.getRepetitions();
    while (slots.size() < (repetitions == -1 ? SLOTS : Math.min(SLOTS, repetitions))) {
      long dueMs = slots.getLast();
      slots.add(
          timer instanceof CronTimer
              ? timer.getDueDate(dueMs)
              : timer.getInterval().withStart(Instant.ofEpochMilli(dueMs)).toEpochMilli(dueMs));
    }
    return Map.of("value", slots);
  }

  private Map<String, Object> decide(JsonNode question) throws IOException {
    var bytes = question.get("dmn").asText().getBytes(StandardCharsets.UTF_8);
    var graph = decisions.parse(new ByteArrayInputStream(bytes));
    if (!graph.isValid()) {
      return Map.of("refused", String.valueOf(graph.getFailureMessage()));
    }
    List<Map<String, Object>> answers = new ArrayList<>();
    for (var call : question.path("calls")) {
      Map<String, Object> variables = new HashMap<>();
      call.path("variables")
          .properties()
          .forEach(entry -> variables.put(entry.getKey(), pack(entry.getValue())));
      var result =
          decisions.evaluateDecisionById(graph, call.get("decision").asText(), () -> variables);
      answers.add(
          result.isFailure()
              ? Map.of("failed", result.getFailureMessage())
              : Map.of("value", unpack(result.getOutput())));
    }
    return Map.of("value", answers);
  }

  private static DirectBuffer pack(JsonNode value) {
    return new UnsafeBuffer(MsgPackConverter.convertToMsgPack(value.toString()));
  }

  private static JsonNode unpack(DirectBuffer value) throws IOException {
    return JSON.readTree(MsgPackConverter.convertToJson(value));
  }
}
