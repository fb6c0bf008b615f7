package twinrun.zeebe.engine;

import io.camunda.zeebe.el.EvaluationContext;
import io.camunda.zeebe.el.EvaluationResult;
import io.camunda.zeebe.el.Expression;
import io.camunda.zeebe.el.ExpressionLanguage;
import java.util.function.Function;
import org.camunda.feel.FeelEngineClock;
import twinrun.zeebe.reuse.Recent;

/**
 * Zeebe's expression language under one engine's clock. The real one is costly to make, and keeps
 * nothing but its clock. So a process has only one, which is asked to parse each text once.
 */
public final class SharedLanguage implements ExpressionLanguage {
  private static final int KEPT_EXPRESSIONS = 4096;
  private static final Recent<String, Expression> PARSED = new Recent<>(KEPT_EXPRESSIONS);

  private static ExpressionLanguage real;

  /** The clock of the engine that evaluates now. Only one does at a time. */
  private static volatile FeelEngineClock currentClock;

  private final FeelEngineClock clock;

  public SharedLanguage(FeelEngineClock clock, Function<FeelEngineClock, ExpressionLanguage> make) {
    this.clock = clock;
    if (real == null) {
      real = make.apply(() -> currentClock.getCurrentTime());
    }
  }

  @Override
  public Expression parseExpression(String text) {
    return PARSED.get(text, () -> real.parseExpression(text));
  }

  @Override
  public EvaluationResult evaluateExpression(Expression expression, EvaluationContext context) {
    currentClock = clock;
    return real.evaluateExpression(expression, context);
  }
}
