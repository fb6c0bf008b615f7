package twinrun.kit;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.module.SimpleModule;
import java.io.IOException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;

/** Writes objects as JSON that is equal whenever their fields are, in whichever process. */
public final class States {
  private final ObjectMapper json;

  /** Writes as this mapper does, but with private fields, with sets in order, and with no clock. */
  public States(ObjectMapper base) {
    json = base.copy().disable(SerializationFeature.FAIL_ON_EMPTY_BEANS);
    json.setVisibility(PropertyAccessor.FIELD, Visibility.ANY);
    json.configOverride(Clock.class).setIsIgnoredType(true);
    json.registerModule(new SimpleModule().addSerializer(Set.class, new SortedItems()));
  }

  /** The value in JSON. */
  public JsonNode of(Object value) {
    return value == null ? json.nullNode() : json.valueToTree(value);
  }

  /** Equal sets can list their items in different orders. */
  private final class SortedItems extends JsonSerializer<Object> {
    @Override
    public void serialize(Object set, JsonGenerator output, SerializerProvider provider)
        throws IOException {
      List<JsonNode> items = new ArrayList<>();
      ((Set<?>) set).forEach(item -> items.add(of(item)));
      items.sort(Comparator.comparing(JsonNode::toString));
      provider.defaultSerializeValue(items, output);
    }
  }
}
