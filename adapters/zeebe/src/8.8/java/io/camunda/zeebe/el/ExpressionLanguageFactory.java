package io.camunda.zeebe.el;

import io.camunda.zeebe.el.impl.FeelExpressionLanguage;
import org.camunda.feel.FeelEngineClock;
import twinrun.zeebe.engine.SharedLanguage;

/** Takes the place of Zeebe's class of this name, as it comes first on the class path. */
public final class ExpressionLanguageFactory {
  private ExpressionLanguageFactory() {}

  public static ExpressionLanguage createExpressionLanguage(FeelEngineClock clock) {
    return new SharedLanguage(clock, FeelExpressionLanguage::new);
  }
}
