package io.camunda.zeebe.dmn;

import io.camunda.zeebe.dmn.impl.DmnScalaDecisionEngine;

/**
 * Takes the place of Zeebe's class of this name, as it comes first on the class path. A decision
 * engine is costly to make and keeps nothing between calls, so all of a process's engines share
 * one.
 */
public final class DecisionEngineFactory {
  private static final DecisionEngine SHARED = new DmnScalaDecisionEngine();

  private DecisionEngineFactory() {}

  public static DecisionEngine createDecisionEngine() {
    return SHARED;
  }
}
