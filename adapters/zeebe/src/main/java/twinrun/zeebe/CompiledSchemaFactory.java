package twinrun.zeebe;

import java.util.Arrays;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import javax.xml.transform.Source;
import javax.xml.transform.stream.StreamSource;
import javax.xml.validation.SchemaFactory;
import org.xml.sax.SAXException;

/**
 * The JDK's XML parser, with its schemas compiled once. Zeebe names the schemas of BPMN and DMN by
 * their addresses, and the JDK would then compile them again for every file. The script `run` makes
 * this class the process's factory.
 */
public final class CompiledSchemaFactory extends DocumentBuilderFactory {
  private static final String SCHEMA_LANGUAGE =
      "http://java.sun.com/xml/jaxp/properties/schemaLanguage";
  private static final String SCHEMA_SOURCE =
      "http://java.sun.com/xml/jaxp/properties/schemaSource";

  private final DocumentBuilderFactory jdk = DocumentBuilderFactory.newDefaultInstance();
  private String[] schemaAddresses;

  @Override
  public DocumentBuilder newDocumentBuilder() throws ParserConfigurationException {
    if (schemaAddresses != null && jdk.getSchema() == null) {
      Source[] sources =
          Arrays.stream(schemaAddresses).map(StreamSource::new).toArray(Source[]::new);
      try {
        jdk.setSchema(SchemaFactory.newDefaultInstance().newSchema(sources));
      } catch (SAXException error) {
        throw new AssertionError(error);
      }
    }
    // Beside a compiled schema, this flag would ask for a DTD as well.
    jdk.setValidating(isValidating() && schemaAddresses == null);
    jdk.setNamespaceAware(isNamespaceAware());
    jdk.setIgnoringComments(isIgnoringComments());
    jdk.setIgnoringElementContentWhitespace(isIgnoringElementContentWhitespace());
    jdk.setExpandEntityReferences(isExpandEntityReferences());
    jdk.setCoalescing(isCoalescing());
    return jdk.newDocumentBuilder();
  }

  @Override
  public void setAttribute(String name, Object value) {
    if (name.equals(SCHEMA_SOURCE)) {
      schemaAddresses = value instanceof String[] several ? several : new String[] {(String) value};
    } else if (!name.equals(SCHEMA_LANGUAGE)) {
      jdk.setAttribute(name, value);
    }
  }

  @Override
  public Object getAttribute(String name) {
    return jdk.getAttribute(name);
  }

  @Override
  public void setFeature(String name, boolean value) throws ParserConfigurationException {
    jdk.setFeature(name, value);
  }

  @Override
  public boolean getFeature(String name) throws ParserConfigurationException {
    return jdk.getFeature(name);
  }
}
