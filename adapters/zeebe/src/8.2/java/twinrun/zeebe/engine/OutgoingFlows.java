package twinrun.zeebe.engine;

import java.io.IOException;
import java.io.StringReader;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.w3c.dom.Document;
import org.w3c.dom.Element;
import org.w3c.dom.Node;
import org.w3c.dom.NodeList;
import org.w3c.dom.ls.DOMImplementationLS;
import org.xml.sax.InputSource;
import org.xml.sax.SAXException;

/**
 * This release refuses a boundary event that does not list its outgoing flows. BPMN makes that list
 * optional, and twinrun leaves it out of the files that it sends, so it is added here.
 */
final class OutgoingFlows {
  private static final String BPMN = "http://www.omg.org/spec/BPMN/20100524/MODEL";

  private OutgoingFlows() {}

  static String list(String file) {
    Document document;
    try {
      var parsers = DocumentBuilderFactory.newDefaultNSInstance();
      parsers.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
      document = parsers.newDocumentBuilder().parse(new InputSource(new StringReader(file)));
    } catch (SAXException | IOException | ParserConfigurationException notXml) {
      // Zeebe judges such a file as it is.
      return file;
    }
    NodeList events = document.getElementsByTagNameNS(BPMN, "boundaryEvent");
    boolean hasChanged = false;
    for (int index = 0; index < events.getLength(); index++) {
      Element event = (Element) events.item(index);
      if (event.getElementsByTagNameNS(BPMN, "outgoing").getLength() == 0) {
        hasChanged |= listAt(event);
      }
    }
    if (!hasChanged) {
      return file;
    }
    var writer = ((DOMImplementationLS) document.getImplementation()).createLSSerializer();
    writer.getDomConfig().setParameter("xml-declaration", false);
    return writer.writeToString(document);
  }

  private static boolean listAt(Element event) {
    // The schema wants the list before the event's definition.
    Node definition = event.getFirstChild();
    while (definition != null && !definition.getNodeName().endsWith("EventDefinition")) {
      definition = definition.getNextSibling();
    }
    boolean hasFlows = false;
    for (Node other = event.getParentNode().getFirstChild();
        other != null;
        other = other.getNextSibling()) {
      if (other instanceof Element flow
          && flow.getLocalName().equals("sequenceFlow")
          && flow.getAttribute("sourceRef").equals(event.getAttribute("id"))) {
        Element outgoing = event.getOwnerDocument().createElementNS(BPMN, "outgoing");
        outgoing.setTextContent(flow.getAttribute("id"));
        event.insertBefore(outgoing, definition);
        hasFlows = true;
      }
    }
    return hasFlows;
  }
}
