package twinrun.operaton;

import javax.xml.validation.Schema;
import javax.xml.validation.SchemaFactory;
import org.operaton.bpm.engine.impl.bpmn.parser.BpmnParse;
import org.operaton.bpm.engine.impl.bpmn.parser.BpmnParser;
import org.operaton.bpm.engine.impl.cfg.DefaultBpmnParseFactory;
import org.operaton.bpm.engine.impl.util.ReflectUtil;
import org.xml.sax.SAXException;

/** Operaton's parser, but it compiles BPMN's schema once. That takes longer than a whole case. */
final class SchemaKeepingParser extends BpmnParser {
  private final Schema schema;

  SchemaKeepingParser(BpmnParser original) {
    super(original.getExpressionManager(), new DefaultBpmnParseFactory());
    setParseListeners(original.getParseListeners());
    try {
      var location = ReflectUtil.getResource(BPMN_20_SCHEMA_LOCATION);
      schema = SchemaFactory.newDefaultInstance().newSchema(location);
    } catch (SAXException error) {
      throw new IllegalStateException(error);
    }
  }

  @Override
  public BpmnParse createParse() {
    BpmnParse parse = super.createParse();
    parse.setSchemaResource(null);
    return parse;
  }

  @Override
  protected void enableSchemaValidation(boolean isEnabled) {
    getSaxParserFactoryLazily().setNamespaceAware(true);
    getSaxParserFactoryLazily().setSchema(schema);
  }
}
